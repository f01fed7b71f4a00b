"""Each kind of entry in a record, as a topic and a ROS 2 message.

Sensors keep their standard types. All else is JSON in a `std_msgs/String`, which any tool can show, and which stays
readable when our own messages gain a field.
"""

import dataclasses
import functools
import json
import typing
from collections.abc import Sequence
from typing import Any

import numpy as np

from marine_perception.arrays import Layout
from marine_perception.ingest.clouds import faulty_scan
from marine_perception.io import cdr, wire
from marine_perception.io.result_lines import line_text, result_line
from marine_perception.io.ros_readings import Converter
from marine_perception.io.sources import STATIC
from marine_perception.messages import Obstacles, PartnerReport
from marine_perception.readings import Reading, Scan

Entry = Reading | PartnerReport | Obstacles

SENSOR_TOPICS = {cdr.CLOUD: "velodyne_points", cdr.IMU: "imu/data", cdr.FIX: "gnss/fix", cdr.TRANSFORMS: STATIC}
FAULTS, HEARD, RESULTS = "lidar_faults", "heard", "results"
_SENSOR_TYPES = {topic: msgtype for msgtype, topic in SENSOR_TOPICS.items()}


def encode(entry: Entry) -> tuple[str, str, bytes]:
    """Its topic within the vessel's namespace, its type and its bytes."""
    if isinstance(entry, Obstacles):
        return _text(RESULTS, line_text(result_line(entry)))
    if isinstance(entry, PartnerReport):
        return _text(HEARD, json.dumps(entry, default=_plain, separators=(",", ":")))
    if isinstance(entry, Scan) and entry.fault:
        return _text(FAULTS, json.dumps({"stamp_ns": entry.stamp_ns, "fault": entry.fault, "frame_id": entry.frame_id}))
    msgtype, data = wire.encode_reading(entry)
    return SENSOR_TOPICS[msgtype], msgtype, data


def decode(topic: str, data: bytes, time_ns: int) -> Sequence[Reading | PartnerReport]:
    """The inverse, for any topic but RESULTS."""
    message: Any = cdr.typestore().deserialize_cdr(data, _SENSOR_TYPES.get(topic, wire.TEXT))
    if topic == HEARD:
        return [_typed(PartnerReport, json.loads(message.data))]
    if topic == FAULTS:
        return [faulty_scan(**json.loads(message.data), received_ns=time_ns)]
    return Converter().convert(message, time_ns)


def _text(topic: str, text: str) -> tuple[str, str, bytes]:
    return topic, wire.TEXT, wire.encode(wire.TEXT, data=text)


def _plain(value: Any) -> Any:
    return vars(value) if dataclasses.is_dataclass(value) else value.tolist()


def _typed(hint: Any, value: Any) -> Any:
    """What `_plain` made of a message, back in the types of its annotations."""
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if value is None:
        return None
    if origin is typing.Annotated and isinstance(layout := inner[1], Layout):
        return np.array(value, layout.dtype).reshape(layout.shape)
    if origin is tuple:
        return tuple(_typed(inner[0], each) for each in value)
    if origin is not None:  # X | None
        return _typed(inner[0], value)
    if isinstance(value, dict):
        return hint(**{name: _typed(kind, value[name]) for name, kind in _hints(hint).items() if name in value})
    return value


@functools.cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls, include_extras=True)
