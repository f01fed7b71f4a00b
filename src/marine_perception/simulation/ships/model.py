"""A thing that can stand in a scene, and the kit of blocks from which ships and shores are built."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.shapes.mesh import Part, Shape, assemble, box

SHORE = "shore"
"""The kind of all that gets no box."""

Triple = tuple[float, float, float]
_CORNERS, _FACES = box((0, 0, 0), (1, 1, 1))


@dataclass(frozen=True, eq=False)
class Model:
    shape: Shape
    kind: str
    design: str
    height_m: float
    """From the waterline to the top of the solid structure. Masts, jibs, spuds and people may stand above it."""

    @cached_property
    def target(self) -> Target:
        return Target(self.shape)


class Kit:
    """Collects parts. Blocks are kept as rows and meshed all at once, which is ten times as quick as one by one."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.top_m = 0.0
        self.paint = 0.5
        """The reflectivity of the parts that are added next."""
        self._blocks: list[tuple[float, ...]] = []
        self._parts: list[tuple[Part, float]] = []

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def repaint(self, low: float = 0.1, high: float = 0.8) -> None:
        self.paint = self.between(low, high)

    def block(self, foot: Triple, size: Triple, taper: float = 1.0, rake: float = 0.0, solid: bool = True) -> float:
        """As `mesh.box`. Returns the height of its top."""
        (x, y, z), (length, width, height) = foot, size
        top = (x - rake, y, z + height, taper * length, taper * width)
        self._blocks.append((x, y, z, length, width, *top, self.paint))
        self.top_m = max(self.top_m, solid * (z + height))
        return z + height

    def strut(self, foot: Triple, head: Triple, thickness_m: float) -> None:
        """A mast, leg or jib, which does not count as solid."""
        self._blocks.append((*foot, thickness_m, thickness_m, *head, thickness_m, thickness_m, self.paint))

    def add(self, part: Part, solid: bool = True) -> None:
        self._parts.append((part, self.paint))
        self.top_m = max(self.top_m, solid * float(part[0][:, 2].max()))

    def model(self, kind: str, design: str) -> Model:
        rows = np.array(self._blocks).reshape(-1, 11)
        parts = [part for part, _ in self._parts]
        paints = [np.full(len(faces), paint) for (_, faces), paint in self._parts]
        shape = assemble(kind, [*parts, _meshed(rows)], 0.0)
        reflectivity = np.concatenate([*paints, np.repeat(rows[:, 10], len(_FACES))]).astype(np.float32)
        return Model(replace(shape, reflectivity=reflectivity), kind, design, self.top_m)


def from_shape(shape: Shape, kind: str) -> Model:
    """One of the small shapes. Its solid structure ends at the highest face that is wider than a mast or a head."""
    corners = shape.vertices[shape.faces]
    (ax, ay), (bx, by) = ((corners[:, k, :2] - corners[:, 0, :2]).T for k in (1, 2))
    plan_m2 = np.abs(ax * by - ay * bx) / 2
    broad = plan_m2 >= min(0.05, plan_m2.max() / 2)
    return Model(shape, kind, shape.kind, float(corners[broad, :, 2].max()))


def _meshed(rows: Array) -> Part:
    ends = rows[:, :10].reshape(-1, 2, 1, 5)
    vertices = np.repeat(ends[..., :3], 4, axis=2)
    vertices[..., :2] += _CORNERS[:4, :2] * ends[..., 3:]
    return vertices.reshape(-1, 3), (_FACES + 8 * np.arange(len(rows))[:, None, None]).reshape(-1, 3)
