"""The body of a packet. Each is useful alone: it has its sender's health and pose, and a share of what it saw.

    status, counts | reasons | echoes | pose and odometry, counts | sightings | marks | tracks | points

A vessel that has no position stops after the echoes. The points are a block of `points.pack`, to the end.
"""

import math
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from marine_perception.arrays import Array
from marine_perception.link import points
from marine_perception.link.envelope import MAX_TIME_NS, Envelope, RefusedError, require, text
from marine_perception.messages import Obstacle, Odometry, PartnerReport, Pose, Sighting

STATUSES = ("ok", "degraded", "blind")
KINDS = (
    *("unknown", "usv", "boat", "sphere_buoy", "cylinder_buoy"),
    *("cargo_ship", "engineering_ship", "tour_boat", "speedboat"),
)
"""Any other class travels as unknown."""
MAX_REASON_BYTES = 160
NO_MARKS = np.zeros((0, 4), np.float32)
NO_POINTS = np.zeros((0, 3), np.float32), np.zeros(0, np.float32)

_HEALTH = struct.Struct("<3B")
_ECHO = struct.Struct("<IQq")
_ODOMETRY = struct.Struct("<H2d2e2f3ef")
_POSE = struct.Struct("<3f2e")
"""Its position is in degrees from the odometry's."""
_HULL = struct.Struct("<6e")
_SCAN = struct.Struct("<if3B")
_SIGHTING = struct.Struct("<I3f")
_MARK = np.dtype([("xy_size", "<i2", 3), ("solid", "u1")])
_TRACK = struct.Struct("<i2B?2f7e")
MARK_BYTES, TRACK_BYTES = _MARK.itemsize, _TRACK.size

_UNMEASURED = -(2**63)
_MAX_HALF = 65504.0
_MAX_REACH_M = 40_000.0


class Echo(NamedTuple):
    """The newest packet that the sender has had from one partner."""

    boot: int
    sequence: int
    inbound_ns: int | None
    """The least time, on both clocks, from that partner's sending to the sender's receiving."""


@dataclass(frozen=True, eq=False)
class Body:
    status: str
    reasons: str = ""
    echoes: tuple[Echo, ...] = ()
    report: PartnerReport | None = None
    """With its time on the sender's clock."""


def encode(body: Body, sent_ns: int) -> bytes:
    """All but the points, which are appended."""
    printable = "".join(filter(str.isprintable, body.reasons))
    reasons = printable.encode()[:MAX_REASON_BYTES].decode(errors="ignore").encode()
    echoes = (_ECHO.pack(*echo[:2], _UNMEASURED if echo[2] is None else echo[2]) for echo in body.echoes)
    health = _HEALTH.pack(STATUSES.index(body.status), len(reasons), len(body.echoes))
    return b"".join([health, reasons, *echoes, *(_report_bytes(body.report, sent_ns) if body.report else ())])


def decode(envelope: Envelope, receiver: str) -> Body:
    """Refuses anything but a sound body. Only sightings of the `receiver` are kept."""
    reader = _Reader(envelope.body)
    status, reason_bytes, count = reader.one(_HEALTH)
    require(status < len(STATUSES) and reason_bytes <= MAX_REASON_BYTES)
    reasons = text(reader.take(reason_bytes))
    echoes = tuple(
        Echo(boot, number, None if ns == _UNMEASURED else ns) for boot, number, ns in reader.rows(_ECHO, count)
    )
    require(all(abs(echo.inbound_ns or 0) < MAX_TIME_NS for echo in echoes))
    report = _report(reader, envelope, STATUSES[status], receiver) if reader.left else None
    return Body(STATUSES[status], reasons, echoes, report)


class _Reader:
    """Takes a body apart from the front. No number that it gives is infinite or NaN."""

    def __init__(self, data: bytes) -> None:
        self.left = data

    def take(self, size: int) -> bytes:
        require(size <= len(self.left))
        taken, self.left = self.left[:size], self.left[size:]
        return taken

    def rows(self, layout: struct.Struct, count: int) -> list[tuple[Any, ...]]:
        rows = list(layout.iter_unpack(self.take(layout.size * count)))
        require(math.isfinite(sum(map(sum, rows))))
        return rows

    def one(self, layout: struct.Struct) -> tuple[Any, ...]:
        return self.rows(layout, 1)[0]


