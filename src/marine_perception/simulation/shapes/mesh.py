"""Triangle meshes, and the few solids that every shape is put together from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from marine_perception.arrays import Array

Part = tuple[Array, Array]
"""Vertices (V, 3) and triangles (F, 3)."""


@dataclass(frozen=True, eq=False)
class Shape:
    """A mesh with its origin on the waterline, in the middle of its footprint; x towards the bow, z up."""

    kind: str
    vertices: Array
    faces: Array
    reflectivity: Array
    """Of each face: 0 to 1 for paint, more for retroreflective tape."""

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest corner."""
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)], float)

    @property
    def length(self) -> float:
        return float(self.bounds[1, 0] - self.bounds[0, 0])

    @property
    def width(self) -> float:
        return float(self.bounds[1, 1] - self.bounds[0, 1])

    @property
    def height(self) -> float:
        """Above the waterline."""
        return float(self.bounds[1, 2])

    def resized(self, length: float, width: float, height: float) -> "Shape":
        scale = np.array([length / self.length, width / self.width, height / self.height], np.float32)
        return replace(self, vertices=self.vertices * scale)


def assemble(kind: str, parts: Sequence[Part], reflectivities: ArrayLike) -> Shape:
    """Joins parts, with one reflectivity for each or for all, and centres the footprint."""
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in parts[:-1]])
    vertices = np.concatenate([vertices for vertices, _ in parts]).astype(np.float32)
    faces = np.concatenate([faces + start for (_, faces), start in zip(parts, starts, strict=True)])
    vertices[:, :2] -= (vertices[:, :2].min(axis=0) + vertices[:, :2].max(axis=0)) / 2
    paint = np.repeat(np.broadcast_to(reflectivities, len(parts)), [len(faces) for _, faces in parts])
    return Shape(kind, vertices, faces.astype(np.int32), paint.astype(np.float32))


def loft(rings: Array) -> Part:
    """The closed skin over convex cross-sections, (sections, corners, 3)."""
    sections, corners, _ = rings.shape
    index = np.arange(sections * corners).reshape(sections, corners)
    beside = np.roll(index, -1, axis=1)
    skin = np.stack([index[:-1], beside[:-1], index[1:], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 3)
    fan = np.array([(0, corner, corner + 1) for corner in range(1, corners - 1)])
    return rings.reshape(-1, 3), np.concatenate([skin, fan, fan + index[-1, 0]])


def box(foot: ArrayLike, size: ArrayLike, taper: float = 1.0, rake: float = 0.0) -> Part:
    """A box standing on `foot`. Its top is `taper` times the size of its base, and lies `rake` metres aft of it."""
    base = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])
    rings = np.stack([base, base * taper + (0, 0, 1)]) * np.asarray(size) + np.asarray(foot)
    rings[1, :, 0] -= rake
    return loft(rings)


def lathe(foot: ArrayLike, heights: ArrayLike, radii: ArrayLike, corners: int = 14) -> Part:
    """An upright solid of revolution."""
    angle = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    z, radius = (np.asarray(values, float).reshape(-1, 1) for values in (heights, radii))
    rings = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), axis=-1)
    return loft(rings + np.asarray(foot))


def ellipsoid(centre: ArrayLike, radii: ArrayLike) -> Part:
    latitude = np.linspace(-1.5, 1.5, 11)
    vertices, faces = lathe((0, 0, 0), np.sin(latitude), np.cos(latitude), corners=16)
    return vertices * np.asarray(radii) + np.asarray(centre), faces


def tube(start: ArrayLike, end: ArrayLike, radius: float) -> Part:
    axis = np.subtract(end, start)
    across = np.linalg.svd(axis[None])[2][1:]
    vertices, faces = lathe((0, 0, 0), (0, 1), (radius, radius), corners=8)
    return vertices @ np.vstack([across, axis]) + np.asarray(start), faces


def hull(rng: np.random.Generator, length: float, beam: float, freeboard: float, stern: float | None = None) -> Part:
    """A decked hull of random fullness, flare, rake and sheer. `stern` is the transom's share of the beam."""
    along = np.linspace(0, 1, 13)
    shoulder, bluntness = rng.uniform(0.4, 0.8), rng.uniform(1.3, 3.5)
    stern = rng.uniform(0.4, 1.0) if stern is None else stern
    fore, aft = np.clip((along - shoulder) / (1 - shoulder), 0, 1), np.clip(1 - along / 0.4, 0, 1)
    half = beam / 2 * (1 - rng.uniform(0.7, 0.98) * fore**bluntness) * (1 - (1 - stern) * aft**2)
    chine, deck = rng.uniform(0.65, 1.0), rng.uniform(0.55, 1.0)
    across = np.array([0, chine, 1, deck, -deck, -1, -chine])
    up = np.array([-0.8, -0.15, 0.75, 1, 1, 0.75, -0.15])
    z = freeboard * up * (1 + rng.uniform(0, 0.35) * fore[:, None] ** 2)
    x = length * (along[:, None] - 0.5 - rng.uniform(0, 0.08) * fore[:, None] * (1 - up))
    return loft(np.stack([x, half[:, None] * across, z], axis=-1))


def moved(part: Part, offset: ArrayLike) -> Part:
    return part[0] + np.asarray(offset), part[1]


def paint(rng: np.random.Generator, count: int, dark_share: float = 0.2) -> Array:
    """Reflectivities of `count` parts, from black rubber to white gelcoat."""
    return np.where(rng.random(count) < dark_share, rng.uniform(0.04, 0.12, count), rng.uniform(0.15, 0.9, count))
