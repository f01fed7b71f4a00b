"""What is left of the tilt error, from the waterline: all that floats or stands in the water has its foot on one plane."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.kalman import Kalman, gauss_markov

_CORRELATION_S = 5.0
_MIN_RANGE_M = 12.0
_MAX_MARKS = 20


class Waterline:
    """The states are the level frame's false slopes along x and y, and the plane's height."""

    def __init__(self) -> None:
        self._filter = Kalman(np.array([0.0, 0.0, 1.0]))

    def update(self, boxes: Array, tilt_sigma: float, step_s: float) -> tuple[Array, Array]:
        """The slopes and their covariance, given the boxes of a scan's solid clusters."""
        decay, variance = gauss_markov(tilt_sigma, _CORRELATION_S, step_s)
        self._filter.predict(np.diag([decay, decay, 1.0]), np.array([variance, variance, 0.01 * min(step_s, 100.0)]))
        range_m = np.hypot(boxes[:, 0], boxes[:, 1])
        jacobian = np.column_stack([boxes[:, :2], np.ones(len(boxes))])
        residual = boxes[:, 2] - boxes[:, 5] / 2 - jacobian @ self._filter.x
        # The lowest ring on a tall thing may be far above its foot, and the same error returns scan after scan.
        sigma_m = 2.0 + 0.02 * range_m + 0.5 * boxes[:, 3]
        used = np.flatnonzero((range_m > _MIN_RANGE_M) & (np.abs(residual) < 0.8 + 3 * tilt_sigma * range_m))[
            :_MAX_MARKS
        ]
        if len(used) >= 4:
            self._filter.update(jacobian[used], residual[used], sigma_m[used] ** 2)
        slopes, covariance = self._filter.x[:2].copy(), self._filter.P[:2, :2]
        return slopes, covariance
