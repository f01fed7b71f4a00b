"""The default network's first stage: its inputs, and how the votes of its cells become proposals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.ships.design import Design
from marine_perception.ships.sparse import Voxels, Y, batch_keys, coordinates, distinct, floored, rulebook, taps

CELL = 4
"""Voxels to the side of a cell that votes."""
FLOORS = 8
"""Cells in a column; so the grid is 32 voxels tall."""
SCALES = 5
"""Of the plane, each twice as coarse as the last."""
FINE_FEATURES, COARSE_FEATURES = 8, 16

# The columns of a vote or a refined box, in the frame of its cell or proposal. Class probabilities come last.
AXIS, QUALITY, BOW, CLASSES = slice(6, 8), 8, 9, slice(10, None)
"""Before them stand x, y, z, length, width and height. The axis is the cosine and sine of twice the yaw."""

MAX_PROPOSALS = 96
_LEAST_VOTE = 0.1


@dataclass(frozen=True, eq=False)
class Cells:
    inputs: dict[str, Array]
    keys: Array
    centres_m: Array
    """(N, 2)."""


def cells(scans: Sequence[Voxels], design: Design) -> Cells:
    voxels, means = batch_keys(scans), np.concatenate([scan.means for scan in scans])
    pairs, blocks = distinct(floored(voxels, (2, 2, 2))), distinct(floored(voxels, (CELL,) * 3))
    plane = distinct(floored(blocks, (1, 1, Y)))
    low, size = np.array(design.low_m), np.array(design.voxel_m)
    block_of = np.searchsorted(blocks, floored(voxels, (CELL,) * 3))
    fine, coarse = _describe(means, low, size, block_of, len(blocks))
    inputs = {
        "fine": fine,
        "coarse": coarse,
        "to_pairs": rulebook(voxels, pairs, taps((2, 2, 2), (1, 1, 1))),
        "among_pairs": rulebook(pairs, pairs, taps((3, 3, 3), (2, 2, 2), (1, 1, 1))),
        "to_blocks": rulebook(pairs, blocks, taps((2, 2, 2), (2, 2, 2))),
        "among_blocks": rulebook(blocks, blocks, taps((3, 3, 3), (CELL,) * 3, (1, 1, 1))),
        "to_plane": rulebook(blocks, plane, taps((1, 1, FLOORS), (CELL,) * 3)),
    }
    return Cells(inputs | _pyramid(plane), plane, ((coordinates(plane) + CELL / 2) * size + low)[:, :2])


def _pyramid(sites: Array) -> dict[str, Array]:
    """`up` gives each site's place among the four quarters of every coarser site."""
    rules = {"among_0": rulebook(sites, sites, taps((3, 3, 1), (CELL, CELL, 1), (1, 1, 0)))}
    for scale in range(1, SCALES):
        side, up = CELL << scale, np.empty(len(sites) + 1, np.int32)
        coarser = distinct(floored(sites, (side, side, 1)))
        down = rulebook(sites, coarser, taps((2, 2, 1), (side // 2, side // 2, 1)))
        up[down.ravel()] = np.arange(down.size)
        among = rulebook(coarser, coarser, taps((3, 3, 1), (side, side, 1), (1, 1, 0)))
        rules |= {f"down_{scale}": down, f"up_{scale}": up[1:], f"among_{scale}": among}
        sites = coarser
    return rules


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe(means: Array, low: Array, size: Array, block_of: Array, blocks: int) -> tuple[Array, Array]:
    """Of each voxel: where in it the mean point lies, its height, and its bearing and range from the LiDAR.

    Of each block, for the second branch: the moments of its voxels' means, and their mean height, bearing and range.
    """
    fine, coarse = np.empty((len(means), FINE_FEATURES), np.float32), np.zeros((blocks, COARSE_FEATURES), np.float32)
    within = np.empty(3)
    for voxel in range(len(means)):
        row, block = fine[voxel], coarse[block_of[voxel]]
        for axis in range(3):
            place = (means[voxel, axis] - low[axis]) / size[axis]
            row[axis], within[axis] = 2 * (place - int(place)) - 1, 2 * (place / CELL - int(place / CELL)) - 1
        range_m = math.sqrt(means[voxel, 0] ** 2 + means[voxel, 1] ** 2) + size[0]
        row[3], row[4], row[5] = means[voxel, 2] / (8 * size[2]), means[voxel, 0] / range_m, means[voxel, 1] / range_m
        row[6], row[7] = math.log(range_m / (100 * size[0])), 1
        for axis in range(3):
            block[axis] += within[axis]
            block[3 + axis] += 2 * within[axis] ** 2
            block[6 + axis] += 3 * within[axis] * within[(axis + 1) % 3]
        for column in range(5):
            block[9 + column] += row[3 + column]
        block[14] = max(block[14], within[2] + 1)
    for block in coarse:
        block[15] = math.log(block[13]) / 2
        for column in range(14):
            block[column] /= block[13]
    return fine, coarse


def proposals(votes: Array, centres_m: Array) -> tuple[Array, Array]:
    """Boxes, with the class probabilities of each. The last class is the background."""
    shipness = 1 - votes[:, -1]
    voters = np.flatnonzero(shipness > _LEAST_VOTE)
    voters = voters[np.argsort(-shipness[voters] * votes[voters, QUALITY])]
    rows = votes[voters].astype(float)
    rows[:, :2] += centres_m[voters]
    merged = _merge(rows, centres_m[voters], shipness[voters] * rows[:, QUALITY] ** 2 + 1e-9)
    return as_boxes(merged), merged[:, CLASSES]


def as_boxes(rows: Array) -> Array:
    return np.column_stack([rows[:, :6], np.arctan2(rows[:, 7], rows[:, 6]) / 2])


@njit(cache=True, error_model="numpy")
def _merge(rows: Array, places: Array, weights: Array) -> Array:
    """The best vote left takes in those that agree with it, and silences the other cells within its box."""
    merged, left, count = np.zeros((MAX_PROPOSALS, rows.shape[1])), np.ones(len(rows), np.bool_), 0
    for best in range(len(rows)):
        if not left[best] or count == MAX_PROPOSALS:
            continue
        x, y, length, width, total = rows[best, 0], rows[best, 1], rows[best, 3], rows[best, 4], 0.0
        yaw = math.atan2(rows[best, 7], rows[best, 6]) / 2
        cos, sin = math.cos(yaw), math.sin(yaw)
        for other in range(best, len(rows)):
            dx, dy, px, py = rows[other, 0] - x, rows[other, 1] - y, places[other, 0] - x, places[other, 1] - y
            if left[other] and abs(dx * cos + dy * sin) <= 0.3 * length and abs(dy * cos - dx * sin) <= 0.6 * width:
                left[other], total = False, total + weights[other]
                for column in range(rows.shape[1]):
                    merged[count, column] += weights[other] * rows[other, column]
            elif abs(px * cos + py * sin) < 0.5 * length and abs(py * cos - px * sin) < 0.5 * width:
                left[other] = False
        for column in range(rows.shape[1]):
            merged[count, column] /= total
        count += 1
    return merged[:count]
