"""Measures the inputs and the stages for the diagnostics. The clock is passed in, in seconds."""

import itertools
import math
import statistics
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from marine_perception.messages import Ego, Obstacles, Ships
from marine_perception.messages.health import ERROR, OK, WARN, Vital, vital
from marine_perception.readings import Fix, Reading, Scan
from marine_perception.ros.pacing import DROPPED
from marine_perception.ros.sensors import GNSS, IMU, LIDAR
from marine_perception.sectors import SECTORS

LATE_S = 0.4
"""A stream has stopped when its next message is this late."""
RECENT_S = 3.0
"""How long a drop or a refusal stays a warning."""
_SLOWEST_PERIOD_S = 2.0
_LONGEST_STEP_S = 0.25
_FOG_M = 1000.0
_STATUS_LEVELS = {"ok": OK, "degraded": WARN, "blind": ERROR}


class Meter:
    """The rate of a stream of events, the size of each, and how long it has been silent."""

    def __init__(self) -> None:
        self.count = 0
        self._times_s: deque[float] = deque(maxlen=30)
        self._sizes: deque[float] = deque(maxlen=30)
        self._checked_s: float | None = None
        self._silent_s = 0.0

    def note(self, now_s: float, size: float = 0.0) -> None:
        self._times_s.append(now_s)
        self._sizes.append(size)
        self.count, self._checked_s, self._silent_s = self.count + 1, now_s, 0.0

    def silent_s(self, now_s: float) -> float:
        """Ask several times a second. A longer step is a stall of the asker, during which nothing could be heard."""
        if self._checked_s is not None:
            self._silent_s += min(now_s - self._checked_s, _LONGEST_STEP_S)
        self._checked_s = now_s
        return self._silent_s

    def has_stopped(self, now_s: float) -> bool:
        gaps_s = [after - before for before, after in itertools.pairwise(self._times_s)]
        return self.silent_s(now_s) > min(statistics.median(gaps_s or [math.inf]), _SLOWEST_PERIOD_S) + LATE_S

    def rate_hz(self, now_s: float) -> float:
        times_s = self._times_s
        if len(times_s) < 2 or self.has_stopped(now_s):
            return 0.0
        return (len(times_s) - 1) / max(times_s[-1] - times_s[0], 1e-3)

    def sizes(self, name: str) -> dict[str, float]:
        """The mean and the largest of the last few."""
        return {name: statistics.fmean(self._sizes), f"max_{name}": max(self._sizes)} if self._sizes else {}


