"""The tracks of a run's vessels and obstacles as GeoJSON (RFC 7946), written as each ends."""

from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from marine_perception.geometry import LocalPlane
from marine_perception.io.result_lines import line_text
from marine_perception.io.whole_lines import LineFile
from marine_perception.messages import Pose

FORMAT_VERSION = 1
_OPENING = f'{{"type":"FeatureCollection","format_version":{FORMAT_VERSION},"features":['
_STEP_NS = 1_000_000_000
_GONE_NS = 3_000_000_000
_MAX_POSITIONS = 600
"""A longer track goes on in a further feature, so that memory does not grow with the run."""
_LASTING = ("id", "class", "score", "length", "width", "height")

_Line = dict[str, Any]
_Position = tuple[int, float, float]
"""Time, longitude and latitude."""


@dataclass
class _Track:
    vessel: str
    entry: _Line
    """The obstacle as last reported, or for the vessel itself its class and status."""
    pose: Pose
    last: _Position
    positions: list[_Position] = field(default_factory=list)
    moved: bool = False


class TrackFile:
    """The file is a whole document after every write."""

    def __init__(self, path: Path, mode: str) -> None:
        self._file = LineFile(path, mode, ending="]}\n")
        if not self._file.size:
            self._file.write(_OPENING)
        self._tracks: dict[str, dict[int | None, _Track]] = {}
        """By vessel and track number; None is the vessel's own."""

    def add(self, line: _Line, pose: Pose | None) -> None:
        """Takes a line of `results.jsonl`. One with no position adds nothing."""
        time_ns: int = line["time_ns" if "time_ns" in line else "stamp_ns"]
        tracks = self._tracks.setdefault(line["vessel"], {})
        for key in [key for key, track in tracks.items() if abs(time_ns - track.last[0]) > _GONE_NS]:
            self._write(tracks.pop(key))
        if pose is None:
            return
        own = {"class": "own", "status": line["status"], "moving": True, **line["pose"]}
        for entry in (each for each in (own, *line["obstacles"]) if "latitude" in each and "longitude" in each):
            position = time_ns, entry["longitude"], entry["latitude"]
            if (key := entry.get("id")) not in tracks:
                tracks[key] = _Track(line["vessel"], entry, pose, position, [position])
            self._extend(tracks[key], entry, pose, position)

    def close(self) -> None:
        try:
            for tracks in self._tracks.values():
                for track in tracks.values():
                    self._write(track)
        finally:
            self._file.close()

    def _extend(self, track: _Track, entry: _Line, pose: Pose, position: _Position) -> None:
        if abs(position[1] - track.last[1]) > 180:  # No line may cross the antimeridian.
            self._write(track)
            track.positions = [position]
        elif entry.get("status") != track.entry.get("status") or len(track.positions) >= _MAX_POSITIONS:
            track.last = position
            self._write(track)
            track.positions = [position]
        elif abs(position[0] - track.positions[-1][0]) >= _STEP_NS:
            track.positions.append(position)
        track.entry, track.pose, track.last = entry, pose, position
        track.moved |= entry.get("moving", False)

    def _write(self, track: _Track) -> None:
        positions = track.positions + [track.last] * (track.last != track.positions[-1])
        kept = {key: track.entry[key] for key in (*_LASTING, "status") if key in track.entry}
        properties = {"vessel": track.vessel, **kept, "start": _iso(positions[0][0]), "end": _iso(track.last[0])}
        if len(track.entry.get("outline", ())) > 1:
            coordinates = _placed(track.entry["outline"], track.pose)
        elif track.moved and len(positions) > 1:
            coordinates = [position[1:] for position in positions]
            properties["times"] = [_iso(position[0]) for position in positions]
        else:
            coordinates = []
        geometry = {"type": "LineString" if coordinates else "Point", "coordinates": coordinates or track.last[1:]}
        comma = "," * (self._file.size > len(_OPENING) + 1)
        self._file.write(comma + line_text({"type": "Feature", "geometry": geometry, "properties": properties}))


def _placed(outline: list[list[float]], pose: Pose) -> list[tuple[float, float]]:
    plane = LocalPlane(pose.latitude, pose.longitude)
    places = map(plane.to_geodetic, plane.place(pose, np.array(outline)))
    return [(round(longitude, 8), round(latitude, 8)) for latitude, longitude in places]


def _iso(time_ns: int) -> str:
    return datetime.fromtimestamp(time_ns / 1e9, timezone.utc).isoformat(timespec="milliseconds")
