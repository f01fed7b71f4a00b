"""Finds the tracks whose place is in plain view and empty. Most silence says little: rings miss small things."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

_MISSED_S = 1.2
_STEADY_HITS = 6.0
_RING_GAP = 0.036
_LOWEST_RING = 0.2
_MAX_RANGE_M = 40.0


@njit(cache=True)
def vanished(tracks: Array, boxes: Array, xyz: Array, lidar_z_m: float, time_s: float) -> Array:
    """Those that the vessel hit in nearly every scan, that a ring must still cross, and that nothing hides.

    `boxes` and the scan's points `xyz` are in the level frame.
    """
    gone = np.zeros(len(tracks), np.bool_)
    for t in range(len(tracks)):
        track, x, y, height_m = tracks[t], boxes[t, 0], boxes[t, 1], boxes[t, 5]
        range_m = math.hypot(x, y)
        steady = track.recent_hits > _STEADY_HITS and track.seen_by_s[0] > track.seen_s - 0.3
        tall = height_m > _RING_GAP * range_m and boxes[t, 2] > lidar_z_m - _LOWEST_RING * range_m
        gone[t] = time_s - track.seen_s > _MISSED_S and steady and tall and range_m < _MAX_RANGE_M
        for i in range(len(xyz) if gone[t] else 0):
            along_m, aside_m = (xyz[i, 0] * x + xyz[i, 1] * y) / range_m, (xyz[i, 1] * x - xyz[i, 0] * y) / range_m
            gone[t] &= not (0 < along_m < range_m and abs(aside_m) < 0.2 + boxes[t, 3] / 2 * along_m / range_m)
    return gone
