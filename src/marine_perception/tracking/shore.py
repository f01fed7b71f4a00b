"""Tells the shore from a long hull, and gives its edge."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.tracking.track import Track

_LONGEST_STILL_HULL_M = 45.0
_BINS = 720
_OUTLINE_STEP_M = 1.5


def is_shore(track: Track, time_s: float) -> bool:
    """It lies still, and is too long or too broad for a hull, or its box would cover open water."""
    if track.moving or not track.cells:
        return False
    length_m, width_m = track.box[3:5]
    if track.shore or length_m > _LONGEST_STILL_HULL_M or width_m > max(8.0, 0.45 * length_m):
        return True
    return bool(np.hypot(*(track.points(time_s) - track.box[:2]).T).min() > 6.0)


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
