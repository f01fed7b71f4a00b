"""The paper's sway correction (its section 3.5): turn the scan until the partner lies where GNSS has it."""

from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import from_rotation_vector, roll_pitch_yaw, rotation, wrap
from marine_perception.messages import Alignment, Cloud, Ego, Obstacles, PartnerReport, Pose, Segments, Sightings
from marine_perception.placing import Roster, by_compass, place_by_compass
from marine_perception.settings import Settings


class PaperSwayCorrection:
    """One direction fixes two angles, so the least rotation is taken; the roll about it stays the IMU's."""

    def __init__(self, vessel: str, settings: Settings) -> None:
        self._roster = Roster()

    def notice(self, message: PartnerReport | Obstacles) -> None:
        if isinstance(message, PartnerReport):
            self._roster.add(message)

    def process(self, ego: Ego, cloud: Cloud, segments: Segments, sightings: Sightings) -> tuple[Alignment, Cloud]:
        reports = {report.vessel: report for report in self._roster.current(ego)}
        sighting = next((sighting for sighting in sightings.partners if sighting.vessel in reports), None)
        pose, xyz, own = ego.pose, cloud.xyz, by_compass(ego.odometry) if ego.odometry else None
        if pose and own and sighting:
            report = reports[sighting.vessel]
            seen = segments.boxes[np.hypot(*(segments.boxes[:, :2] - (sighting.x, sighting.y)).T).argmin(), :3]
            true = place_by_compass(ego, report)
            # GNSS altitude is too poor to use, but the partner floats: its middle is half way up to its LiDAR.
            turn = _least_rotation(seen, np.array([true.x, true.y, ego.water_z_m + report.lidar_height_m / 2]))
            roll, pitch, yaw_step = roll_pitch_yaw(turn @ rotation(pose.roll, pose.pitch))
            pose = Pose(pose.latitude, pose.longitude, wrap(pose.yaw + yaw_step), roll, pitch)
            xyz = xyz @ (rotation(0, 0, -yaw_step) @ turn).T.astype(np.float32)
            own = replace(own, yaw_offset=own.yaw_offset + yaw_step)
        partners = tuple(place_by_compass(ego, report, own) for report in reports.values())
        unknown = np.zeros((3, 3)), np.zeros((2, 2)), np.zeros(3), np.zeros(2)
        return Alignment(ego.stamp_ns, pose, *unknown, own, partners), Cloud(ego.stamp_ns, xyz, cloud.solid)


def _least_rotation(start: Array, end: Array) -> Array:
    axis = np.cross(start, end)
    sine = np.linalg.norm(axis)
    return from_rotation_vector(axis / max(sine, 1e-9) * np.arctan2(sine, start @ end))
