"""Things with no bow: buoys, piles, rafts, a swimmer, and the blocks that the shore is made of."""

import numpy as np
from numpy.random import Generator

from marine_perception.simulation.shapes.mesh import Shape, assemble, box, ellipsoid, lathe, paint, tube


def sphere_buoy(rng: Generator) -> Shape:
    radius = rng.uniform(0.18, 0.6)
    centre = radius * rng.uniform(0.2, 0.8)
    parts = [ellipsoid((0, 0, centre), radius * np.array([1, 1, rng.uniform(0.9, 1.15)]))]
    if rng.random() < 0.3:
        parts.append(lathe((0, 0, centre), (0, 1.3 * radius), (0.3 * radius, 0.08 * radius)))
    return assemble("sphere_buoy", parts, paint(rng, 1))


def cylinder_buoy(rng: Generator) -> Shape:
    radius, height = rng.uniform(0.12, 0.45), rng.uniform(0.6, 1.8)
    top = radius * (1.0 if rng.random() < 0.65 else rng.uniform(0.3, 0.9))
    parts, colours = [lathe((0, 0, 0), (-0.5, 0.7 * height, height), (radius, radius, top))], [paint(rng, 1)[0]]
    if rng.random() < 0.3:
        parts.append(lathe((0, 0, 0), (-0.2, rng.uniform(0.1, 0.25)), [radius * rng.uniform(1.2, 1.7)] * 2))
        colours.append(colours[0])
    if rng.random() < 0.2:
        parts.append(lathe((0, 0, 0), (0.55 * height, 0.68 * height), [1.02 * radius] * 2))
        colours.append(rng.uniform(1.2, 2.5))
    return assemble("cylinder_buoy", parts, colours)


def pile(rng: Generator) -> Shape:
    parts = [lathe((0, 0, 0), (-1.5, rng.uniform(1.3, 4.0)), [rng.uniform(0.12, 0.4)] * 2)]
    return assemble("pile", parts, rng.uniform(0.08, 0.5))


def raft(rng: Generator) -> Shape:
    length, deck = rng.uniform(1.4, 4.5), rng.uniform(0.18, 0.55)
    width = length * rng.uniform(0.4, 0.95)
    if rng.random() < 0.5:
        parts = [box((0, 0, -0.3), (length, width, deck + 0.3))]
    else:
        floats = (width - deck) / 2 * np.array([-1, 1])
        parts = [tube((-length / 2, y, deck / 3), (length / 2, y, deck / 3), deck / 2) for y in floats]
        parts.append(box((0, 0, 0.8 * deck), (0.9 * length, width, 0.2 * deck)))
    if rng.random() < 0.4:
        parts.append(box((length * rng.uniform(-0.25, 0.25), 0, deck), rng.uniform(0.15, 0.55, 3)))
    return assemble("raft", parts, paint(rng, len(parts)))


def swimmer(rng: Generator) -> Shape:
    head = ellipsoid((0.2, 0, rng.uniform(0.13, 0.22)), (0.11, 0.09, 0.13))
    shoulders = ellipsoid((0, 0, -0.02), (rng.uniform(0.2, 0.45), 0.25, rng.uniform(0.1, 0.16)))
    return assemble("swimmer", [head, shoulders], rng.uniform(0.04, 0.1, 2))


def block(rng: Generator, kind: str, length: float, width: float, top: float, bottom: float = -2.0) -> Shape:
    """A quay, a shed or a bridge deck, in sections that have weathered differently."""
    edges = np.linspace(0, length, 2 + int(length / 8))
    parts = [box((x + edges[1] / 2, 0, bottom), (edges[1], width, top - bottom)) for x in edges[:-1]]
    return assemble(kind, parts, rng.uniform(0.15, 0.6) * rng.uniform(0.7, 1.3, len(parts)))
