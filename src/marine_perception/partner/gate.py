"""How well each cluster agrees with where a partner should be."""

import math

import numpy as np

from marine_perception.arrays import Array
from marine_perception.messages import Placement
from marine_perception.placing import CLUTTER_PER_M2

_IN_SIGHT = 0.8


def gate_log_odds(marks: Array, placement: Placement) -> Array:
    """For each mark, the log odds of "this is the partner" against "the partner is not in sight"."""
    spread_m = 0.15 + 0.25 * placement.hull_radius_m
    (xx, xy), (_, yy) = (placement.covariance[:2, :2] + spread_m**2 * np.eye(2)).tolist()
    dx, dy, determinant = marks[:, 0] - placement.x, marks[:, 1] - placement.y, xx * yy - xy * xy
    distance2 = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    peak = _IN_SIGHT / (1 - _IN_SIGHT) / (CLUTTER_PER_M2 * math.tau * math.sqrt(determinant))
    # A partner with no outline gives the least size, so a larger mark is only less likely, and its centre less sure.
    oversize = 1 + np.maximum(marks[:, 2] - 2 * placement.hull_radius_m - 1.5, 0.0) / 2
    return math.log(peak) - distance2 / oversize**2 / 2 - 3 * np.log(oversize) + 4 * np.log(marks[:, 3].clip(1e-3))
