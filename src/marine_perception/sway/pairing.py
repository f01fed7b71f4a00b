"""One partner in the sway filter: whether its view is matched to the vessel's own, and what it adds if so."""

import math
from collections import deque

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation, wrap
from marine_perception.placing import by_compass, relative_pose
from marine_perception.sway import constellation
from marine_perception.sway.estimator import SwayEstimator, Viewpoint

_RECENT_S = 0.55
_SAME_MARK_M = 1.5
_LOCK_LOG_ODDS = 3.0
_LOCK_MARGIN = 3.0
_AGREEING_CHECKS = 3
_LOST_LOG_ODDS = -9.0


class RecentMarks:
    """A sparse LiDAR hits a buoy in only some scans, so the pattern is gathered over the last few."""

    def __init__(self) -> None:
        self._scans: deque[tuple[int, Viewpoint, Array]] = deque(maxlen=20)

    def add(self, time_ns: int, viewpoint: Viewpoint, marks: Array) -> None:
        self._scans.append((time_ns, viewpoint, marks[:, :3]))

    def seen_from(self, estimator: SwayEstimator, now: Viewpoint, time_ns: int) -> Array:
        """Rows of x, y and size in the level frame at `now`; of each thing the newest sighting."""
        rows, back = [np.zeros((0, 3))], planar_rotation(estimator.yaw(now))
        for then_ns, then, marks in reversed(self._scans):
            if 0 <= time_ns - then_ns < _RECENT_S * 1e9:
                turn = planar_rotation(then.odometry.gyro_yaw - now.odometry.gyro_yaw)
                rows.append(np.column_stack([marks[:, :2] @ turn.T + (then.xy - now.xy) @ back, marks[:, 2]]))
        marks = np.concatenate(rows)
        places = marks[:, 0] + 1j * marks[:, 1]
        same = np.abs(places[:, None] - places) < _SAME_MARK_M + marks[:, 2] / 3
        return marks[~np.tril(same, -1).any(axis=1)]


class Lock:
    """Keeps the filter's match and its best rival in contest: a rival wins only by leading several checks in a row."""

    def __init__(self) -> None:
        self.held = False
        self._rival: Array | None = None
        self._lead = self._doubts = 0

    @property
    def contested(self) -> bool:
        return not self.held or self._lead > 0 or self._doubts > 0

    def check(
        self, estimator: SwayEstimator, own: Viewpoint, other: Viewpoint, marks: tuple[Array, Array]
    ) -> constellation.Fit | None:
        """Returns the fit to start again from, if there is one. May let go of the lock."""
        mine, theirs = own.odometry, other.odometry
        expected = np.append(*relative_pose(mine, by_compass(mine), theirs, by_compass(theirs)))
        sigmas = np.array(
            [mine.compass_sigma, theirs.compass_sigma, math.hypot(mine.position_sigma_m, theirs.position_sigma_m)]
        )
        current = np.append(*relative_pose(mine, estimator.correction(own), theirs, estimator.correction(other)))
        to_beat = _LOCK_LOG_ODDS
        if self.held:
            standing = constellation.log_odds(*marks, current, expected, sigmas)
            to_beat = max(to_beat, standing + _LOCK_MARGIN)
            self._doubts = self._doubts + 1 if standing < _LOST_LOG_ODDS else 0
            self.held = self._doubts < 5 * _AGREEING_CHECKS
        fit = constellation.best_fit(*marks, expected, sigmas)
        if (
            fit is None
            or fit.log_odds < to_beat
            or fit.margin < _LOCK_MARGIN
            or (self.held and constellation.separation_m(fit.pose, current) < 1.5)
        ):
            self._lead = max(self._lead - 1, 0)
            return None
        departure = fit.pose - expected
        agrees = self._lead > 0 and self._rival is not None and constellation.separation_m(departure, self._rival) < 2.5
        self._rival, self._lead = departure, self._lead + 1 if agrees else 1
        if self._lead < _AGREEING_CHECKS:
            return None
        self._lead = self._doubts = 0
        return fit


def adopt(
    estimator: SwayEstimator, own: Viewpoint, other: Viewpoint, fit: constellation.Fit, restart_own: bool
) -> None:
    """Starts the partner's states again from a fit, putting the blame where the fit does."""
    baseline = other.xy - own.xy
    own_yaw = math.atan2(baseline[1], baseline[0]) - math.atan2(fit.pose[1], fit.pose[0])
    if restart_own:
        fault = wrap(own.odometry.compass_yaw - own_yaw) if fit.fault == "own compass" else None
        estimator.restart(own.block, own.odometry, fault)
    compass = wrap(other.odometry.compass_yaw - own_yaw - fit.pose[2]) if fit.fault == "partner's compass" else None
    gnss = estimator.locate(own, fit.pose[None, :2]).xy[0] - other.xy if fit.fault == "gnss" else None
    estimator.restart(other.block, other.odometry, compass, gnss)
    # Each vessel's place in the other's view, and one point beside them, together fix all three values.
    turn = planar_rotation(fit.pose[2])
    in_own = np.array([fit.pose[:2], (0.0, 0.0), fit.pose[:2] / 2 + 20 * turn[0]])
    in_other = (in_own - fit.pose[:2]) @ turn
    for sigma_m in (1.0, 0.5):  # twice, since the first step is far from linear
        estimator.tie(estimator.locate(own, in_own), estimator.locate(other, in_other), np.full(3, sigma_m))
