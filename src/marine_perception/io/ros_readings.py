"""ROS messages to readings, for bags and live topics alike. It only decodes: the ingest stage judges."""

import math
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.ingest.clouds import decode_cloud, stamp_ns
from marine_perception.ingest.velodyne import VelodyneDecoder
from marine_perception.readings import Fix, ImuSample, Reading, StaticTransform

_ABSENT = -1
"""As the first element of an Imu covariance: that quantity is not measured."""


class Converter:
    """Converts one vessel's messages, whether rosbags or rclpy made them."""

    def __init__(self, velodyne_model: str = "") -> None:
        self._velodyne = VelodyneDecoder(velodyne_model)

    def convert(self, message: Any, received_ns: int | None = None) -> list[Reading]:
        """Takes a PointCloud2, VelodyneScan, Imu, NavSatFix or TFMessage."""
        if hasattr(message, "orientation"):
            return [imu_sample(message)]
        if hasattr(message, "latitude"):
            return [fix(message)]
        if hasattr(message, "transforms"):
            return list(static_transforms(message))
        if hasattr(message, "packets"):
            return [self._velodyne.decode_message(message, received_ns)]
        return [decode_cloud(message, received_ns)]


def imu_sample(message: Any) -> ImuSample:
    covariance = message.orientation_covariance
    quat = None if covariance[0] == _ABSENT else _unit_quaternion(message.orientation)
    variances = [float(covariance[index]) for index in (0, 4, 8)]
    claimed = quat is not None and all(0 < variance < math.inf for variance in variances)
    return ImuSample(
        stamp_ns(message.header.stamp),
        quat,
        None if message.angular_velocity_covariance[0] == _ABSENT else _vector(message.angular_velocity),
        None if message.linear_acceleration_covariance[0] == _ABSENT else _vector(message.linear_acceleration),
        np.sqrt(variances) if claimed else None,
        message.header.frame_id,
    )


def fix(message: Any) -> Fix:
    """A position that is not finite has the status "no fix"."""
    latitude, longitude = float(message.latitude), float(message.longitude)
    east, north = float(message.position_covariance[0]), float(message.position_covariance[4])
    claimed = message.position_covariance_type != 0 and 0 < east < math.inf and 0 < north < math.inf
    return Fix(
        stamp_ns(message.header.stamp),
        latitude,
        longitude,
        math.sqrt((east + north) / 2) if claimed else None,
        int(message.status.status) if math.isfinite(latitude + longitude) else -1,
        message.header.frame_id,
    )


def static_transforms(message: Any) -> list[StaticTransform]:
    """Leaves out what is not a rigid transform, so that the mounting counts as unknown."""
    transforms = []
    for stamped in message.transforms:
        translation, quat = _vector(stamped.transform.translation), _unit_quaternion(stamped.transform.rotation)
        if translation is not None and quat is not None:
            transforms.append(StaticTransform(stamped.header.frame_id, stamped.child_frame_id, translation, quat))
    return transforms


def _vector(vector: Any) -> Array | None:
    return np.array([vector.x, vector.y, vector.z], float) if math.isfinite(vector.x + vector.y + vector.z) else None


def _unit_quaternion(quat: Any) -> Array | None:
    norm = math.hypot(quat.x, quat.y, quat.z, quat.w)
    return np.array([quat.x, quat.y, quat.z, quat.w]) / norm if 0.9 < norm < 1.1 else None
