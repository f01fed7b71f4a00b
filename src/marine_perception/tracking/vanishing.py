"""Finds the tracks whose place is in plain view and empty. Most silence says little: rings miss small things."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.segment.overhead import RING_GAP

_MISSED_S = 1.2
_STEADY_HITS = 6.0
SECTORS = 72
_LOWEST_RING = 0.2
_MAX_RANGE_M = 40.0


@njit(cache=True)
def vanished(tracks: Array, boxes: Array, xyz: Array, in_view: Array, lidar_z_m: float, time_s: float) -> Array:
    """Those that the vessel hit in nearly every scan, that a ring must still cross, and that nothing hides.

    `boxes` and the scan's points `xyz` are in the level frame.
    """
    gone = np.zeros(len(tracks), np.bool_)
    for t in range(len(tracks)):
        track, x, y, height_m = tracks[t], boxes[t, 0], boxes[t, 1], boxes[t, 5]
        range_m = math.hypot(x, y)
        steady = track.recent_hits > _STEADY_HITS and track.seen_by_s[0] > track.seen_s - 0.3
        tall = height_m > RING_GAP * range_m and boxes[t, 2] > lidar_z_m - _LOWEST_RING * range_m
        gone[t] = time_s - track.seen_s > _MISSED_S and steady and tall and range_m < _MAX_RANGE_M
        gone[t] &= in_view[_sector(x, y)]
        for i in range(len(xyz) if gone[t] else 0):
            along_m, aside_m = (xyz[i, 0] * x + xyz[i, 1] * y) / range_m, (xyz[i, 1] * x - xyz[i, 0] * y) / range_m
            gone[t] &= not (0 < along_m < range_m and abs(aside_m) < 0.2 + boxes[t, 3] / 2 * along_m / range_m)
    return gone


@njit(cache=True)
def note_view(in_view: Array, xyz: Array, source: Array) -> None:
    """Marks the sectors from which the vessel's LiDAR has had a return. It may be blind in the others."""
    for i in range(0, len(xyz), 3):
        if source[i] == 0:
            in_view[_sector(xyz[i, 0], xyz[i, 1])] = True


@njit(cache=True)
def _sector(x: float, y: float) -> int:
    return int((math.atan2(y, x) / math.tau + 1) * SECTORS) % SECTORS
