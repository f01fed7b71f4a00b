"""The bytes of a packet. Each is useful alone: it carries its sender's pose, and then either marks or points."""

import math
import struct
import zlib
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from marine_perception.arrays import Array
from marine_perception.messages import Odometry, PartnerReport, Pose, Sighting

VERSION = 1
MAX_PACKET_BYTES = 1200
MAX_NAME_BYTES = 64
POINT_BYTES = 7

_HEADER = struct.Struct("<BIIqI" + "ddfff" + "Hdd2f6f" + "2f" + "fBBBBH")
_ECHO = struct.Struct("<Iq")
_SIGHTING = struct.Struct("<I3f")
_MARK = np.dtype([("xyz", "<i2", 3), ("solid", "u1")])
"""Also a point. A mark has its size in the place of z."""


@dataclass(frozen=True, eq=False)
class Datagram:
    """A report as it travels. Its times are on the sender's clock, and its sightings name vessels by `tag`."""

    boot: int
    sequence: int
    sent_ns: int
    echoes: dict[int, int]
    """By partner's tag: the least time, on both clocks, from its sending to the sender's receiving."""
    report: PartnerReport


def tag(vessel: str) -> int:
    return zlib.crc32(vessel.encode())


def overhead_bytes(vessel: str) -> int:
    return _HEADER.size + len(vessel.encode())


def encode(datagram: Datagram) -> bytes:
    report, name = datagram.report, datagram.report.vessel.encode()
    pose, odometry = report.pose, report.odometry
    xyz, solid = np.vstack([report.marks[:, :3], report.xyz]), np.append(report.marks[:, 3], report.solid)
    unit_m = max(float(np.abs(xyz).max(initial=0.0)) / 32000, 0.005)
    rows = np.empty(len(xyz), _MARK)
    rows["xyz"], rows["solid"] = np.rint(xyz / unit_m), np.rint(solid * 255)
    age_us = min((datagram.sent_ns - report.time_ns) // 1000, 2**32 - 1)
    header = _HEADER.pack(
        *(VERSION, datagram.boot, datagram.sequence % 2**32, datagram.sent_ns, age_us),
        *(pose.latitude, pose.longitude, pose.yaw, pose.roll, pose.pitch),
        *(odometry.epoch % 2**16, odometry.latitude, odometry.longitude, *odometry.velocity),
        *(odometry.gyro_yaw, odometry.compass_yaw, odometry.compass_sigma, odometry.tilt_sigma),
        *(odometry.position_sigma_m, odometry.slip_m2, report.lidar_height_m, report.hull_radius_m),
        *(unit_m, len(name), len(datagram.echoes), len(report.sightings), len(report.marks), len(report.xyz)),
    )
    echoes = (_ECHO.pack(*echo) for echo in datagram.echoes.items())
    sightings = (_SIGHTING.pack(tag(s.vessel), s.x, s.y, s.probability) for s in report.sightings)
    return b"".join([header, name, *echoes, *sightings, rows.tobytes()])


def decode(payload: bytes, receiver: str) -> Datagram | None:
    """None for anything but a sound packet of this version. Only sightings of the `receiver` are kept."""
    if not _HEADER.size <= len(payload) <= MAX_PACKET_BYTES:
        return None
    version, boot, sequence, sent_ns, age_us, *values = _HEADER.unpack_from(payload)
    pose, (epoch, latitude, longitude, east, north, *errors), (height_m, radius_m, unit_m) = (
        Pose(*values[:5]),
        values[5:16],
        values[16:19],
    )
    name_bytes, echoes, sightings, marks, points = values[19:]
    sizes = [_HEADER.size, name_bytes, echoes * _ECHO.size, sightings * _SIGHTING.size, (marks + points) * POINT_BYTES]
    ends = list(accumulate(sizes))
    sound = sum(map(abs, values)) < 1e9 and max(abs(latitude), abs(pose.latitude)) < 90
    if (
        version != VERSION
        or ends[-1] != len(payload)
        or not sound
        or min(*errors[2:], radius_m, unit_m) < 0
        or unit_m > 1
    ):
        return None
    name, echo_bytes, sighting_bytes, row_bytes = (payload[start:end] for start, end in pairwise(ends))
    seen = tuple(
        Sighting(receiver, *s[1:])
        for s in _SIGHTING.iter_unpack(sighting_bytes)
        if s[0] == tag(receiver) and math.isfinite(sum(s))
    )
    rows = _rows(row_bytes, unit_m)
    # A restarted partner counts its epochs from the start again, so the boot is part of the epoch.
    odometry = Odometry(boot << 16 | epoch, True, latitude, longitude, np.array([east, north]), *errors)
    report = PartnerReport(
        name.decode(errors="replace"),
        sent_ns - age_us * 1000,
        pose,
        odometry,
        height_m,
        radius_m,
        rows[:marks],
        seen,
        np.ascontiguousarray(rows[marks:, :3]),
        rows[marks:, 3].copy(),
    )
    return Datagram(boot, sequence, sent_ns, dict(_ECHO.iter_unpack(echo_bytes)), report)


def _rows(data: bytes, unit_m: float) -> Array:
    packed = np.frombuffer(data, _MARK)
    rows = np.empty((len(packed), 4), np.float32)
    rows[:, :3], rows[:, 3] = packed["xyz"] * np.float32(unit_m), packed["solid"] / np.float32(255)
    return rows
