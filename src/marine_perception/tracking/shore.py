"""Tells the shore from a long hull, and gives its edge."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

_LONGEST_STILL_HULL_M = 45.0
_BINS = 720
_OUTLINE_STEP_M = 1.5


@njit(cache=True)
def mark_shore(tracks: Array) -> None:
    """The shore lies still, and is too long or too broad for a hull, or its box would cover open water."""
    for t in range(len(tracks)):
        track, nearest_m = tracks[t], np.inf
        for cell in range(track.cell_count):
            nearest_m = min(
                nearest_m, math.hypot(track.cells[cell, 0] - track.box[0], track.cells[cell, 1] - track.box[1])
            )
        length_m, width_m = track.box[3], track.box[4]
        no_hull = length_m > _LONGEST_STILL_HULL_M or width_m > max(8.0, 0.45 * length_m) or nearest_m > 6.0
        track.shore = track.cell_count > 0 and not track.moving and (track.shore or no_hull)


def outline(level_xy: Array) -> Array:
    """The points that face the vessel, in order of bearing, starting beside the widest gap."""
    range_m, bearing = np.hypot(level_xy[:, 0], level_xy[:, 1]), np.arctan2(level_xy[:, 1], level_xy[:, 0])
    facing = _facing(range_m, np.floor(bearing / math.tau * _BINS).astype(np.int64) % _BINS)
    widest = np.argmax(np.diff(bearing[facing], prepend=bearing[facing[-1]]) % math.tau)
    edge = np.roll(level_xy[facing], -widest, axis=0)
    along_m = np.append(0.0, np.cumsum(np.hypot(*np.diff(edge, axis=0).T)))
    kept = np.unique(along_m // _OUTLINE_STEP_M, return_index=True)[1]
    return edge[np.union1d(kept, [len(edge) - 1, np.hypot(*edge.T).argmin()])].astype(np.float32)


@njit(cache=True)
def _facing(range_m: Array, bins: Array) -> Array:
    """The nearest point of each bin, unless it only shows through the gap between two nearer ones."""
    nearest, left_m, right_m = np.full(_BINS, -1), np.full(_BINS, np.inf), np.full(_BINS, np.inf)
    for i in range(len(bins)):
        if nearest[bins[i]] < 0 or range_m[i] < range_m[nearest[bins[i]]]:
            nearest[bins[i]] = i
    nearest = nearest[nearest >= 0]
    for i in nearest:
        for step in range(1, int(_OUTLINE_STEP_M / (range_m[i] + 1) * _BINS / math.tau) + 2):
            left, right = (bins[i] + step) % _BINS, (bins[i] - step) % _BINS
            left_m[left], right_m[right] = min(left_m[left], range_m[i]), min(right_m[right], range_m[i])
    return nearest[range_m[nearest] < np.maximum(left_m, right_m)[bins[nearest]] + 1.0]
