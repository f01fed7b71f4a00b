"""How well each cluster agrees with where a partner should be."""

import math

import numpy as np

from marine_perception.arrays import Array
from marine_perception.messages import Placement

_CLUTTER_PER_M2 = 0.003
"""How thickly other things lie about, such as buoys and dinghies."""
_IN_SIGHT = 0.8


def gate_log_odds(marks: Array, placement: Placement) -> Array:
    """For each mark, the log odds of "this is the partner" against "the partner is not in sight"."""
    spread_m = 0.15 + 0.25 * placement.hull_radius_m
    covariance = placement.covariance[:2, :2] + spread_m**2 * np.eye(2)
    offset = marks[:, :2] - (placement.x, placement.y)
    distance2 = ((offset @ np.linalg.inv(covariance)) * offset).sum(axis=1)
    peak = _IN_SIGHT / (1 - _IN_SIGHT) / (_CLUTTER_PER_M2 * math.tau * math.sqrt(np.linalg.det(covariance)))
    oversize = np.maximum(marks[:, 2] - 2 * placement.hull_radius_m - 2.5, 0.0)
    return math.log(peak) - distance2 / 2 - oversize**2 + 4 * np.log(marks[:, 3].clip(1e-3))
