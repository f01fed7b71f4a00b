"""Between message dataclasses and ROS messages. Each class's plan is made once, from its annotations.

rclpy aborts the process on a NumPy scalar, and copies any sequence but an `array.array` element by element.
"""

import array
import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import PointCloud2, PointField

from marine_perception.arrays import Array, Layout
from marine_perception.errors import SetupError
from marine_perception.messages import Cloud
from marine_perception.ros import interfaces
from marine_perception.ros.schema import SCALARS, STAMP, Field, fields_of

_POINT_TYPES = ["", "int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"]
"""By PointField's datatype code."""


@functools.cache
def ros_type(cls: type) -> Any:
    if cls is Cloud:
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
    if isinstance(message, Cloud):
        columns = {field.name: getattr(message, field.name) for field in _point_fields()}
        cast = {
            f.name: np.asarray(columns[f.name], f.kind.dtype) for f in _point_fields() if columns[f.name] is not None
        }
        return point_cloud(message.stamp_ns, frame_id, cast)
    cls: type = type(message)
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
    if cls is Cloud:
        return _cloud_from(message)
    values: dict[str, Any] = {}
    for field, _, decode in _plan(cls):
        if field.name == STAMP:
            values[STAMP] = stamp_of(message)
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


def set_header(message: Any, stamp_ns: int, frame_id: str) -> None:
    seconds, nanoseconds = divmod(int(stamp_ns), 1_000_000_000)
    message.header.stamp = Time(sec=seconds, nanosec=nanoseconds)
    message.header.frame_id = frame_id


def stamp_of(message: Any) -> int:
    return message.header.stamp.sec * 1_000_000_000 + message.header.stamp.nanosec


def point_cloud(stamp_ns: int, frame_id: str, columns: dict[str, Array]) -> PointCloud2:
    """A packed cloud. The column `xyz` becomes the fields x, y and z; each other one keeps its name."""
    split = dict(zip("xyz", columns["xyz"].T, strict=True)) | {n: c for n, c in columns.items() if n != "xyz"}
    split = {name: column.view(np.uint8) if column.dtype == bool else column for name, column in split.items()}
    points = np.empty(len(split["x"]), [(name, column.dtype, column.shape[1:]) for name, column in split.items()])
    cloud = PointCloud2(height=1, width=len(points), point_step=points.itemsize, row_step=points.nbytes, is_dense=True)
    offset = 0
    for name, column in split.items():
        points[name] = column
        size, datatype = points.dtype[name].itemsize, _POINT_TYPES.index(column.dtype.name)
        cloud.fields.append(PointField(name=name, offset=offset, datatype=datatype, count=size // column.itemsize))
        offset += size
    cloud.data = array.array("B", points.tobytes())
    set_header(cloud, stamp_ns, frame_id)
    return cloud


@functools.cache
def _point_fields() -> list[Field]:
    fields = [field for field in fields_of(Cloud) if field.name != STAMP]
    if not all(isinstance(field.kind, Layout) and field.kind.shape[0] == -1 for field in fields):
        raise TypeError("a PointCloud2 holds only a stamp and arrays with a row for each point")
    return fields


def _cloud_from(message: PointCloud2) -> Cloud:
    """Reads only what `point_cloud` wrote; sensors' clouds go through `ingest.clouds`."""
    points = np.frombuffer(message.data, [(f.name, _POINT_TYPES[f.datatype], (f.count,)) for f in message.fields])
    columns: dict[str, Any] = {"xyz": np.hstack([points[axis] for axis in "xyz"])}
    present = {field.name for field in message.fields}
    for field in _point_fields():
        if field.name in present:
            shape = (len(points), *field.kind.shape[1:])
            columns[field.name] = points[field.name].astype(field.kind.dtype).reshape(shape)
        else:
            columns.setdefault(field.name, None)
    return Cloud(stamp_ns=stamp_of(message), **columns)
