"""`results.jsonl`: a line of JSON for every scan of every vessel."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from marine_perception.errors import InputError
from marine_perception.geometry import LocalPlane
from marine_perception.io.parameters import write_settings
from marine_perception.io.templates import SUFFIX, save_templates, template_path
from marine_perception.messages import Obstacle, Obstacles, Pose, Templates
from marine_perception.report.page import write_page
from marine_perception.report.playback import Playback
from marine_perception.settings import Settings

if TYPE_CHECKING:
    from marine_perception.fleet import Frame

FORMAT_VERSION = 1
RESULTS, REPORT, SETTINGS, TEMPLATES = "results.jsonl", "report.html", "settings.yaml", "templates"
REQUIRED = {"vessel": str, "stamp_ns": int, "status": str, "obstacles": list}


def result_line(result: Obstacles) -> dict[str, Any]:
    """The line for one scan, of plain JSON types. What is not known has no key."""
    line: dict[str, Any] = {"format_version": FORMAT_VERSION, "vessel": result.vessel, "stamp_ns": int(result.stamp_ns)}
    if result.time_ns != result.stamp_ns:
        line["time_ns"] = int(result.time_ns)
    line["status"] = result.status
    if result.status != "ok":
        line["reasons"] = list(result.reasons)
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


def _bearing_deg(yaw: float) -> float:
    """Clockwise from north; rounded first, so that it never reads 360."""
    return round(90.0 - math.degrees(yaw), 3) % 360.0


def _pose(pose: Pose) -> dict[str, float]:
    return _rounded(8, latitude=pose.latitude, longitude=pose.longitude) | _rounded(
        3, heading_deg=_bearing_deg(pose.yaw), roll_deg=math.degrees(pose.roll), pitch_deg=math.degrees(pose.pitch)
    )


def _obstacle(it: Obstacle, pose: Pose | None) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": int(it.id), "class": it.kind}
    entry |= _rounded(3, score=it.score, x=it.x, y=it.y, z=it.z, yaw=it.yaw)
    entry |= _rounded(3, length=it.length, width=it.width, height=it.height)
    if it.velocity is not None:
        ahead, port = it.velocity.tolist()
        course = _bearing_deg(pose.yaw + math.atan2(port, ahead)) if pose and (ahead or port) else None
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


class Recorder:
    """Writes a run's folder: its settings, each line as it is made, and on leaving the report and learned templates.

    Nothing is touched before the first frame, so a run that fails on its input leaves earlier results as they were.
    """

    def __init__(
        self, out_dir: Path | str, overwrite: bool = False, settings: Mapping[str, Settings] | None = None
    ) -> None:
        self._settings = settings
        self._folder, self._mode = Path(out_dir), "w" if overwrite else "x"
        self._file: IO[str] | None = None
        self._playback = Playback()
        self._learned: dict[str, Templates] = {}
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"{self._folder} is a file; results need a folder")
        earlier = [self._folder / RESULTS, self._folder / REPORT, *(self._folder / TEMPLATES).glob(f"*{SUFFIX}")]
        earlier += [self._folder / SETTINGS] if settings else []
        if not overwrite and (found := next((path for path in earlier if path.exists()), None)):
            raise InputError(f"{found} exists; choose another folder, or ask to overwrite it (--overwrite)")

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None or self._file is not None:
            self.close()

    def add(self, frame: "Frame") -> None:
        """Records one scan. Only its `obstacles` message is needed; the report shows whichever others it has."""
        line = json.dumps(result_line(frame.result), allow_nan=False, separators=(",", ":"))
        self._open().write(line + "\n")
        self._playback.add(frame.messages, frame.seconds, line)
        if "sightings" in frame.messages:
            self._learned |= {templates.vessel: templates for templates in frame.messages["sightings"].learned}

    def close(self) -> None:
        with ExitStack() as steps:  # Each step runs even if another fails.
            steps.enter_context(self._open())
            steps.callback(self._save_templates)
            write_page(self._playback, self._folder / REPORT)

    def _open(self) -> IO[str]:
        if self._file is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = (self._folder / RESULTS).open(self._mode, encoding="utf-8", buffering=1)
            (self._folder / REPORT).unlink(missing_ok=True)
            if self._settings:
                write_settings(self._folder / SETTINGS, self._settings)
        return self._file

    def _save_templates(self) -> None:
        for vessel, templates in self._learned.items():
            (self._folder / TEMPLATES).mkdir(exist_ok=True)
            save_templates(template_path(self._folder / TEMPLATES, vessel), templates)
