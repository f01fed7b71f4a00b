"""Builds standard ROS 2 messages with no ROS. A bag and an rclpy publisher both take their bytes as they are."""

import functools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import get_types_from_msg
from rosbags.typesys.store import Typestore

from marine_perception.io import cdr
from marine_perception.outputs.vision_msgs import DECLARATIONS
from marine_perception.readings import Fix, ImuSample, Reading, Scan, StaticTransform

TEXT = "std_msgs/msg/String"
_ABSENT = np.diag([-1.0, 0, 0]).ravel()
"""The covariance of what an IMU does not measure."""


@functools.cache
def typestore() -> Typestore:
    """The sensors' types, and `vision_msgs`."""
    store = cdr.typestore()
    for name, definition in DECLARATIONS.items():
        store.register(get_types_from_msg(definition, f"vision_msgs/msg/{name}"))
    return store


def make(msgtype: str, **fields: Any) -> Any:
    """A message whose other fields are zero or empty."""
    return typestore().types[msgtype](**_blank(msgtype) | fields)


def encode(msgtype: str, **fields: Any) -> bytes:
    return bytes(typestore().serialize_cdr(make(msgtype, **fields), msgtype))


def geometry(name: str, *values: Any) -> Any:
    """A message of `geometry_msgs`, from all its fields in order."""
    return typestore().types[f"geometry_msgs/msg/{name}"](*values)


def transforms(stamp_ns: int, edges: Iterable[StaticTransform]) -> bytes:
    def stamped(it: StaticTransform) -> Any:
        pose = geometry("Vector3", *it.translation_m), geometry("Quaternion", *it.quat_xyzw)
        return geometry("TransformStamped", cdr.header(stamp_ns, it.parent), it.child, geometry("Transform", *pose))

    return encode(cdr.TRANSFORMS, transforms=[stamped(edge) for edge in edges])


def encode_reading(reading: Reading) -> tuple[str, bytes]:
    """The type and bytes of a message that `Converter` turns back into this reading."""
    if isinstance(reading, Scan):
        ring = None if reading.ring is None else reading.ring.astype(np.uint16)
        return cdr.CLOUD, cdr.serialize_scan(replace(reading, ring=ring))
    if isinstance(reading, StaticTransform):
        return cdr.TRANSFORMS, transforms(0, [reading])
    return (cdr.FIX, _fix(reading)) if isinstance(reading, Fix) else (cdr.IMU, _imu(reading))


def _imu(sample: ImuSample) -> bytes:
    fields: dict[str, Any] = {"header": cdr.header(sample.stamp_ns, sample.frame_id)}
    if sample.attitude_sigma is not None:
        fields["orientation_covariance"] = np.diag(np.square(sample.attitude_sigma)).ravel()
    for name, kind, values in (
        ("orientation", "Quaternion", sample.quat_xyzw),
        ("angular_velocity", "Vector3", sample.angular_velocity),
        ("linear_acceleration", "Vector3", sample.acceleration),
    ):
        fields |= {f"{name}_covariance": _ABSENT} if values is None else {name: geometry(kind, *values)}
    return encode(cdr.IMU, **fields)


def _fix(fix: Fix) -> bytes:
    return encode(
        cdr.FIX,
        header=cdr.header(fix.stamp_ns, fix.frame_id),
        status=make("sensor_msgs/msg/NavSatStatus", status=fix.status),
        latitude=fix.latitude,
        longitude=fix.longitude,
        altitude=np.nan,
        position_covariance=np.eye(3).ravel() * (fix.sigma_m or 0.0) ** 2,
        position_covariance_type=int(fix.sigma_m is not None),
    )


@functools.cache
def _blank(msgtype: str) -> dict[str, Any]:
    return {name: _zero(*field) for name, field in typestore().fielddefs[msgtype][1]}


def _zero(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return make(detail)
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (inner, element), length = detail
    if inner == Nodetype.BASE and element[0] != "string":
        return np.zeros(length if node == Nodetype.ARRAY else 0, element[0])
    return []
