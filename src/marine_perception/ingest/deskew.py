"""Moves each point to where it lay at the scan's stamp, in the level frame."""

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.ingest.navigation import Bearings

_KNOTS = 6


def level(base_xyz: Array, time_s: Array | None, bearings: Bearings) -> Array:
    """Each point of `base_xyz` is in `base_link` as that lay at the point's own time."""
    if time_s is None or not len(time_s) or time_s.min() == time_s.max():
        return base_xyz @ bearings.level_from_base.T.astype(np.float32)
    knots_s = np.linspace(float(time_s.min()), float(time_s.max()), _KNOTS)
    turns = bearings.level_from_base @ np.array([bearings.motion.turn(knot_s) for knot_s in knots_s])
    return _blend(base_xyz, time_s, knots_s, turns, np.append(bearings.velocity, 0.0))


@njit(cache=True, fastmath=True)
def _blend(xyz: Array, time_s: Array, knots_s: Array, turns: Array, velocity: Array) -> Array:
    moved = np.empty_like(xyz)
    per_second = 1 / (knots_s[1] - knots_s[0])
    for i in range(len(xyz)):
        place = (time_s[i] - knots_s[0]) * per_second
        knot = min(int(place), len(knots_s) - 2)
        share = place - knot
        for row in range(3):
            value = velocity[row] * time_s[i]
            for axis in range(3):
                value += ((1 - share) * turns[knot, row, axis] + share * turns[knot + 1, row, axis]) * xyz[i, axis]
            moved[i, row] = value
    return moved
