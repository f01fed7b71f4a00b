"""The sway_correction stage: the vessel's corrected attitude, and where each partner's view belongs."""

from collections import deque

import numpy as np

from marine_perception.geometry import LocalPlane, planar_rotation, wrap
from marine_perception.messages import (
    Alignment,
    Cloud,
    Ego,
    Obstacles,
    PartnerReport,
    Pose,
    Segments,
    Sightings,
)
from marine_perception.placing import hull_extent, shipborne
from marine_perception.settings import Settings
from marine_perception.sway.chart import Chart
from marine_perception.sway.ship_chart import ShipChart


class SwayCorrection:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._vessel, self._hull_m, self._shipborne = vessel, hull_extent(settings), shipborne(settings)
        self._inbox: deque[PartnerReport] = deque(maxlen=500)
        self._result: Obstacles | None = None
        self._travel = np.zeros(3)
        self._chart: Chart | None = None
        self._last: Ego | None = None

    def notice(self, message: PartnerReport | Obstacles) -> None:
        if isinstance(message, Obstacles):
            self._result = message
        else:
            self._inbox.append(message)

    def process(self, ego: Ego, cloud: Cloud, segments: Segments, sightings: Sightings) -> tuple[Alignment, Cloud]:
        last, self._last = self._last, ego
        reports, self._inbox = self._inbox, deque(maxlen=self._inbox.maxlen)
        before = (
            last.odometry
            if last and last.odometry and ego.odometry and last.odometry.epoch == ego.odometry.epoch
            else None
        )
        if ego.pose is None or ego.odometry is None:
            self._chart = None
            if before and ego.odometry:
                self._travel = self._travel + np.array([0, 0, wrap(ego.odometry.gyro_yaw - before.gyro_yaw)])
            unknown = np.zeros((3, 3)), np.zeros((2, 2))
            return Alignment(ego.stamp_ns, None, *unknown, self._travel, np.zeros(2), None, ()), cloud
        if self._chart is None or before is None:
            start = self._vessel, ego.odometry
            self._chart = ShipChart(*start, self._hull_m) if self._shipborne else Chart(*start)
        motion = self._chart.update(ego, cloud, segments, sightings, reports, self._result)
        self._travel = self._travel + np.append(planar_rotation(self._travel[2]) @ motion[:2], motion[2])
        return self._alignment(ego, ego.pose, self._chart), cloud

    def _alignment(self, ego: Ego, pose: Pose, chart: Chart) -> Alignment:
        """Roll and pitch stand as ingest has filtered them, and with them the points of the level frame."""
        correction, yaw = chart.estimator.correction(chart.own), chart.estimator.yaw(chart.own)
        position = LocalPlane(pose.latitude, pose.longitude).to_geodetic(correction.offset_m)
        yaw_variance, position_covariance = chart.estimator.own_covariance(chart.own)
        attitude_covariance = np.diag([*2 * [chart.own.odometry.tilt_sigma**2], yaw_variance])
        velocity = chart.own.odometry.velocity @ planar_rotation(yaw)
        return Alignment(
            ego.stamp_ns,
            Pose(*position, yaw, pose.roll, pose.pitch),
            attitude_covariance,
            position_covariance,
            self._travel,
            velocity,
            correction,
            chart.placements(ego),
        )
