"""The figures by which a run is judged, from the lines of `truth.jsonl` and `results.jsonl`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from marine_perception.arrays import Array

Line = Mapping[str, Any]
Figures = dict[str, float | None]
Sample = tuple[str, float]

FIGURES = {
    "missed": "Obstacles within 50 m with no report",
    "missed_shared": "The same within 100 m, of those that only a partner sees",
    "false_alarms": "Reports within 50 m of nothing, or of something already reported",
    "partner_wrong": "Identifications of a partner that are wrong",
    "partner_missed": "Scans with five returns of a partner that do not identify it",
    "partner_unreported": "Scans whose obstacles lack a partner",
    "shore_missed": "Scans with 50 returns of the shore that do not report it",
    "heading_rms_deg": "Error of the heading",
    "tilt_rms_deg": "Error of roll and pitch",
    "speed_rms_still": "Error of the speed of still obstacles, m/s",
    "speed_rms_moving": "Error of the speed of moving obstacles, m/s",
    "id_switches": "Matches in which an object changed its number, or a number its object",
    "oversize": "Boxes longer than 1.5 times the object plus 1 m",
    "buoy_class_wrong": "Buoys within 30 m reported without their class",
    "called_buoy": "Other things reported as buoys",
    "scans_unanswered": "Scans with no result",
}
"""Those with `_rms` in their name are root mean squares; the others are shares."""

WINDOW_NS = 2_000_000_000
NEAR_M, SHARED_M, BUOY_M = 50.0, 100.0, 30.0
_KNOWABLE_RETURNS, _PARTNER_RETURNS, _SHORE_RETURNS = 10, 5, 50


def score(truth: Iterable[Line], results: Iterable[Line]) -> Figures:
    """Each figure that the truth gives occasion for; None where the results lack what it needs.

    The truth is in order of time. Its first two seconds are not scored.
    """
    answers = {(line["vessel"], line["stamp_ns"]): line for line in results}
    scorer, samples = _Scorer(), defaultdict(list)
    for true in truth:
        for name, value in scorer.samples(true, answers.get((true["vessel"], true["stamp_ns"]), {})):
            samples[name].append(value)
    return {name: _summary(name, samples[name]) for name in FIGURES if name in samples}


def common_time_ns(true: Line) -> int:
    """The instant of a truth line on the fleet's clock, which a LiDAR's stamp need not be on."""
    return true.get("time_ns", true["stamp_ns"])


def range_m(item: Line) -> float:
    return math.hypot(item["x"], item["y"])


def match(reports: Sequence[Line], objects: Sequence[Line]) -> dict[int, int]:
    """For each report that has one, its object: one to one, the closest pairs first."""
    gaps = _gaps(reports, objects)
    chosen: dict[int, int] = {}
    for flat in np.argsort(gaps, axis=None, kind="stable")[: np.isfinite(gaps).sum()].tolist():
        report, thing = divmod(flat, len(objects))
        if thing not in chosen.values():
            chosen.setdefault(report, thing)
    return chosen


def within_reach(reports: Sequence[Line], objects: Sequence[Line]) -> Array:
    """Whether each report is near enough to each object to match it."""
    return np.isfinite(_gaps(reports, objects))


def _gaps(reports: Sequence[Line], objects: Sequence[Line]) -> Array:
    """From each report to each footprint; inf beyond 1 m plus 2% of the report's range."""
    places = np.array([complex(report["x"], report["y"]) for report in reports])[:, None]
    rows = [[thing[key] for key in ("x", "y", "yaw", "length", "width")] for thing in objects]
    x, y, yaw, length, width = np.reshape(rows, (-1, 5)).T
    local = (places - (x + 1j * y)) * np.exp(-1j * yaw)
    gaps = np.hypot((np.abs(local.real) - length / 2).clip(0), (np.abs(local.imag) - width / 2).clip(0))
    return np.where(gaps <= 1.0 + 0.02 * np.abs(places), gaps, np.inf)


def _summary(name: str, values: list[float]) -> float | None:
    figure = np.sqrt(np.mean(np.square(values))) if "_rms" in name else np.mean(values)
    return round(float(figure), 4) if np.isfinite(figure) else None