def _report_bytes(report: PartnerReport, sent_ns: int) -> list[bytes]:
    pose, odometry = report.pose, report.odometry
    shift = pose.latitude - odometry.latitude, math.remainder(pose.longitude - odometry.longitude, 360)
    unit_m = max(float(np.abs(report.marks[:, :3]).max(initial=0.0)) / 32000, 0.005)
    marks = np.empty(len(report.marks), _MARK)
    marks["xy_size"], marks["solid"] = np.rint(report.marks[:, :3] / unit_m), np.rint(report.marks[:, 3] * 255)
    age_us = min(max((sent_ns - report.time_ns) // 1000, -(2**31)), 2**31 - 1)
    return [
        _odometry_bytes(odometry),
        _POSE.pack(*shift, pose.yaw, pose.roll, pose.pitch),
        _HULL.pack(*_halves([report.lidar_height_m, report.hull_radius_m, *report.hull_m])),
        _SCAN.pack(age_us, unit_m, len(report.sightings), len(marks), len(report.tracks)),
        *(_SIGHTING.pack(_number(each.vessel), each.x, each.y, each.probability) for each in report.sightings),
        marks.tobytes(),
        *map(_track_bytes, report.tracks),
    ]


def _report(reader: _Reader, envelope: Envelope, status: str, receiver: str) -> PartnerReport:
    odometry = _odometry(reader.one(_ODOMETRY), envelope.boot)
    pose = _pose(reader.one(_POSE), odometry)
    height_m, radius_m, *hull_m = reader.one(_HULL)
    age_us, unit_m, sighting_count, mark_count, track_count = reader.one(_SCAN)
    require(radius_m >= 0 and hull_m[0] <= hull_m[1] and hull_m[2] <= hull_m[3] and 0 < unit_m <= 1)
    seen = [
        Sighting(receiver, *row[1:]) for row in reader.rows(_SIGHTING, sighting_count) if row[0] == _number(receiver)
    ]
    require(all(math.hypot(each.x, each.y) < _MAX_REACH_M and 0 <= each.probability <= 1 for each in seen))
    marks = _marks(reader.take(mark_count * MARK_BYTES), unit_m)
    tracks = tuple(_track(row, envelope.vessel) for row in reader.rows(_TRACK, track_count))
    cloud = points.unpack(reader.left) if reader.left else NO_POINTS
    if cloud is None:
        raise RefusedError("malformed")
    state = envelope.vessel, envelope.sent_ns - age_us * 1000, pose, odometry, height_m, radius_m, np.array(hull_m)
    return PartnerReport(*state, marks, tuple(seen), cloud[0], cloud[1], status, tracks)


def _odometry_bytes(odometry: Odometry) -> bytes:
    sigmas = _halves([odometry.compass_sigma, odometry.tilt_sigma, odometry.position_sigma_m])
    place = odometry.epoch % 2**16, odometry.latitude, odometry.longitude, *_halves(odometry.velocity)
    return _ODOMETRY.pack(*place, odometry.gyro_yaw, odometry.compass_yaw, *sigmas, odometry.slip_m2)


def _odometry(row: tuple[Any, ...], boot: int) -> Odometry:
    epoch, latitude, longitude, east, north, gyro_yaw, compass_yaw, *errors = row
    require(abs(latitude) < 90 and abs(longitude) <= 360 and min(errors) >= 0 and sum(map(abs, row)) < 1e9)
    # A restarted partner counts its epochs from the start again, so the boot is part of the epoch.
    epoch |= boot << 16
    return Odometry(epoch, True, latitude, longitude, np.array([east, north]), gyro_yaw, compass_yaw, *errors)


def _pose(row: tuple[Any, ...], odometry: Odometry) -> Pose:
    north_deg, east_deg, *angles = row
    require(abs(odometry.latitude + north_deg) < 90 and max(map(abs, angles)) < 7)
    return Pose(odometry.latitude + north_deg, math.remainder(odometry.longitude + east_deg, 360), *angles)


def _marks(data: bytes, unit_m: float) -> Array:
    packed = np.frombuffer(data, _MARK)
    marks = np.empty((len(packed), 4), np.float32)
    marks[:, :3], marks[:, 3] = packed["xy_size"] * np.float32(unit_m), packed["solid"] / np.float32(255)
    require(not data or marks[:, 2].min() >= 0)
    return marks


def _track_bytes(track: Obstacle) -> bytes:
    velocity = (0.0, 0.0) if track.velocity is None else track.velocity
    shape = _halves([track.z, track.yaw, track.length, track.width, track.height, *velocity])
    kind = KINDS.index(track.kind) if track.kind in KINDS else 0
    return _TRACK.pack(track.id, kind, round(track.score * 255), track.moving, track.x, track.y, *shape)


def _track(row: tuple[Any, ...], vessel: str) -> Obstacle:
    number, kind, score, moving, x, y, z, yaw, length, width, height, *velocity = row
    require(kind < len(KINDS) and math.hypot(x, y) < _MAX_REACH_M and min(length, width, height) >= 0)
    box = x, y, z, yaw, length, width, height
    return Obstacle(number, KINDS[kind], score / 255, *box, (vessel,), np.array(velocity), moving=moving)


def _halves(values: Iterable[float]) -> list[float]:
    """Within what a 16-bit float holds."""
    return [min(max(value, -_MAX_HALF), _MAX_HALF) for value in values]


def _number(vessel: str) -> int:
    return zlib.crc32(vessel.encode())
