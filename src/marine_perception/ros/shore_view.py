"""The fleet as a shore station shows it, serialised. The clock is passed in.

Frames: earth -> STATION/map -> STATION/VESSEL/level. The map starts where the first vessel was heard. The station's
name keeps these apart from a vessel's own, should both run on one computer.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from marine_perception.geometry import offset_m, planar_rotation
from marine_perception.io import cdr, wire
from marine_perception.link.picture import TRACK_LIFETIME_NS, Picture
from marine_perception.messages import Obstacle, Obstacles, PartnerLink, PartnerReport, Pose
from marine_perception.outputs.display import MARKERS, markers
from marine_perception.outputs.frames import MapFrame
from marine_perception.readings import StaticTransform
from marine_perception.tracking.track import MIN_SPEED

MAX_VESSELS = 64
_CLOCK_TOLERANCE_S = 5.0


class ShoreView:
    """A vessel that falls silent stays where it was last heard, marked as blind."""

    def __init__(self, station: str) -> None:
        self._station = station
        self._pictures: dict[str, Picture] = {}
        self.origin: Pose | None = None

    def add(self, report: PartnerReport) -> None:
        self.origin = self.origin or Pose(report.pose.latitude, report.pose.longitude, 0.0, 0.0, 0.0)
        if report.vessel not in self._pictures and len(self._pictures) == MAX_VESSELS:
            del self._pictures[min(self._pictures, key=lambda name: self._pictures[name].newest.time_ns)]
        self._pictures.setdefault(report.vessel, Picture(report)).add(report)

    def results(self, links: tuple[PartnerLink, ...], now_ns: int) -> list[Obstacles]:
        """For each vessel, in its level frame: its own hull, as number 0, and then its tracks."""
        by_name = {link.vessel: link for link in links}
        return [_result(each, by_name.get(name), now_ns) for name, each in self._pictures.items()]

    def on_earth(self, now_ns: int) -> bytes:
        assert self.origin is not None
        return MapFrame(self._station, self.origin).on_earth(now_ns)

    def transforms(self, now_ns: int) -> bytes:
        return wire.transforms(now_ns, [self._edge(each.newest) for each in self._pictures.values()])

    def markers(self, results: list[Obstacles]) -> bytes:
        """All vessels in one array, so that a viewer needs to know no names. Each has namespaces of its own."""
        parts = [list(self._marks_of(result)) for result in results]
        return wire.encode(MARKERS, markers=[parts[0][0], *(each for part in parts for each in part[1:])])

    def points(self, now_ns: int) -> bytes:
        """Those that have come since the last call, in the map. `source` counts the vessels in the order of meeting."""
        assert self.origin is not None
        clouds = [each.take_points(now_ns, self.origin, now_ns).xyz for each in self._pictures.values()]
        source = np.repeat(np.arange(len(clouds)), [len(cloud) for cloud in clouds])
        columns = [(name, np.float32) for name in ("x", "y", "z", "source")]
        table = np.rec.fromarrays([*np.concatenate(clouds).T, source], dtype=columns)
        return cdr.serialize_table(table, now_ns, f"{self._station}/map")

    def frame(self, vessel: str) -> str:
        return f"{self._station}/{vessel}/level"

    def _edge(self, report: PartnerReport) -> StaticTransform:
        assert self.origin is not None
        turn = np.array([0.0, 0.0, math.sin(report.pose.yaw / 2), math.cos(report.pose.yaw / 2)])
        place = np.append(offset_m(self.origin, report.pose), 0.0)
        return StaticTransform(f"{self._station}/map", self.frame(report.vessel), place, turn)

    def _marks_of(self, result: Obstacles) -> Iterator[Any]:
        """The first is the order to delete all earlier ones."""
        header = cdr.header(result.stamp_ns, self.frame(result.vessel))
        for marker in wire.typestore().deserialize_cdr(markers(result), MARKERS).markers:  # type: ignore[attr-defined]
            if not (marker.ns == "labels" and marker.text == "usv 0"):  # The hull is named by the status above it.
                yield replace(marker, header=header, ns=marker.ns and f"{result.vessel}/{marker.ns}")


def _result(picture: Picture, link: PartnerLink | None, now_ns: int) -> Obstacles:
    report, age_ns = picture.newest, now_ns - picture.newest.time_ns
    status, reasons = report.status, [link.reasons] if link and link.reasons else []
    if age_ns > TRACK_LIFETIME_NS:
        status, reasons = "blind", [f"its last position is {age_ns / 1e9:.0f} s old"]
    elif link and abs(link.clock_offset_s) > _CLOCK_TOLERANCE_S:
        status = "degraded" if status == "ok" else status
        reasons.append(f"its stamps are {abs(link.clock_offset_s):.0f} s off: a wrong clock, or a recording")
    shown = _hull(report), *picture.tracks(report.pose, now_ns)
    return Obstacles(now_ns, report.time_ns, report.vessel, status, tuple(reasons), 0, 0, report.pose, (), shown)


def _hull(report: PartnerReport) -> Obstacle:
    radius_m, yaw = report.hull_radius_m, report.pose.yaw
    hull_m = report.hull_m if report.hull_m.any() else np.array([-1, 1, -0.5, 0.5]) * radius_m
    stern, bow, starboard, port = hull_m.tolist()
    box = (stern + bow) / 2, (starboard + port) / 2, 0.0, 0.0, bow - stern, port - starboard, 1.0
    velocity = report.odometry.velocity @ planar_rotation(yaw)
    return Obstacle(0, "usv", 1.0, *box, (report.vessel,), velocity, moving=math.hypot(*velocity) > MIN_SPEED)
