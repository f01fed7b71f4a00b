"""The small still things that anchor the sway filter. The tracker nominates them, since it knows what lies still."""

from itertools import compress

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Obstacle, Obstacles
from marine_perception.sway.estimator import LANDMARKS, SwayEstimator, Viewpoint

_MAX_SIZE_M = 3.0
_MAX_RANGE_M = 70.0
_MAX_SPEED_VARIANCE = 0.1**2
_MATCH_M = 1.5
_MIN_DRIFTING = 3
_SAME_DRIFT = 0.3


def mark_sigma_m(marks: Array) -> Array:
    """A mark's centre depends on the side and the share of it that is seen."""
    return 0.2 + 0.2 * marks[:, 2]


def _lying_still(obstacles: list[Obstacle], own_velocity: Array) -> list[Obstacle]:
    """Under a wrong heading all still things seem to drift abeam together, and then it is they that can mend it."""
    moving = [obstacle for obstacle in obstacles if obstacle.moving]
    still = [obstacle for obstacle in obstacles if not obstacle.moving]
    if len(moving) >= _MIN_DRIFTING:
        velocities = np.array([obstacle.velocity for obstacle in moving]) @ (1, 1j)
        alike = np.abs(velocities[:, None] - velocities) < _SAME_DRIFT
        drifting = alike[alike.sum(axis=1).argmax()]
        # Seen through a turned frame, the ground passes at the vessel's own speed.
        passing = abs(velocities[drifting].mean() - own_velocity @ (1, 1j))
        if drifting.sum() >= max(_MIN_DRIFTING, len(still)) and abs(passing - np.hypot(*own_velocity)) < _SAME_DRIFT:
            return still + list(compress(moving, drifting))
    return still


class Landmarks:
    def __init__(self, vessel: str, estimator: SwayEstimator) -> None:
        self._vessel, self._estimator = vessel, estimator
        self._slots: dict[int, int] = {}
        """By track number."""

    def clear(self) -> None:
        self._slots.clear()

    def nominate(self, result: Obstacles, viewpoint: Viewpoint) -> None:
        """Takes the tracks of an earlier scan, with the viewpoint of that scan."""
        small = [
            obstacle
            for obstacle in result.obstacles
            if obstacle.kind not in ("shore", "usv") and obstacle.length < _MAX_SIZE_M and obstacle.velocity is not None
            if obstacle.x**2 + obstacle.y**2 < _MAX_RANGE_M**2
        ]
        own_velocity = viewpoint.odometry.velocity @ planar_rotation(self._estimator.yaw(viewpoint))
        still = {obstacle.id: obstacle for obstacle in _lying_still(small, own_velocity)}
        self._slots = {number: slot for number, slot in self._slots.items() if number in still}
        free = sorted(set(range(LANDMARKS)) - set(self._slots.values()))
        for number, obstacle in still.items():
            spread = obstacle.velocity_covariance
            settled = spread is not None and spread[0, 0] + spread[1, 1] < 2 * _MAX_SPEED_VARIANCE
            if free and number not in self._slots and settled and self._vessel in obstacle.seen_by:
                self._slots[number] = free.pop()
                seen = self._estimator.locate(viewpoint, np.array([[obstacle.x, obstacle.y]]))
                self._estimator.set_landmark(self._slots[number], seen, 0.6)

    def observe(self, viewpoint: Viewpoint, marks: Array) -> None:
        """Takes the marks of one scan, the vessel's own or a partner's."""
        marks = marks[marks[:, 2] < _MAX_SIZE_M]
        if not self._slots or not len(marks):
            return
        known = self._estimator.landmarks(np.array(list(self._slots.values())))
        seen = self._estimator.locate(viewpoint, marks[:, :2])
        near = np.abs(known.xy.view(complex) - seen.xy.view(complex).T) < _MATCH_M
        rows, columns = np.nonzero(near & (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1))
        if len(rows):
            self._estimator.tie(seen[columns], known[rows], mark_sigma_m(marks[columns]))
