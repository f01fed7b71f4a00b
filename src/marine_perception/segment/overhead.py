"""Tells what stands in the water from what only hangs above it, such as a bridge's deck."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.grid import grid_cells
from marine_perception.messages import Ego

RING_GAP = 0.036
"""The widest gap between rings, in radians. Whatever reaches the water has a return within it of the waves."""
_WAVE_M = 0.4
_UNKNOWN_TILT = 0.1
_SURE = 0.95


def in_the_way(xyz: Array, solid: Array, ego: Ego, headroom_m: float, scale: float = 1.0) -> Array:
    """Which points are low enough to hit, or stand right above a sure one that is."""
    if xyz[:, 2].max(initial=-np.inf) < ego.lidar_height_m + headroom_m:
        return np.ones(len(xyz), bool)
    tilt = _UNKNOWN_TILT if ego.odometry is None else 2 * ego.odometry.tilt_sigma
    range_m = np.sqrt(xyz[:, 0] ** 2 + xyz[:, 1] ** 2)
    ceiling_m = np.maximum(ego.lidar_height_m + headroom_m, ego.water_z_m + _WAVE_M + RING_GAP * range_m)
    low: Array = xyz[:, 2] < ceiling_m + tilt * range_m
    if low.all():
        return low
    cell, neighbours = grid_cells(xyz, 0.25 * scale**2)  # A ship's deckhouse stands well back from its side.
    footed: Array = np.zeros(len(neighbours) + 1, bool)
    footed[cell[low & (solid > _SURE) & (xyz[:, 2] > ego.water_z_m)]] = True
    return low | np.take(footed[neighbours].any(axis=1), cell)
