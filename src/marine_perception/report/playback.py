"""What the report keeps of a run: an even sample of its scans and points, bounded however long the run."""

import base64
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import LocalPlane, rotation, wrap
from marine_perception.messages import Cloud, Ego, Obstacles, Pose
from marine_perception.messages.scans import REJECTIONS

MAX_SCANS = 400
MAX_LINE_BYTES = 4_000_000
MAX_POINTS = 2**19
"""These three hold for each vessel, and the last for each of its two clouds, and for its rejected points."""
MAX_SCAN_POINTS = 2**16
SEVERITY = {"ok": 0, "degraded": 1, "blind": 2}
LONGEST_PAUSE_S = 5.0
SAME_CLOCK_S = 1.0
USUAL_PERIOD_S = 0.1
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@dataclass
class Dots:
    """A cloud from above, ordered so that every prefix is an even sample."""

    rows: Array
    """int16 x, y in units of `unit_m`; the lowest bit of x is set for a solid return."""
    unit_m: float
    total: int

    @classmethod
    def sample(cls, xyz: Array, solid: Array, limit: int) -> "Dots":
        xy = xyz[:, :2]
        # Returns thin out with range, so far ones are favoured: a distant buoy has few to spare.
        weight = (np.abs(xy[:, 0]) + np.abs(xy[:, 1]) + 1) * np.where(solid, 1, 0.25)
        rank = np.arange(1, len(xy) + 1) * GOLDEN_RATIO
        rank = (rank - np.floor(rank)) / weight
        kept = np.argpartition(rank, limit)[:limit] if len(xy) > limit else np.arange(len(xy))
        kept = kept[np.argsort(rank[kept])]
        unit_m = max(float(np.abs(xy[kept]).max(initial=0)) / 32000, 0.01)
        rows = np.rint(xy[kept] / unit_m).astype("<i2")
        rows[:, 0] = rows[:, 0] & ~1 | solid[kept]
        return cls(rows, unit_m, len(xy))

    def as_json(self) -> dict[str, Any]:
        return {"rows": base64.b64encode(self.rows.tobytes()).decode(), "unit_m": self.unit_m, "total": self.total}


@dataclass
class Snapshot:
    """One scan, which stands for all of its vessel's scans from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    severity: int
    line: str
    clouds: dict[str, Dots]
    rejected: dict[str, Dots]
    """By reason."""
    details: dict[str, Any]

    def merge(self, later: "Snapshot") -> "Snapshot":
        """Keeps the worse scan, so that thinning never hides a blind spell."""
        kept = later if later.severity > self.severity else self
        kept.start_s, kept.end_s = self.start_s, later.end_s
        return kept

    def as_json(self) -> dict[str, Any]:
        times = {"start_s": round(self.start_s, 3), "end_s": round(self.end_s, 3)}
        clouds = {view: dots.as_json() for view, dots in self.clouds.items()}
        rejected = {why: dots.as_json() for why, dots in self.rejected.items()}
        return {**times, **self.details, "line": json.loads(self.line), "clouds": clouds, "rejected": rejected}

    def thin(self, point_limit: int) -> None:
        for parts, limit in ((self.clouds, point_limit), (self.rejected, _share(point_limit))):
            for dots in parts.values():
                dots.rows = dots.rows[:limit].copy()


class Reel:
    """One vessel's snapshots, each standing for `stride` scans. The stride doubles whenever they outgrow a limit."""

    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self.statuses: Counter[str] = Counter()
        self.stride = 1
        self.point_limit = MAX_SCAN_POINTS

    def skip(self, time_s: float, status: str) -> bool:
        """Counts a scan, and says whether the last snapshot can stand for it."""
        covered = self.statuses.total() % self.stride != 0 and SEVERITY[status] <= self.snapshots[-1].severity
        if covered:
            self.statuses[status] += 1
            self.snapshots[-1].end_s = time_s
        return covered

    def keep(self, snapshot: Snapshot, status: str) -> None:
        if self.statuses.total() % self.stride:
            snapshot = self.snapshots.pop().merge(snapshot)
        self.statuses[status] += 1
        self.snapshots.append(snapshot)
        if len(self.snapshots) > MAX_SCANS or sum(len(each.line) for each in self.snapshots) > MAX_LINE_BYTES:
            self._halve_scans()
        if len(self.snapshots) * self.point_limit > MAX_POINTS:
            self.point_limit //= 2
            for each in self.snapshots:
                each.thin(self.point_limit)

    def _halve_scans(self) -> None:
        old = self.snapshots
        self.snapshots = [old[i].merge(old[i + 1]) if i + 1 < len(old) else old[i] for i in range(0, len(old), 2)]
        self.stride *= 2


