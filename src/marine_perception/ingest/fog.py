"""Finds the returns of fog: they lie round the LiDAR, and each shot along a ring stops at another range."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.ingest.sweep import Sweep
from marine_perception.ingest.water_features import NAMES

_REACH_M = 12.0
_ABOVE_WAVES_M = 0.3
_MIN_RETURNS = 40
"""Fewer may be wires and stays."""
_CLOSE, _LIKE, _ANY = map(NAMES.index, ("fill_2", "fill_20", "fill_any"))


def fog_returns(sweep: Sweep, features: Array, water_z_m: float) -> Array:
    """Which points are fog. Thick spray is taken for it too, and hides as much."""
    ragged = features[:, _LIKE] < 0.45 * features[:, _ANY]
    rows = np.flatnonzero(ragged & (features[:, _CLOSE] <= 0.5))
    near = np.linalg.norm(sweep.sensor_xyz[rows], axis=1) < _REACH_M
    rows = rows[near & (sweep.level_xyz[rows, 2] > water_z_m + _ABOVE_WAVES_M)]
    fog = np.zeros(len(features), bool)
    fog[rows] = np.count_nonzero(features[rows, _ANY] > 0.4) >= _MIN_RETURNS
    return fog


def visibility_m(solid_xyz: Array) -> float:
    """What lies further off than the returns that are left has been lost in the fog."""
    return float(np.hypot(solid_xyz[:, 0], solid_xyz[:, 1]).max(initial=_REACH_M))
