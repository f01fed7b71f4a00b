"""Voxels and the rulebooks of sparse convolutions, for training and inference alike.

A site is one integer key, which packs its scan's place in the batch with x, y and z. Coordinates count the finest
voxels at every scale, so a coarser site is a key with low bits cleared, and a kernel's tap is a number to add to it.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from marine_perception.arrays import Array

Sizes = tuple[int, int, int]
SCAN, X, Y = 1 << 51, 1 << 31, 1 << 11
"""What one step adds to a key. A step in z adds 1."""
MAX_SIDE = 1 << 19
MAX_VOXELS = 150_000
"""Of one scan. Beyond it the farthest are left out, which bounds memory; a 128-beam scan of a port fills a tenth."""


@dataclass(frozen=True, eq=False)
class Voxels:
    keys: Array
    """Ascending."""
    means: Array
    points: Array
    """Those of voxel `v` are `points[starts[v] : starts[v] + counts[v]]`."""
    starts: Array
    counts: Array

    def only(self, voxels: Array) -> "Voxels":
        return Voxels(self.keys[voxels], self.means[voxels], self.points, self.starts[voxels], self.counts[voxels])


def voxelise(points: Array, low_m: Sequence[float], voxel_m: Sequence[float], shape: Sequence[int]) -> Voxels:
    """`points` has rows of x, y, z, and may have more columns. Those off the grid or not finite are left out."""
    points = np.ascontiguousarray(points, np.float32)
    keys = _keys(points, np.array(low_m, float), 1 / np.array(voxel_m, float), np.array(shape, float))
    voxels = Voxels(*_group(points, keys, np.argsort(keys)))
    if len(voxels.keys) <= MAX_VOXELS:
        return voxels
    return voxels.only(np.sort(np.argpartition(np.hypot(*voxels.means[:, :2].T), MAX_VOXELS)[:MAX_VOXELS]))


def batch_keys(scans: Sequence[Voxels]) -> Array:
    return np.concatenate([voxels.keys + place * SCAN for place, voxels in enumerate(scans)])


def coordinates(keys: Array) -> Array:
    """(N, 3) x, y, z."""
    return np.stack([(keys & SCAN - 1) >> 31, (keys & X - 1) >> 11, keys & Y - 1], axis=1)


def floored(keys: Array, sizes: Sizes) -> Array:
    """The key of the block that holds each site. `sizes` are powers of two."""
    return keys & ~((sizes[0] - 1) * X + (sizes[1] - 1) * Y + sizes[2] - 1)


def distinct(keys: Array) -> Array:
    """As `np.unique`, whose hash table takes several times as long."""
    keys, first = np.sort(keys), np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return keys[first]


@cache
def taps(kernel: Sizes, step: Sizes, padding: Sizes = (0, 0, 0)) -> Array:
    """A kernel's offsets, over sites that lie `step` apart, in the order of a dense kernel's x, y, z."""
    places = np.array(list(itertools.product(*map(range, kernel))))
    return ((places - padding) * step) @ np.array([X, Y, 1], np.int64)


def reached(keys: Array, offsets: Array, step: Sizes, shape: Sequence[int]) -> Array:
    """The outputs of a strided convolution: the sites `step` apart, `shape` in all, at which a tap meets an input."""
    sites = (keys[:, None] - offsets).ravel()
    sites = distinct(sites[floored(sites, step) == sites])
    return sites[(coordinates(sites) < np.multiply(shape, step)).all(axis=1)]


@njit(cache=True)
def rulebook(inputs: Array, outputs: Array, offsets: Array) -> Array:
    """(outputs, taps): the input under each tap, counted from 1, or 0 for none.

    All three are ascending, so each tap's place among the inputs only moves forward.
    """
    rules, places = np.zeros((len(outputs), len(offsets)), np.int32), np.zeros(len(offsets), np.int64)
    for row in range(len(outputs)):
        place = 0
        for tap in range(len(offsets)):
            wanted, place = outputs[row] + offsets[tap], max(place, places[tap])
            while place < len(inputs) and inputs[place] < wanted:
                place += 1
            places[tap] = place
            found = place < len(inputs) and inputs[place] == wanted
            place += found
            rules[row, tap] = place * found
    return rules


@njit(cache=True)
def _keys(points: Array, low: Array, per_m: Array, shape: Array) -> Array:
    keys = np.full(len(points), -1, np.int64)
    for i in range(len(points)):
        x, y = (points[i, 0] - low[0]) * per_m[0], (points[i, 1] - low[1]) * per_m[1]
        z = (points[i, 2] - low[2]) * per_m[2]
        if 0 <= x < shape[0] and 0 <= y < shape[1] and 0 <= z < shape[2]:
            keys[i] = int(x) * X + int(y) * Y + int(z)
    return keys


@njit(cache=True)
def _group(points: Array, keys: Array, order: Array) -> tuple[Array, Array, Array, Array, Array]:
    found, starts, counts = np.empty_like(keys), np.empty_like(keys), np.zeros_like(keys)
    grouped, means, voxel = np.empty_like(points), np.zeros_like(points), -1
    for place in range(len(order)):
        point = order[place]
        if keys[point] < 0:
            continue
        if voxel < 0 or keys[point] != found[voxel]:
            voxel += 1
            found[voxel], starts[voxel] = keys[point], place
        counts[voxel] += 1
        for column in range(points.shape[1]):
            grouped[place, column] = points[point, column]
            means[voxel, column] += (points[point, column] - means[voxel, column]) / counts[voxel]
    return found[: voxel + 1], means[: voxel + 1], grouped, starts[: voxel + 1], counts[: voxel + 1]