class _Scorer:
    """Turns each scan into samples of the figures, NaN where a result leaves a value out."""

    def __init__(self) -> None:
        self._start_ns: int | None = None
        self._hit_ns: dict[tuple[str, str], int] = {}
        self._number_of: dict[tuple[str, str], Any] = {}
        self._object_of: dict[tuple[str, Any], str] = {}

    def samples(self, true: Line, result: Line) -> Iterator[Sample]:
        now_ns = common_time_ns(true)
        self._start_ns = now_ns if self._start_ns is None else self._start_ns
        self._hit_ns.update({(true["vessel"], thing["id"]): now_ns for thing in true["objects"] if thing["returns"]})
        if now_ns - self._start_ns >= WINDOW_NS:
            yield "scans_unanswered", not result
            yield from self._obstacles(true, result.get("obstacles", []))
            yield from _identifications(true["objects"], result.get("partners", []))
            if result:
                yield from _pose_errors(true, result.get("pose", {}))

    def _obstacles(self, true: Line, obstacles: Sequence[Line]) -> Iterator[Sample]:
        (objects, shore), (afloat, ashore) = _split_shore(true["objects"]), _split_shore(obstacles)
        matched, reports = match(afloat, objects), afloat + ashore
        report_of = {thing: afloat[report] for report, thing in matched.items()}
        for index, thing in enumerate(objects):
            yield from self._object(true, thing, report_of.get(index))
        on_shore = np.isfinite(_gaps(reports, shore)).sum(axis=1) > 0
        if sum(part["returns"] for part in shore) >= _SHORE_RETURNS:
            yield "shore_missed", not on_shore.any()
        for index, report in enumerate(reports):
            if index in matched:
                counts = objects[matched[index]]["class"] != "usv"
            else:
                counts = not on_shore[index] or report.get("class", "unknown") not in ("shore", "unknown")
            if counts and range_m(report) <= NEAR_M:
                yield "false_alarms", index not in matched

    def _object(self, true: Line, thing: Line, report: Line | None) -> Iterator[Sample]:
        if thing["class"] == "usv":
            yield "partner_unreported", report is None
        elif thing["fleet_returns_2s"] >= _KNOWABLE_RETURNS:
            unseen_ns = common_time_ns(true) - self._hit_ns.get((true["vessel"], thing["id"]), -math.inf)
            if unseen_ns > WINDOW_NS and range_m(thing) <= SHARED_M:
                yield "missed_shared", report is None
            if range_m(thing) <= NEAR_M:
                yield "missed", report is None
                if report is not None:
                    yield "id_switches", self._switched(true["vessel"], thing["id"], report)
                    yield from _description_errors(thing, report)

    def _switched(self, vessel: str, name: str, report: Line) -> float:
        number = report.get("id")
        before = self._number_of.get((vessel, name), number), self._object_of.get((vessel, number), name)
        self._number_of[vessel, name], self._object_of[vessel, number] = number, name
        return before != (number, name) if "id" in report else math.nan


def _split_shore(items: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    return [i for i in items if i.get("class") != "shore"], [i for i in items if i.get("class") == "shore"]


def _description_errors(thing: Line, report: Line) -> Iterator[Sample]:
    yield f"speed_rms_{'moving' if thing['speed'] else 'still'}", report.get("speed", math.nan) - thing["speed"]
    yield "oversize", any(report.get(side, math.inf) > 1.5 * thing["length"] + 1 for side in ("length", "width"))
    called = report.get("class", "")
    if not thing["class"].endswith("_buoy"):
        yield "called_buoy", called.endswith("_buoy")
    elif range_m(thing) <= BUOY_M:
        yield "buoy_class_wrong", called != thing["class"]


def _identifications(objects: Sequence[Line], claims: Sequence[Line]) -> Iterator[Sample]:
    visible = [thing for thing in objects if thing["class"] == "usv" and thing["returns"]]
    near = np.argwhere(np.isfinite(_gaps(claims, visible)))
    confirmed = {visible[j]["id"] for i, j in near if claims[i]["vessel"] == visible[j]["id"]}
    yield from (("partner_wrong", claim["vessel"] not in confirmed) for claim in claims)
    yield from (("partner_missed", t["id"] not in confirmed) for t in visible if t["returns"] >= _PARTNER_RETURNS)


def _pose_errors(true: Line, pose: Line) -> Iterator[Sample]:
    heading, roll, pitch = (pose.get(key, math.nan) - true[key] for key in ("heading_deg", "roll_deg", "pitch_deg"))
    yield "heading_rms_deg", math.remainder(heading, 360)
    yield "tilt_rms_deg", math.hypot(roll, pitch)