class Clock:
    """Seconds of playback. Vessels' clocks may differ or jump, so arrival order settles all but short steps."""

    def __init__(self) -> None:
        self.adjusted = False
        self._last: dict[str, tuple[float, int]] = {}

    def tick(self, vessel: str, time_ns: int) -> float:
        self._last[vessel] = (self._place(vessel, time_ns), time_ns)
        return self._last[vessel][0]

    def _place(self, vessel: str, time_ns: int) -> float:
        if not self._last:
            return 0.0
        if vessel in self._last:
            own_s, own_ns = self._last[vessel]
            if 0 < (step_s := (time_ns - own_ns) / 1e9) <= LONGEST_PAUSE_S:
                return own_s + step_s
        latest_s, latest_ns = max(self._last.values())
        if vessel not in self._last and abs(step_s := (time_ns - latest_ns) / 1e9) <= SAME_CLOCK_S:
            return latest_s + step_s
        self.adjusted = True
        return latest_s + (USUAL_PERIOD_S if vessel in self._last else 0.0)


class Playback:
    def __init__(self) -> None:
        self._reels: dict[str, Reel] = {}
        self._clock = Clock()
        self._plane: LocalPlane | None = None

    def add(self, messages: Mapping[str, Any], seconds: Mapping[str, float], line: str) -> None:
        """Takes one scan's messages by topic, its time by stage and its line of results, in order of arrival."""
        result: Obstacles = messages["obstacles"]
        reel = self._reels.setdefault(result.vessel, Reel())
        time_s = self._clock.tick(result.vessel, result.time_ns)
        if reel.skip(time_s, result.status):
            return
        before, uncorrected = _uncorrected(messages.get("ego"), messages.get("level_points"))
        views = {"before": uncorrected, "after": messages.get("corrected_points")}
        clouds = {view: Dots.sample(it.xyz, it.solid >= 0.5, reel.point_limit) for view, it in views.items() if it}
        rejected = {
            why: Dots.sample(xyz, np.zeros(len(xyz), bool), _share(reel.point_limit))
            for why, xyz in _rejected(messages)
        }
        after = messages["alignment"].pose if "alignment" in messages else result.pose
        details = {
            "places": {"before": self._place(before or after), "after": self._place(after)},
            "correction_deg": _correction_deg(before, after),
            "stage_ms": {stage: round(spent * 1e3, 3) for stage, spent in seconds.items()},
        }
        reel.keep(Snapshot(time_s, time_s, SEVERITY[result.status], line, clouds, rejected, details), result.status)

    def as_json(self) -> dict[str, Any]:
        vessels = [
            {
                "name": name,
                "statuses": reel.statuses,
                "stride": reel.stride,
                "point_limit": reel.point_limit,
                "scans": [snapshot.as_json() for snapshot in reel.snapshots],
            }
            for name, reel in sorted(self._reels.items())
        ]
        return {"vessels": vessels, "clock_adjusted": self._clock.adjusted}

    def _place(self, pose: Pose | None) -> list[float] | None:
        """East, north and yaw on the page's map."""
        if pose is None or not math.isfinite(pose.latitude + pose.longitude + pose.yaw):
            return None
        self._plane = self._plane or LocalPlane(pose.latitude, pose.longitude)
        return [*self._plane.follow(pose.latitude, pose.longitude).round(3).tolist(), round(float(pose.yaw), 5)]


def _share(point_limit: int) -> int:
    """For each reason that a point can be rejected for."""
    return point_limit // (len(REJECTIONS) + 1)


def _rejected(messages: Mapping[str, Any]) -> Iterator[tuple[str, Array]]:
    """The points that ingest left out, by reason, and those that segmentation found to be out of the way."""
    if "ego" in messages and (rows := messages["ego"].rejected) is not None:
        yield from ((REJECTIONS[int(why)], rows[rows[:, 3] == why]) for why in np.unique(rows[:, 3]))
    if "segments" in messages and "level_points" in messages and (loose := messages["segments"].labels < 0).any():
        yield "unclustered", messages["level_points"].xyz[loose]


def _uncorrected(ego: Ego | None, cloud: Cloud | None) -> tuple[Pose | None, Cloud | None]:
    """The pose and the level cloud by the IMU's own attitude, which ingest has already filtered out of both."""
    if ego is None or ego.pose is None or ego.imu_rpy is None:
        return None, cloud
    roll, pitch, yaw = ego.imu_rpy.tolist()
    raw_from_level = (rotation(roll, pitch) @ rotation(ego.pose.roll, ego.pose.pitch).T).astype(np.float32)
    pose = replace(ego.pose, roll=roll, pitch=pitch, yaw=yaw)
    return pose, cloud and replace(cloud, xyz=cloud.xyz @ raw_from_level.T)


def _correction_deg(before: Pose | None, after: Pose | None) -> list[float] | None:
    """Of heading (clockwise), roll and pitch."""
    if before is None or after is None:
        return None
    changes = (before.yaw - after.yaw, after.roll - before.roll, after.pitch - before.pitch)
    return [round(math.degrees(wrap(change)), 3) for change in changes] if math.isfinite(sum(changes)) else None