class Inputs:
    """What has come from a vessel's LiDAR, IMU and GNSS."""

    def __init__(self) -> None:
        self.latency = Meter()
        """From a scan's arrival to its result."""
        self._meters = {sensor: Meter() for sensor in (LIDAR, IMU, GNSS)}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._mishaps: dict[str, tuple[float, str]] = {}
        self._faults: dict[str, str] = {}
        self._offsets_s: dict[str, float] = {}
        self._stamps_ns: deque[int] = deque(maxlen=10)

    def hear(self, sensor: str, readings: Sequence[Reading], now_s: float, clock_ns: int | None = None) -> None:
        """What one message gave. Its stamp is compared with `clock_ns`."""
        if sensor not in self._meters:
            return
        self._meters[sensor].note(now_s)
        reading: Any = readings[0] if readings else None
        if reading is None:
            self._mishap(sensor, "refused", "a message is damaged", now_s)
        elif isinstance(reading, Scan):
            self._count_gaps(reading.stamp_ns, now_s)
            if reading.fault:
                self._mishap(sensor, "refused", reading.fault, now_s)
        elif clock_ns is not None:
            self._offsets_s[sensor] = (reading.stamp_ns - clock_ns) / 1e9
        if isinstance(reading, Fix):
            self._faults[GNSS] = "has no fix" if reading.status == -1 else ""

    def drop(self, now_s: float) -> None:
        self._mishap(LIDAR, "dropped", DROPPED, now_s)

    def judge(self, ego: Ego) -> None:
        """Takes ingest's verdict on a scan."""
        if ego.status != "blind":
            self._faults[LIDAR], self._offsets_s[LIDAR] = "", (ego.stamp_ns - ego.time_ns) / 1e9
        elif DROPPED not in ego.reasons:
            self._faults[LIDAR] = ego.reasons[0]

    def _count_gaps(self, stamp_ns: int, now_s: float) -> None:
        """Scans that never arrived show as a gap in the stamps. A long one is an outage, or a jump of the clock."""
        self._stamps_ns.append(stamp_ns)
        gaps_ns = [after - before for before, after in itertools.pairwise(self._stamps_ns)]
        period_ns = statistics.median(gaps_ns) if len(gaps_ns) >= 3 else 0
        if 0 < 1.5 * period_ns < gaps_ns[-1] < RECENT_S * 1e9:
            lost = round(gaps_ns[-1] / period_ns) - 1
            self._mishap(LIDAR, "lost", "scans are missing from the driver's stream", now_s, lost)

    def _mishap(self, sensor: str, kind: str, why: str, now_s: float, count: int = 1) -> None:
        self._counts[sensor, kind] += count
        self._mishaps[sensor] = now_s, why

    def vitals(self, now_s: float) -> list[Vital]:
        return [self._vital(sensor, now_s) for sensor in self._meters]

    def _state(self, sensor: str, now_s: float) -> tuple[int, str]:
        meter, (mishap_s, mishap) = self._meters[sensor], self._mishaps.get(sensor, (-math.inf, ""))
        if not meter.count:
            return ERROR if sensor == LIDAR else WARN, "nothing has come yet"
        if meter.has_stopped(now_s):
            return ERROR, "has stopped"
        if fault := self._faults.get(sensor):
            return ERROR, fault
        return (WARN, mishap) if now_s - mishap_s < RECENT_S else (OK, "ok")

    def _vital(self, sensor: str, now_s: float) -> Vital:
        meter, kinds = self._meters[sensor], ("refused", "dropped", "lost") if sensor == LIDAR else ("refused",)
        figures = {
            "rate_hz": meter.rate_hz(now_s),
            "received": meter.count,
            **{kind: self._counts[sensor, kind] for kind in kinds},
            "clock_offset_s": self._offsets_s.get(sensor),
            **(self.latency.sizes("latency_s") if sensor == LIDAR else {}),
        }
        level, message = self._state(sensor, now_s)
        return vital(sensor, level, message, **figures)


def stage_vital(name: str, work: Meter, timed_out: Counter[str], missing: Sequence[str], now_s: float) -> Vital:
    """`work` holds the seconds spent on each scan. `missing` are the optional inputs that the last one went without."""
    if not work.count or work.has_stopped(now_s):
        level, message = WARN, "waits for a scan"
    else:
        level, message = (WARN, f"goes on without {', '.join(missing)}") if missing else (OK, "ok")
    figures = work.sizes("latency_s") | {f"without_{topic}": count for topic, count in timed_out.items()}
    return vital(name, level, message, rate_hz=work.rate_hz(now_s), scans=work.count, **figures)


def message_vitals(message: Any) -> list[Vital]:
    """What a stage's latest output says of the vessel."""
    if isinstance(message, Ego):
        return [_visibility(message)]
    if isinstance(message, Ships):
        return [vital("inference", OK, message.provider or "no Ship Detector runs", provider=message.provider)]
    if isinstance(message, Obstacles):
        level, words = _STATUS_LEVELS[message.status], "; ".join(message.reasons) or message.status
        return [vital("results", level, words, status=message.status, obstacles=len(message.obstacles))]
    return []


def _visibility(ego: Ego) -> Vital:
    if ego.status == "blind":
        return vital("visibility", WARN, "unknown")
    foggy, unseen = ego.visibility_m is not None and ego.visibility_m < _FOG_M, len(ego.unseen_sectors)
    level, message = (
        (WARN, "fog") if foggy else (WARN, "nothing is in sight") if unseen == SECTORS else (OK, "no fog seen")
    )
    return vital("visibility", level, message, visibility_m=ego.visibility_m, unseen_sectors=unseen)
