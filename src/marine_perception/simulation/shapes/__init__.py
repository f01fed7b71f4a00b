"""Seeded procedural meshes of what floats or stands in the water."""

from dataclasses import replace

from numpy.random import Generator

from marine_perception.simulation.shapes import craft, floats
from marine_perception.simulation.shapes.mesh import Shape

__all__ = ["KINDS", "Shape", "look_alike", "make_shape"]

_MAKERS = {
    "usv": craft.usv,
    "dinghy": craft.dinghy,
    "boat": craft.boat,
    "kayak": craft.kayak,
    "raft": floats.raft,
    "sphere_buoy": floats.sphere_buoy,
    "cylinder_buoy": floats.cylinder_buoy,
    "pile": floats.pile,
    "swimmer": floats.swimmer,
}
KINDS = tuple(_MAKERS)


def make_shape(kind: str, rng: Generator) -> Shape:
    return _MAKERS[kind](rng)


def look_alike(shape: Shape, rng: Generator) -> Shape:
    """Another hull within 8% of `shape` in length, width and height. It is no fleet member, so its class is dinghy."""
    other = craft.usv(rng) if rng.random() < 0.6 else craft.dinghy(rng)
    size = rng.uniform(0.92, 1.08, 3) * (shape.length, shape.width, shape.height)
    return replace(other.resized(*size), kind="dinghy")
