"""`results.jsonl`: a line of JSON for every scan of every vessel."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from marine_perception.errors import InputError
from marine_perception.geometry import LocalPlane
from marine_perception.messages import Obstacle, Obstacles, Pose
from marine_perception.sectors import arcs_deg

FORMAT_VERSION = 1
RESULTS = "results.jsonl"
REQUIRED = {"vessel": str, "stamp_ns": int, "status": str, "obstacles": list}


def line_text(line: dict[str, Any]) -> str:
    return json.dumps(line, allow_nan=False, separators=(",", ":"))


def result_line(result: Obstacles) -> dict[str, Any]:
    """The line for one scan, of plain JSON types. What is not known has no key."""
    line: dict[str, Any] = {"format_version": FORMAT_VERSION, "vessel": result.vessel, "stamp_ns": int(result.stamp_ns)}
    if result.time_ns != result.stamp_ns:
        line["time_ns"] = int(result.time_ns)
    line["status"] = result.status
    if result.status != "ok":
        line["reasons"] = list(result.reasons)
    if result.unseen_sectors and result.status != "blind":
        line["unseen_deg"] = [list(arc) for arc in arcs_deg(result.unseen_sectors)]
    line |= _rounded(1, visibility_m=result.visibility_m)
    line |= {"points": int(result.returns), "link_bytes": int(result.link_bytes)}
    obstacles = [_obstacle(obstacle, result.pose) for obstacle in result.obstacles]
    if (pose := result.pose) is not None:
        line["pose"] = _pose(pose)
        plane = LocalPlane(pose.latitude, pose.longitude)
        places = plane.place(pose, np.reshape([(each.x, each.y) for each in result.obstacles], (-1, 2)))
        for entry, place in zip(obstacles, places, strict=True):
            latitude, longitude = plane.to_geodetic(place)
            entry |= _rounded(8, latitude=latitude, longitude=longitude)
    line["partners"] = [{"vessel": each.vessel, **_rounded(3, x=each.x, y=each.y)} for each in result.partners]
    line["obstacles"] = obstacles
    return line


def _rounded(digits: int, **values: float | None) -> dict[str, float]:
    """Leaves out None, and the NaN and infinities that JSON cannot hold."""
    scale = 10**digits
    return {
        key: round(float(value) * scale) / scale
        for key, value in values.items()
        if value is not None and math.isfinite(value)
    }


def bearing_deg(yaw: float, digits: int = 3) -> float:
    """Clockwise from north; rounded first, so that it never reads 360."""
    return round(90.0 - math.degrees(yaw), digits) % 360.0


def _pose(pose: Pose) -> dict[str, float]:
    return _rounded(8, latitude=pose.latitude, longitude=pose.longitude) | _rounded(
        3, heading_deg=bearing_deg(pose.yaw), roll_deg=math.degrees(pose.roll), pitch_deg=math.degrees(pose.pitch)
    )


def _obstacle(it: Obstacle, pose: Pose | None) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": int(it.id), "class": it.kind}
    entry |= _rounded(3, score=it.score, x=it.x, y=it.y, z=it.z, yaw=it.yaw)
    entry |= _rounded(3, length=it.length, width=it.width, height=it.height)
    if it.velocity is not None:
        ahead, port = it.velocity.tolist()
        course = bearing_deg(pose.yaw + math.atan2(port, ahead)) if pose and (ahead or port) else None
        entry |= _rounded(3, speed=math.hypot(ahead, port), course_deg=course)
        entry["moving"] = bool(it.moving)
    entry |= _rounded(2, cpa_m=it.cpa_m, tcpa_s=it.tcpa_s)
    if it.seen_by:
        entry["seen_by"] = list(it.seen_by)
    if it.outline is not None:
        entry["outline"] = it.outline[np.isfinite(it.outline).all(axis=1)].astype(float).round(2).tolist()
    return entry


def read_results(path: Path | str) -> Iterator[dict[str, Any]]:
    """The lines of a results file, one at a time."""
    with Path(path).open("rb") as file:
        for number, text in enumerate(file, start=1):
            if text.strip():
                yield _parse(text, f"{path}, line {number}")


def _parse(text: bytes, where: str) -> dict[str, Any]:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not a whole line of JSON; is the file cut short, or not {RESULTS}?") from error
    if not isinstance(line, dict) or "format_version" not in line:
        raise InputError(f"{where} has no format_version, so it is not a line of {RESULTS}")
    if line["format_version"] != FORMAT_VERSION:
        raise InputError(f"{where} has format version {line['format_version']!r}; this release reads {FORMAT_VERSION}")
    for key, kind in REQUIRED.items():
        if not isinstance(line.get(key), kind):
            raise InputError(f"{where} needs `{key}`, of type {kind.__name__}")
    return line
