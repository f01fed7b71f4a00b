"""Between message dataclasses and ROS messages. Each class's plan is made once, from its annotations.

rclpy aborts the process on a NumPy scalar, and copies any sequence but an `array.array` element by element.
"""

import array
import functools
import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from marine_perception.arrays import Array, Layout
from marine_perception.errors import SetupError
from marine_perception.ingest.clouds import DATATYPES, stamp_ns
from marine_perception.ros import interfaces
from marine_perception.ros.schema import SCALARS, STAMP, Field, fields_of, is_cloud

_CODES = {np.dtype(kind): code for code, kind in DATATYPES.items()}


@functools.cache
def ros_type(cls: type) -> Any:
    if is_cloud(cls):
        return PointCloud2
    interfaces.load()
    built = getattr(importlib.import_module(f"{interfaces.PACKAGE}.msg"), cls.__name__, None)
    names = {"header" if field.name == STAMP else field.name for field in fields_of(cls)}
    if built is None or not names <= built.get_fields_and_field_types().keys():
        raise SetupError(
            f"the built message {cls.__name__} is out of date; run `make messages`, and `colcon build` again"
        )
    return built


def to_ros(message: Any, frame_id: str = "") -> Any:
    cls: type = type(message)
    if is_cloud(cls):
        return _point_cloud(message, frame_id)
    result = ros_type(cls)()
    for field, encode, _ in _plan(cls):
        value = getattr(message, field.name)
        if field.name == STAMP:
            set_header(result, value, frame_id)
        elif value is not None or not field.optional:
            setattr(
                result, field.name, [encode(v, frame_id) for v in value] if field.repeated else encode(value, frame_id)
            )
            if field.optional:
                setattr(result, f"has_{field.name}", True)
    return result


def from_ros(cls: type, message: Any) -> Any:
    if is_cloud(cls):
        return _cloud_from(cls, message)
    values: dict[str, Any] = {}
    for field, _, decode in _plan(cls):
        if field.name == STAMP:
            values[STAMP] = stamp_ns(message.header.stamp)
        elif field.optional and not getattr(message, f"has_{field.name}"):
            values[field.name] = None
        else:
            value = getattr(message, field.name)
            values[field.name] = tuple(map(decode, value)) if field.repeated else decode(value)
    return cls(**values)


@functools.cache
def _plan(cls: type) -> list[tuple[Field, Callable[[Any, str], Any], Callable[[Any], Any]]]:
    return [(field, *_codec(field.kind)) for field in fields_of(cls)]


def _codec(kind: Any) -> tuple[Callable[[Any, str], Any], Callable[[Any], Any]]:
    """How one value is encoded, given the frame id, and how it is decoded."""
    if isinstance(kind, Layout):
        return lambda value, _: _sequence(value, kind), lambda value: np.asarray(value, kind.dtype).reshape(kind.shape)
    if kind is bytes:
        return lambda value, _: array.array("B", value), bytes
    if kind in SCALARS:
        return lambda value, _: kind(value), kind
    return to_ros, functools.partial(from_ros, kind)


def _sequence(value: Array, layout: Layout) -> Any:
    flat = np.asarray(value, layout.dtype).reshape(layout.shape).ravel()
    if flat.dtype == bool:
        return flat.tolist()
    if -1 not in layout.shape:
        return flat
    return array.array({"l": "q", "L": "Q"}.get(flat.dtype.char, flat.dtype.char), flat.tobytes())


def set_header(message: Any, time_ns: int, frame_id: str) -> None:
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = divmod(int(time_ns), 1_000_000_000)
    message.header.frame_id = frame_id


@functools.cache
def _point_fields(cls: type) -> list[Field]:
    fields = [field for field in fields_of(cls) if field.name != STAMP]
    if not all(isinstance(field.kind, Layout) and field.kind.shape[0] == -1 for field in fields):
        raise TypeError(f"{cls.__name__}: a PointCloud2 holds only a stamp and arrays with a row for each point")
    return fields


def _point_cloud(cloud: Any, frame_id: str) -> PointCloud2:
    """`xyz` becomes the fields x, y and z; each other array keeps its name, and one that is None is left out."""
    columns: dict[str, Array] = {}
    for field in _point_fields(cloud.__class__):
        if (values := getattr(cloud, field.name)) is not None:
            values = np.asarray(values, np.uint8 if field.kind.dtype is np.bool_ else field.kind.dtype)
            columns |= dict(zip("xyz", values.T, strict=True)) if field.name == "xyz" else {field.name: values}
    points = np.empty(len(cloud.xyz), [(name, values.dtype, values.shape[1:]) for name, values in columns.items()])
    for name, values in columns.items():
        points[name] = values
    message = PointCloud2(height=1, width=len(points), point_step=points.itemsize, row_step=points.nbytes)
    message.fields, message.data = _described(points.dtype), array.array("B", points.tobytes())
    set_header(message, cloud.stamp_ns, frame_id)
    return message


@functools.cache
def _described(point: Any) -> list[PointField]:
    return [
        PointField(name=name, offset=offset, datatype=_CODES[kind.base], count=math.prod(kind.shape))
        for name, (kind, offset) in point.fields.items()
    ]


def _cloud_from(cls: type, message: PointCloud2) -> Any:
    """Reads only what `_point_cloud` wrote; sensors' clouds go through `ingest.clouds`."""
    points = np.frombuffer(message.data, [(f.name, DATATYPES[f.datatype], (f.count,)) for f in message.fields])
    columns: dict[str, Any] = {"xyz": np.hstack([points[axis] for axis in "xyz"])}
    for field in _point_fields(cls):
        if field.name in (points.dtype.names or ()):
            columns[field.name] = points[field.name].astype(field.kind.dtype).reshape(field.kind.shape)
        columns.setdefault(field.name, None)
    return cls(stamp_ns=stamp_ns(message.header.stamp), **columns)


def named_type(msgtype: str) -> Any:
    """The rclpy class of a name such as `sensor_msgs/msg/Imu`."""
    interfaces.load()
    package, _, name = msgtype.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)
