"""A vessel's results in standard messages: its pose, and for RViz boxes and transforms.

Frames follow REP 105: earth -> VESSEL/map -> VESSEL/level. Each vessel's map starts where it first had a pose, and the
earth joins them, so RViz can show all vessels in any one map.
"""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, Quaternion, TransformStamped
from pymap3d import geodetic2ecef
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from marine_perception.geometry import LocalPlane
from marine_perception.io.cdr import TRANSFORMS
from marine_perception.messages import Obstacle, Obstacles, Pose
from marine_perception.ros.convert import named_type, set_header
from marine_perception.ros.session import LATCHED, RELIABLE

_KIND_COLOURS = {"usv": (0.3, 0.9, 0.4), "shore": (0.7, 0.7, 0.7)}
_STATUS_COLOURS = {"ok": (1.0, 1.0, 1.0), "degraded": (1.0, 0.8, 0.2)}
_ALARM = (1.0, 0.3, 0.3)
_MARKER_LIFE_S = 2


def level_frame(vessel: str) -> str:
    return f"{vessel}/level"


class Display:
    """Builds each message only when someone listens."""

    def __init__(self, node: Node, vessel: str) -> None:
        self._map, self._level = f"{vessel}/map", level_frame(vessel)
        self._pose = node.create_publisher(PoseStamped, "pose", RELIABLE)
        self._markers = node.create_publisher(MarkerArray, "markers", RELIABLE)
        self._moving = node.create_publisher(named_type(TRANSFORMS), "/tf", RELIABLE)
        self._static = node.create_publisher(named_type(TRANSFORMS), "/tf_static", LATCHED)
        self._plane: LocalPlane | None = None

    def show(self, result: Obstacles) -> None:
        if result.pose is not None:
            self._show_pose(result.stamp_ns, result.pose)
        if self._markers.get_subscription_count():
            self._markers.publish(markers(result))

    def _show_pose(self, stamp_ns: int, pose: Pose) -> None:
        if self._plane is None:
            self._plane = LocalPlane(pose.latitude, pose.longitude)
            self._static.publish(earth_from_map(stamp_ns, self._map, pose))
        position = (*self._plane.to_xy(pose.latitude, pose.longitude), 0.0)
        if self._pose.get_subscription_count():
            message = PoseStamped()
            set_header(message, stamp_ns, self._map)
            message.pose.position = _point(*position)
            message.pose.orientation = _quaternion(pose.roll, pose.pitch, pose.yaw)
            self._pose.publish(message)
        if self._moving.get_subscription_count():
            self._moving.publish(_transform(stamp_ns, self._map, self._level, position, _quaternion(0, 0, pose.yaw)))


def earth_from_map(stamp_ns: int, map_frame: str, origin: Pose) -> Any:
    """East, north and up on the ellipsoid, in earth-centred coordinates."""
    turn = _quaternion(math.radians(90 - origin.latitude), 0.0, math.radians(90 + origin.longitude))
    return _transform(stamp_ns, "earth", map_frame, geodetic2ecef(origin.latitude, origin.longitude, 0.0), turn)


def markers(result: Obstacles) -> MarkerArray:
    """The vessel's name and status above it, and a box or an outline for each obstacle."""
    label = _marker(Marker.TEXT_VIEW_FACING, _STATUS_COLOURS.get(result.status, _ALARM), 1.0)
    label.text = "\n".join([f"{result.vessel}: {result.status}", *result.reasons])
    label.pose.position.z, label.scale.z = 3.0, 1.5
    shown = [Marker(action=Marker.DELETEALL), label, *map(_shape, result.obstacles)]
    for number, marker in enumerate(shown):
        marker.id = number
        set_header(marker, result.stamp_ns, level_frame(result.vessel))
    return MarkerArray(markers=shown)


def _shape(obstacle: Obstacle) -> Marker:
    outlined = obstacle.outline is not None and len(obstacle.outline) > 1
    marker = _marker(Marker.LINE_STRIP if outlined else Marker.CUBE, _KIND_COLOURS.get(obstacle.kind, _ALARM), 0.5)
    if obstacle.outline is not None and outlined:
        marker.points, marker.scale.x = [_point(x, y, 0.0) for x, y in obstacle.outline], 0.3
    else:
        marker.pose.position = _point(obstacle.x, obstacle.y, obstacle.z)
        marker.pose.orientation = _quaternion(0, 0, obstacle.yaw)
        sizes = np.maximum([obstacle.length, obstacle.width, obstacle.height], 0.3)
        marker.scale.x, marker.scale.y, marker.scale.z = sizes.tolist()
    return marker


def _marker(kind: int, colour: tuple[float, float, float], alpha: float) -> Marker:
    marker = Marker(type=kind, color=ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=alpha))
    marker.lifetime.sec = _MARKER_LIFE_S
    return marker


def _point(x: float, y: float, z: float) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def _quaternion(roll: float, pitch: float, yaw: float) -> Quaternion:
    x, y, z, w = Rotation.from_euler("xyz", [roll, pitch, yaw]).as_quat().tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def _transform(stamp_ns: int, parent: str, child: str, position: Any, turn: Quaternion) -> Any:
    stamped = TransformStamped(child_frame_id=child)
    set_header(stamped, stamp_ns, parent)
    shift = stamped.transform.translation
    shift.x, shift.y, shift.z = map(float, position)
    stamped.transform.rotation = turn
    return named_type(TRANSFORMS)(transforms=[stamped])
