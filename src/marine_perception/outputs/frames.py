"""A vessel's pose and transforms.

Frames follow REP 105: earth -> VESSEL/map -> VESSEL/level. Each vessel's map starts where it first had a pose, and the
earth joins them, so a viewer can show all vessels in any one map.
"""

import math
from typing import Any

import numpy as np
from pymap3d import geodetic2ecef
from scipy.spatial.transform import Rotation

from marine_perception.arrays import Array
from marine_perception.geometry import LocalPlane
from marine_perception.io import cdr, wire
from marine_perception.messages import Pose
from marine_perception.readings import StaticTransform

POSE = "geometry_msgs/msg/PoseStamped"


def level_frame(vessel: str) -> str:
    return f"{vessel}/level"


class MapFrame:
    """East, north and up from `origin`."""

    def __init__(self, vessel: str, origin: Pose) -> None:
        self._name, self._level = f"{vessel}/map", level_frame(vessel)
        self._origin, self._plane = origin, LocalPlane(origin.latitude, origin.longitude)

    def on_earth(self, stamp_ns: int) -> bytes:
        """For `/tf_static`."""
        latitude, longitude = self._origin.latitude, self._origin.longitude
        turn = _quaternion(math.radians(90 - latitude), 0.0, math.radians(90 + longitude))
        centre = np.array(geodetic2ecef(latitude, longitude, 0.0))
        return wire.transforms(stamp_ns, [StaticTransform("earth", self._name, centre, turn)])

    def transform(self, stamp_ns: int, pose: Pose) -> bytes:
        """For `/tf`."""
        edge = StaticTransform(self._name, self._level, self._position(pose), _quaternion(0, 0, pose.yaw))
        return wire.transforms(stamp_ns, [edge])

    def pose(self, stamp_ns: int, pose: Pose) -> bytes:
        turn = wire.geometry("Quaternion", *_quaternion(pose.roll, pose.pitch, pose.yaw))
        placed = wire.geometry("Pose", wire.geometry("Point", *self._position(pose)), turn)
        return wire.encode(POSE, header=cdr.header(stamp_ns, self._name), pose=placed)

    def _position(self, pose: Pose) -> Array:
        return np.append(self._plane.to_xy(pose.latitude, pose.longitude), 0.0)


def level_pose(x: float, y: float, z: float, yaw: float = 0.0) -> Any:
    turn = wire.geometry("Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    return wire.geometry("Pose", wire.geometry("Point", x, y, z), turn)


def _quaternion(roll: float, pitch: float, yaw: float) -> Array:
    return Rotation.from_euler("xyz", [roll, pitch, yaw]).as_quat()
