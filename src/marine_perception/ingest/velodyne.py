"""Turns Velodyne data packets into a Scan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import velodyne_decoder as vd

from marine_perception.errors import InputError, SettingsError
from marine_perception.ingest.clouds import check_point_count, faulty_scan, scan_from_fields, stamp_ns
from marine_perception.readings import Scan

Packet = tuple[int, bytes]
"""When the host received it, in nanoseconds, and its payload."""

PACKET_BYTES = 1206
_POINTS_PER_PACKET = 384
_MODE, _PRODUCT, _DUAL_RETURN = 1204, 1205, 0x39
MODELS = {
    "HDL32E": 0x21,
    "VLP16": 0x22,
    "PuckLite": 0x22,
    "VLP32B": 0x23,
    "VLP32A": 0x23,
    "PuckHiRes": 0x24,
    "VLP32C": 0x28,
    "VLS128": 0xA1,
    "AlphaPrime": 0xA1,
}
"""With the product byte that each sends."""
_INTERVAL_US = {"VLP16": 1327.1, "PuckHiRes": 1327.1, "HDL32E": 553.0, "VLP32B": 553.0, "VLP32C": 663.6}
"""Between single-return packets."""


def is_data_packet(payload: bytes) -> bool:
    return len(payload) == PACKET_BYTES and payload[0] == 0xFF and payload[1] in b"\xee\xdd\xcc\xbb"


def identify(payloads: Sequence[bytes]) -> str:
    """The model that sent these packets. Early VLP-16s call themselves HDL-32E, so timing outranks the label."""
    label = next((model for model, product in MODELS.items() if product == payloads[0][_PRODUCT]), None)
    clock_us = [int.from_bytes(payload[1200:1204], "little") for payload in payloads]
    interval_us = np.median(np.diff(clock_us)) if len(payloads) > 1 else 0.0
    interval_us *= 2 if payloads[0][_MODE] == _DUAL_RETURN else 1
    fitting = [model for model, expected in _INTERVAL_US.items() if abs(interval_us - expected) < 5]
    model = fitting[0] if fitting and label in (None, "HDL32E") else label
    if model is None:
        raise InputError(
            f"the packets do not tell the Velodyne's model; set lidar.velodyne_model to one of {', '.join(MODELS)}"
        )
    return model


class VelodyneDecoder:
    """Decodes one sensor's packets. With no `model`, they tell it."""

    def __init__(self, model: str = "") -> None:
        spellings = {name.lower(): name for name in MODELS}
        spelt = "".join(filter(str.isalnum, model.lower()))
        if model and spelt not in spellings:
            raise SettingsError(f"lidar.velodyne_model is {model!r}; it must be one of {', '.join(MODELS)}")
        self._model = spellings.get(spelt)

    def decode_message(self, message: Any, received_ns: int | None = None) -> Scan:
        """A VelodyneScan from rosbags or rclpy."""
        packets = [(stamp_ns(packet.stamp), bytes(packet.data)) for packet in message.packets]
        return self.decode(packets, stamp_ns(message.header.stamp), message.header.frame_id, received_ns)

    def decode(
        self, packets: Sequence[Packet], stamp_ns: int, frame_id: str = "velodyne", received_ns: int | None = None
    ) -> Scan:
        """One sweep. In dual-return mode both returns are kept where they differ."""
        usable = [packet for packet in packets if is_data_packet(packet[1])]
        try:
            points = self._points(usable)
        except (InputError, RuntimeError, ValueError) as error:
            return faulty_scan(stamp_ns, f"undecodable Velodyne packets: {error}", frame_id, received_ns)
        fields = {name: points[:, vd.PointField[name]] for name in ("x", "y", "z", "intensity", "time", "ring")}
        if usable[0][0]:
            fields["time"] = fields["time"] + np.float32((usable[0][0] - stamp_ns) / 1e9)
        return scan_from_fields(fields, stamp_ns, frame_id, received_ns)

    def _points(self, packets: Sequence[Packet]) -> Any:
        """Rows as in `vd.PointField`, with times from the first packet."""
        if not packets:
            raise InputError("the sweep holds no data packet")
        check_point_count(len(packets) * _POINTS_PER_PACKET)
        model = self._model or identify([payload for _, payload in packets])
        # Not kept between sweeps: the library prints a leak report if a ROS node still holds one at exit.
        decoder = vd.ScanDecoder(vd.Config(model=vd.Model[model], max_range=1000, timestamp_first_packet=True))
        # The library refuses a packet whose product byte is not the model's.
        sweep = [vd.VelodynePacket(time_ns / 1e9, [*payload[:_PRODUCT], MODELS[model]]) for time_ns, payload in packets]
        return decoder.decode(vd.PacketVector(sweep))[1]
