"""Rotations and the local map plane. Angles are radians; rotations follow REP 103."""

import math
from functools import lru_cache

import numpy as np
from pymap3d import rcurve

from marine_perception.arrays import Array
from marine_perception.messages import Odometry, Pose


def wrap(angle: float) -> float:
    """The same direction in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


def planar_rotation(yaw: float) -> Array:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin], [sin, cos]])


def rotation(roll: float, pitch: float, yaw: float = 0.0) -> Array:
    """`world_from_body`; with no yaw, `level_from_body`."""
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(angle), math.sin(angle)) for angle in (roll, pitch, yaw))
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def roll_pitch_yaw(world_from_body: Array) -> tuple[float, float, float]:
    m = world_from_body
    return (
        math.atan2(m[2, 1], m[2, 2]),
        math.atan2(-m[2, 0], math.hypot(m[2, 1], m[2, 2])),
        math.atan2(m[1, 0], m[0, 0]),
    )


class LocalPlane:
    """Metres east and north of a starting point.

    `follow` moves the point of tangency and keeps its coordinates, so north stays north and a metre stays a metre
    near the vessel however far it sails, and nothing stored in the plane has to move.
    """

    def __init__(self, latitude: float, longitude: float) -> None:
        self._touch(latitude, longitude, np.zeros(2))

    def follow(self, latitude: float, longitude: float) -> Array:
        """The coordinates of the vessel's position, on which the plane is kept centred."""
        xy = self.to_xy(latitude, longitude)
        if math.dist(xy, self._xy) > 200.0:
            self._touch(latitude, longitude, xy)
        return xy

    def to_xy(self, latitude: float, longitude: float) -> Array:
        east_deg = (longitude - self._longitude + 180.0) % 360.0 - 180.0
        return self._xy + self._metres_per_degree * (east_deg, latitude - self._latitude)

    def to_geodetic(self, xy: Array) -> tuple[float, float]:
        """Latitude and longitude."""
        east_deg, north_deg = ((xy - self._xy) / self._metres_per_degree).tolist()
        return self._latitude + north_deg, (self._longitude + east_deg + 180.0) % 360.0 - 180.0

    def place(self, pose: Pose, level_xy: Array) -> Array:
        """The coordinates of (..., 2) points given in the level frame of a vessel at `pose`."""
        return level_xy @ planar_rotation(pose.yaw).T + self.to_xy(pose.latitude, pose.longitude)

    def view(self, pose: Pose, xy: Array) -> Array:
        """The inverse of `place`."""
        return (xy - self.to_xy(pose.latitude, pose.longitude)) @ planar_rotation(pose.yaw)

    def _touch(self, latitude: float, longitude: float, xy: Array) -> None:
        self._latitude, self._longitude, self._xy = latitude, longitude, xy
        self._metres_per_degree = _metres_per_degree(round(latitude, 4))


@lru_cache(64)
def _metres_per_degree(latitude: float) -> Array:
    return np.radians([rcurve.parallel(latitude), rcurve.meridian(latitude)])


def from_quaternion(quat_xyzw: Array) -> Array | None:
    """The rotation matrix; None for what is not nearly a unit quaternion. Far quicker than scipy's for just one."""
    x, y, z, w = np.asarray(quat_xyzw).tolist()
    norm = x * x + y * y + z * z + w * w
    if not 0.8 < norm < 1.2:
        return None
    s = 2 / norm
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )


def from_rotation_vector(vector: Array) -> Array:
    angle = math.hypot(*vector)
    scale = math.sin(angle / 2) / angle if angle else 0.5
    turn = from_quaternion(np.array([*(vector * scale), math.cos(angle / 2)]))
    assert turn is not None
    return turn


def perpendicular(xy: Array) -> Array:
    """(..., 2) vectors turned a quarter anticlockwise: how each moves, per radian, under a small rotation."""
    return xy[..., ::-1] * (-1.0, 1.0)


def offset_m(origin: Pose | Odometry, target: Pose | Odometry) -> Array:
    """East and north from one nearby position to another."""
    return LocalPlane(origin.latitude, origin.longitude).to_xy(target.latitude, target.longitude)
