"""Finds the returns of fog: they lie round the LiDAR, and each shot along a ring stops at another range."""

import math

import numpy as np

from marine_perception.arrays import Array
from marine_perception.ingest.sweep import Sweep

_REACH_M = 12.0
_ABOVE_WAVES_M = 0.4
_RING_WIDTH = math.radians(0.1)
_MIN_RETURNS, _MIN_DEPTH = 150, 2.5
"""Fewer returns may be of wires and stays. Fog's farthest lie this many times as far as its nearest."""
_THICK_RETURNS = 2000
"""Among so many, three in a row agree by chance."""
_SAMPLED = 40


def fog_returns(sweep: Sweep, water_z_m: float) -> Array:
    """Which points are fog. Heavy rain and spray are taken for it too, and hide as much."""
    fog, range2 = np.zeros(len(sweep.kept), bool), np.einsum("ij,ij->i", sweep.sensor_xyz, sweep.sensor_xyz)
    near = np.flatnonzero((range2 < _REACH_M**2) & (sweep.level_xyz[:, 2] > water_z_m + _ABOVE_WAVES_M))
    if len(near) < _MIN_RETURNS:
        return fog
    (x, y, z), range_m = sweep.sensor_xyz[near].T, np.sqrt(range2[near])
    rings = np.rint(np.arctan2(z, np.hypot(x, y)) / _RING_WIDTH) if sweep.ring is None else sweep.ring[near]
    order = np.argsort(rings * 8.0 + np.arctan2(y, x).astype(np.float64))
    near, range_m = near[order], range_m[order]
    runs = np.append(0, np.cumsum(~_alike(range_m[1:], range_m[:-1])))
    lengths = np.bincount(runs)[runs]
    lone = np.flatnonzero(lengths == 1)
    deep = len(lone) >= _MIN_RETURNS and np.divide(*np.quantile(range_m[lone], (0.9, 0.1))) > _MIN_DEPTH
    if deep and not _on_surfaces(sweep.sensor_xyz[near], range_m, lone):
        fog[near] = lengths < (3 if len(lone) < _THICK_RETURNS else 5)
    return fog


def _alike(range_m: Array, other_m: Array) -> Array:
    return np.asarray(np.abs(range_m - other_m) <= 0.06 + 0.02 * range_m)


def _on_surfaces(xyz: Array, range_m: Array, lone: Array) -> bool:
    """Whether many of the `lone` agree with the ray nearest in direction. A Livox has no rings, so all its are lone."""
    rays, sample, neighbours = xyz / np.maximum(range_m, 1e-3)[:, None], lone[:: len(lone) // _SAMPLED], []
    for index in sample:
        cosines = rays @ rays[index]
        cosines[index] = -1
        neighbours.append(cosines.argmax())
    return bool(_alike(range_m[sample], range_m[neighbours]).mean() > 0.4)


def visibility_m(solid_xyz: Array) -> float:
    """What lies further off than the returns that are left has been lost in the fog."""
    return float(np.hypot(solid_xyz[:, 0], solid_xyz[:, 1]).max(initial=_REACH_M))
