"""Obstacles as radar targets in NMEA 0183, for a plotter such as OpenCPN."""

import functools
import math
import operator
import re
import time
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from marine_perception.geometry import LocalPlane
from marine_perception.io.result_lines import bearing_deg
from marine_perception.messages import Obstacle, Obstacles, Pose
from marine_perception.outputs.trust import sees_nothing

NUMBERS = 50
"""Each vessel's share of NMEA's hundred. The last is the warning's."""
PERIOD_NS = 2_000_000_000
"""OpenCPN draws no trail for a target that is updated more often."""
_MILE_M = 1852.0
_NAMES = {"unknown": "object", "sphere_buoy": "buoy", "cylinder_buoy": "buoy", "engineering_ship": "workboat"}
_NAME_LENGTH = 9
"""What the 82 characters of a sentence leave."""
_BLIND = Obstacle(0, "BLIND", 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, ())
_FOG = replace(_BLIND, kind="FOG")


@dataclass(frozen=True)
class _Target:
    number: int
    obstacle: Obstacle
    pose: Pose | None
    time_ns: int


class Targets:
    """Numbers one vessel's nearest obstacles. Each is sent when it appears, then every 2 s, and as lost when it goes.

    A plotter with no targets shows clear water, so while the vessel cannot see, a target named BLIND lies on it,
    and one named FOG while it sees only some way.
    """

    def __init__(self, first_number: int = 0) -> None:
        self._free = deque(range(first_number, first_number + NUMBERS - 1))
        self._warning_number = first_number + NUMBERS - 1
        self._sent: dict[int, _Target] = {}
        self._warning: _Target | None = None

    def sentences(self, result: Obstacles) -> list[str]:
        if sees_nothing(result):
            return self.blind(result.time_ns, result.pose)
        afloat = (each for each in result.obstacles if each.kind != "shore" and math.isfinite(each.x + each.y))
        nearest = {each.id: each for each in sorted(afloat, key=lambda it: math.hypot(it.x, it.y))[: NUMBERS - 1]}
        lines = self._lose(self._sent.keys() - nearest.keys(), result.time_ns)
        if result.visibility_m is None:
            lines += self._end_warning(result.time_ns)
        else:
            lines += self._warn(_FOG, result.pose, result.time_ns)
        for track, obstacle in nearest.items():
            if _is_due(last := self._sent.get(track), result.time_ns):
                number = last.number if last else self._free.popleft()
                self._sent[track] = _Target(number, obstacle, result.pose, result.time_ns)
                lines += _sentences(self._sent[track], "T")
        return lines

    def blind(self, time_ns: int, pose: Pose | None = None) -> list[str]:
        """Loses every target and keeps up the warning, at the vessel's last known place."""
        pose = pose or next((each.pose for each in (self._warning, *self._sent.values()) if each), None)
        return self._lose(set(self._sent), time_ns) + self._warn(_BLIND, pose, time_ns)

    def _warn(self, warning: Obstacle, pose: Pose | None, time_ns: int) -> list[str]:
        if self._warning and self._warning.obstacle is warning and not _is_due(self._warning, time_ns):
            return []
        self._warning = _Target(self._warning_number, warning, pose, time_ns)
        return _sentences(self._warning, "T")

    def _end_warning(self, time_ns: int) -> list[str]:
        """Fog and spray come and go from scan to scan, so their warning stays for its period."""
        if (last := self._warning) is None or (last.obstacle is _FOG and not _is_due(last, time_ns)):
            return []
        self._warning = None
        return _sentences(replace(last, time_ns=time_ns), "L")

    def _lose(self, tracks: set[int], time_ns: int) -> list[str]:
        lost = [self._sent.pop(track) for track in sorted(tracks)]
        self._free += (target.number for target in lost)
        return [line for target in lost for line in _sentences(replace(target, time_ns=time_ns), "L")]


def _is_due(last: _Target | None, time_ns: int) -> bool:
    return last is None or abs(time_ns - last.time_ns) >= PERIOD_NS


def _sentences(target: _Target, status: str) -> list[str]:
    """TTM, then TLL. OpenCPN keeps the course and speed of the first, and the position of the second, which holds
    for a plotter ashore too. With no pose there is only a bearing from the bow."""
    it, pose, number = target.obstacle, target.pose, f"{target.number:02d}"
    name = re.sub("[^A-Za-z0-9]", " ", _NAMES.get(it.kind, it.kind).removesuffix("_ship"))[:_NAME_LENGTH]
    seconds, nanoseconds = divmod(target.time_ns, 10**9)
    utc = f"{time.strftime('%H%M%S', time.gmtime(seconds))}.{nanoseconds // 10**7:02d}"
    miles = f"{max(math.hypot(it.x, it.y) / _MILE_M, 1e-4):.4f}"  # A range of 0 would mean lost.
    bearing = _degrees(math.atan2(it.y, it.x) + (pose.yaw if pose else math.pi / 2)), "T" if pose else "R"
    motion = *_motion(it, pose), "T", _number(it.cpa_m, _MILE_M, 9.999, 3), _number(it.tcpa_s, 60, 99.9, 1)
    lines = [_sentence("TTM", number, miles, *bearing, *motion, "N", name, status, "", utc, "A")]
    if pose:
        plane = LocalPlane(pose.latitude, pose.longitude)
        latitude, longitude = plane.to_geodetic(plane.place(pose, np.array([it.x, it.y])))
        place = *_minutes(latitude, 2, "NS"), *_minutes(longitude, 3, "EW")
        lines.append(_sentence("TLL", number, *place, name, utc, status, ""))
    return lines


def _motion(it: Obstacle, pose: Pose | None) -> tuple[str, str]:
    """Knots and course, both over ground."""
    if pose is None or it.velocity is None or not np.isfinite(it.velocity).all():
        return "", ""
    ahead, port = it.velocity.tolist()
    return _number(math.hypot(ahead, port), _MILE_M / 3600, 99.9, 1), _degrees(pose.yaw + math.atan2(port, ahead))


def _degrees(yaw: float) -> str:
    return f"{bearing_deg(yaw, 1):.1f}"


def _number(value: float | None, unit: float, most: float, digits: int) -> str:
    return "" if value is None or math.isnan(value) else f"{min(value / unit, most):.{digits}f}"


def _minutes(degrees: float, digits: int, sides: str) -> tuple[str, str]:
    """Rounded first, so that the minutes never read 60."""
    whole, rest = divmod(round(abs(degrees) * 60e5), 6_000_000)
    return f"{whole:0{digits}d}{rest / 1e5:08.5f}", sides[degrees < 0]


def _sentence(kind: str, *fields: str) -> str:
    body = ",".join([f"RA{kind}", *fields])
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n"
