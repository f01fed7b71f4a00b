"""How far a point lies from a track."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.tracking.envelope import AXES
from marine_perception.tracking.track import Track

FAR_M = 8.0
"""Gaps beyond this are given only roughly."""


@njit(cache=True)
def carried_boxes(tracks: Array, time_s: float) -> Array:
    """Where the boxes are at `time_s`."""
    boxes = np.empty((len(tracks), 7))
    for t in range(len(tracks)):
        for k in range(7):
            boxes[t, k] = tracks[t].box[k] + (tracks[t].velocity[k] * (time_s - tracks[t].seen_s) if k < 2 else 0.0)
    return boxes


@njit(cache=True, fastmath=True)
def gap_m(track: Track, x: float, y: float, time_s: float) -> float:
    """0 inside the track. Its outline cuts off the corners that its box leaves empty."""
    x, y = x - track.velocity[0] * (time_s - track.seen_s), y - track.velocity[1] * (time_s - track.seen_s)
    dx, dy, gap = x - track.box[0], y - track.box[1], 0.0
    for d in range(len(AXES)):
        gap = max(gap, dx * AXES[d, 0] + dy * AXES[d, 1] - track.reach[d])
    if gap > FAR_M:
        return gap
    if track.cell_count:
        least = 1e9
        for cell in range(track.cell_count):
            least = min(least, (track.cells[cell, 0] - x) ** 2 + (track.cells[cell, 1] - y) ** 2)
        return max(math.sqrt(least) - 0.4 * track.cell_m, 0.0)
    cos, sin = math.cos(track.box[6]), math.sin(track.box[6])
    return max(gap, abs(cos * dx + sin * dy) - track.box[3] / 2, abs(cos * dy - sin * dx) - track.box[4] / 2)


@njit(cache=True, inline="always")
def may_reach(boxes: Array, t: int, x: float, y: float, margin_m: float) -> bool:
    return (x - boxes[t, 0]) ** 2 + (y - boxes[t, 1]) ** 2 < (margin_m + 0.71 * boxes[t, 3]) ** 2
