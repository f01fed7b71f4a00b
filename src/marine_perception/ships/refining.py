"""The default network's second stage: the points round each proposal, in its own frame, summed up as patches."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.ships.sparse import Voxels
from marine_perception.ships.voting import BOW, as_boxes

PATCHES, PATCH_FEATURES, FRAME_FEATURES = 96, 10, 5
_CANDIDATES = 2048
"""The most points that one proposal's patches are made of. A power of two."""


def crops(voxels: Voxels, boxes: Array, voxel_m: float) -> dict[str, Array]:
    """`patches` has rows of a point, the least and the greatest x, y, z of those nearest to it, and their number.

    `frames` has the proposal's length and width, the LiDAR's x and y in its frame, and the number of points.
    """
    x, y = np.ascontiguousarray(voxels.means[:, :2].T)
    boxes = np.ascontiguousarray(boxes, np.float32)
    patches, frames = _crops(x, y, voxels.points, voxels.starts, voxels.counts, boxes, float(voxel_m))
    return {"patches": patches, "frames": frames}


def refined(proposals: Array, rows: Array) -> Array:
    """The second stage's boxes in the scan's frame, with yaw to the bow."""
    boxes, yaw = as_boxes(rows).astype(float), proposals[:, 6]
    centres = (boxes[:, 0] + 1j * boxes[:, 1]) * np.exp(1j * yaw)
    boxes[:, 0], boxes[:, 1] = proposals[:, 0] + centres.real, proposals[:, 1] + centres.imag
    boxes[:, 6] += yaw + np.pi * (rows[:, BOW] < 0)
    return boxes


@njit(cache=True, fastmath=True, error_model="numpy")
def _crops(
    x: Array, y: Array, points: Array, starts: Array, counts: Array, boxes: Array, voxel_m: float
) -> tuple[Array, Array]:
    patches = np.zeros((len(boxes), PATCHES, PATCH_FEATURES), np.float32)
    frames, inside = np.zeros((len(boxes), FRAME_FEATURES), np.float32), np.empty(len(x), np.int64)
    local = np.empty((3, _CANDIDATES), np.float32)
    for index in range(len(boxes)):
        box, found = boxes[index], 0
        cos, sin = math.cos(box[6]), math.sin(box[6])
        along, across = 0.7 * box[3] + 1.5 * voxel_m, 0.7 * box[4] + 0.04 * box[3] + 1.5 * voxel_m
        reach = along * abs(cos) + across * abs(sin) + voxel_m
        for voxel in range(_first_beyond(x, box[0] - reach), _first_beyond(x, box[0] + reach)):
            dx, dy = x[voxel] - box[0], y[voxel] - box[1]
            inside[found] = voxel
            found += (abs(dx * cos + dy * sin) < along) & (abs(dy * cos - dx * sin) < across)
        count, quota = 0, max(_CANDIDATES // max(found, 1), 1)
        for place in range(min(found, _CANDIDATES)):
            voxel = inside[place * max(found, _CANDIDATES) // _CANDIDATES]
            taken = min(counts[voxel], quota)
            for each in range(taken):
                point = starts[voxel] + each * counts[voxel] // taken
                dx, dy = points[point, 0] - box[0], points[point, 1] - box[1]
                local[0, count], local[1, count] = dx * cos + dy * sin, dy * cos - dx * sin
                local[2, count] = points[point, 2]
                count += 1
        frame = frames[index]
        frame[0], frame[1], frame[4] = box[3], box[4], count
        frame[2], frame[3] = -box[0] * cos - box[1] * sin, box[0] * sin - box[1] * cos
        if count:
            _patch(local, count, min(2 * box[4] / box[3], 1), patches[index])
    return patches, frames


@njit(cache=True)
def _first_beyond(x: Array, limit: float) -> int:
    """By bisection, good to one voxel: their means ascend in x from one slab of the grid to the next."""
    low, high = 0, len(x)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if x[middle] < limit else (low, middle)
    return low


@njit(cache=True, fastmath=True, error_model="numpy")
def _patch(local: Array, count: int, squeeze: float, patches: Array) -> None:
    """Farthest-point sampling, with a hull's length squeezed so that its cross-section gets its share of samples."""
    x, y, z = local[0], local[1], local[2]
    ratio = np.float32(squeeze)
    gaps, owners = np.full(count, np.float32(1e30)), np.zeros(count, np.int32)
    ranks, chosen, made = gaps.view(np.int32), 0, min(count, PATCHES)
    for patch in range(made):
        cx, cy, cz, best = x[chosen], y[chosen], z[chosen], np.int32(0)
        for axis in range(9):
            patches[patch, axis] = local[axis % 3, chosen]
        for i in range(count):
            dx, dy, dz = (x[i] - cx) * ratio, y[i] - cy, z[i] - cz
            gap = dx * dx + dy * dy + dz * dz
            owners[i] = patch if gap < gaps[i] else owners[i]
            gaps[i] = min(gap, gaps[i])
        for i in range(count):  # A gap's leading bits with the index behind them: a maximum that vectorises.
            best = max(best, np.int32((ranks[i] & -_CANDIDATES) | i))
        chosen = int(best) & (_CANDIDATES - 1)
    for i in range(count):
        row = patches[owners[i]]
        row[9] += 1
        for axis in range(3):
            row[3 + axis], row[6 + axis] = min(row[3 + axis], local[axis, i]), max(row[6 + axis], local[axis, i])
    for patch in range(made, PATCHES):
        for column in range(PATCH_FEATURES):
            patches[patch, column] = patches[patch - made, column]
