"""Checks that vessels which recorded apart share a clock, by whether each sees the other where its fixes put it.

Nothing in two bags' stamps need show that their computers' clocks differ. But a vessel under way is somewhere else at
another time. So if the LiDARs find each other only once one recording is shifted, the bags must not be fused.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.fleet import Vessel, off_air
from marine_perception.geometry import LocalPlane
from marine_perception.ingest.navigation import fix_sigma_m, refusal
from marine_perception.io.recording import Recording
from marine_perception.io.sources import Source
from marine_perception.messages import Pose
from marine_perception.pipeline import STAGES
from marine_perception.placing import hull_extent
from marine_perception.readings import Scan

_WINDOWS, _WINDOW_NS, _LOOK_NS = 8, 8_000_000_000, 450_000_000
_SHIFT_STEP_S, _MOST_SHIFTS = 0.1, 40_000
_SIGHT_M, _UNDER_WAY_M_S, _GAP_S = 70.0, 0.4, 2.5
_COMPASS_DEG, _BAD_COMPASS_DEG, _COMPASS_STEP_DEG = 12, 45, 3
_LEAST_SEEN, _CONVINCING, _BEYOND_DOUBT = 16, 0.75, 0.9
_MOST_MARKS = 200


class _Look(NamedTuple):
    """What one scan holds, and when it was recorded."""

    time_s: float
    pose: Pose
    marks: Array


class _Wake:
    """Where a vessel was, from rows of time, latitude and longitude."""

    def __init__(self, rows: Sequence[tuple[float, float, float]], sigma_m: float) -> None:
        self.time_s, self._latitude, self._longitude = np.reshape(sorted(rows), (-1, 3)).T
        self._longitude, self.sigma_m = np.unwrap(self._longitude, period=360), sigma_m

    def seen_from(self, pose: Pose, time_s: Array) -> Array:
        """As complex places in the level frame at `pose`; NaN where it is not known to have been under way."""
        if len(self.time_s) < 2:
            return np.full(len(time_s), np.nan, complex)
        east_m, north_m = LocalPlane(pose.latitude, 0).to_xy(pose.latitude + 1e-3, 1e-3) * 1e3

        def place(at_s: Array) -> Array:
            east = (np.interp(at_s, self.time_s, self._longitude) - pose.longitude + 180) % 360 - 180
            return east * east_m + 1j * north_m * (np.interp(at_s, self.time_s, self._latitude) - pose.latitude)

        after = np.searchsorted(self.time_s, time_s)
        known = np.diff(self.time_s, prepend=-np.inf, append=np.inf)[after] < _GAP_S
        moving = np.abs(place(time_s + 1) - place(time_s - 1)) > 2 * _UNDER_WAY_M_S
        return np.where(known & moving, place(time_s) * np.exp(-1j * pose.yaw), np.nan)


class _Witness:
    """One vessel's account. Its times are seconds on the clock by which the inputs are merged."""

    def __init__(self, source: Source, vessel: str) -> None:
        self.source, self.vessel, self.settings = source, vessel, source.settings[vessel]
        self.radius_m = max(float(np.abs(hull_extent(self.settings)).max()), 1.2)
        self.looks: list[_Look] = []
        self.wake = _Wake([], 0.0)

    def look(self, starts_ns: Iterable[int]) -> None:
        found = [each for start_ns in starts_ns for each in self._window(start_ns)]
        self.looks = [look for look, _ in found]
        rows = [(look.time_s, look.pose.latitude, look.pose.longitude) for look in self.looks]
        self.wake = _Wake(rows, float(np.median([sigma_m for _, sigma_m in found] or [0])))

    def follow(self) -> None:
        """Reads the whole of its wake."""
        rows, sigmas_m = list[tuple[float, float, float]](), []
        for vessel, arrival_ns, fix in self.source.fixes():
            if vessel == self.vessel and not refusal(fix, self.settings.navigation):
                rows.append(((arrival_ns - self.source.ahead_ns) / 1e9, fix.latitude, fix.longitude))
                sigmas_m.append(fix_sigma_m(fix))
        self.wake = _Wake(rows, float(np.median(sigmas_m or [0])))

    def _window(self, start_ns: int) -> Iterator[tuple[_Look, float]]:
        vessel = Vessel(self.vessel, off_air(self.settings), [stage.name for stage in STAGES[2:]])
        start_ns, looked_ns = start_ns + self.source.ahead_ns, 0
        for name, arrival_ns, reading in self.source.between(start_ns, start_ns + _WINDOW_NS):
            if name != self.vessel or (isinstance(reading, Scan) and arrival_ns < looked_ns + _LOOK_NS):
                continue
            looked_ns = arrival_ns if isinstance(reading, Scan) else looked_ns
            for frame in vessel.push(reading):
                ego, marks = frame.messages["ego"], frame.messages["segments"].marks
                if ego.pose and ego.odometry and ego.odometry.located and ego.status != "blind":
                    time_s = (arrival_ns - self.source.ahead_ns - ego.now_ns + ego.time_ns) / 1e9
                    solid = marks[marks[:, 3] > 0.5]
                    yield _Look(time_s, ego.pose, solid[:, 0] + 1j * solid[:, 1]), ego.odometry.position_sigma_m


def check_recorders(recording: Recording) -> None:
    """Raises if an input's clock is seen to differ from the first's, unless the user has said by how much."""
    one, *others = (_Witness(source, next(iter(source.settings))) for source in recording.sources)
    for other in others:
        if any(each.settings.navigation.recorder_ahead_s is not None for each in (one, other)):
            continue
        known_s = (other.source.ahead_ns - one.source.ahead_ns) / 1e9
        if (ahead_s := _ahead_s(one, other)) is not None:
            raise InputError(_disagreement(one.vessel, other.vessel, known_s + ahead_s))
        if one.looks and other.looks and not known_s:
            other.source.notes.append(
                f"{one.vessel} and {other.vessel} are taken to have recorded by one clock; a difference of seconds "
                "may not show. If you know it, even as 0, set navigation.recorder_ahead_s"
            )


def _disagreement(one: str, other: str, ahead_s: float) -> str:
    return (
        f"the clocks of the recordings disagree: {one} and {other} see each other where their fixes put them only if "
        f"{other}'s clock is about {abs(ahead_s):,.1f} s {'ahead' if ahead_s > 0 else 'behind'}. "
        "To shift it, add a parameter file with the line\n"
        f"  /{other}/**: {{ros__parameters: {{navigation.recorder_ahead_s: {ahead_s:.1f}}}}}\n"
        "Give 0 there if the clocks are right and it is the fixes that are off"
    )


def _ahead_s(one: _Witness, other: _Witness) -> float | None:
    """How far the clock of `other` is ahead; None if it seems right, or nothing shows."""
    spans = [each.source.merged_span_ns() for each in (one, other)]
    if spans[0] is None or spans[1] is None:
        return None
    start_ns, end_ns = max(spans[0][0], spans[1][0]), min(spans[0][1], spans[1][1])
    for each in (one, other):
        each.look(range(start_ns, end_ns, max((end_ns - start_ns) // _WINDOWS + 1, _WINDOW_NS)))
    if not (one.looks and other.looks) or _share(one, other, np.zeros(1))[0] >= _BEYOND_DOUBT:
        return None
    one.follow()
    other.follow()
    least_s, most_s = (spans[1][0] - spans[0][1]) / 1e9, (spans[1][1] - spans[0][0]) / 1e9
    shifts_s = np.arange(least_s, most_s, max(_SHIFT_STEP_S, (most_s - least_s) / _MOST_SHIFTS))
    shares = _share(one, other, shifts_s)
    best_s = float(np.median(shifts_s[shares >= shares.max() - 0.05]))
    convinced = _share(one, other, np.array([best_s]))[0] >= _CONVINCING
    return best_s if convinced and (_needs(one, other, best_s) or _needs(other, one, -best_s)) else None


def _share(one: _Witness, other: _Witness, shifts_s: Array) -> Array:
    """For each shift, the share of their chances in which the two see each other."""
    seen, chances = np.add(_seen(one, other, shifts_s, _COMPASS_DEG), _seen(other, one, -shifts_s, _COMPASS_DEG))
    return np.where(seen >= _LEAST_SEEN, seen / chances.clip(1), 0)


def _needs(observer: _Witness, target: _Witness, shift_s: float) -> bool:
    """Whether the observer sees the target with the shift, and not even a bad compass would explain it without."""
    (shifted,), _ = _seen(observer, target, np.array([shift_s]), _COMPASS_DEG)
    (unshifted,), _ = _seen(observer, target, np.zeros(1), _BAD_COMPASS_DEG)
    return bool(shifted >= _LEAST_SEEN and unshifted < 0.6 * shifted)


def _seen(observer: _Witness, target: _Witness, shifts_s: Array, compass_deg: int) -> tuple[Array, Array]:
    """For each shift: the looks that show something where the target should be, and those that could have.

    The observer's compass may be off by any one angle up to `compass_deg`.
    """
    turns = np.exp(1j * np.radians(np.arange(-compass_deg, compass_deg + 1, _COMPASS_STEP_DEG)))
    slack_m = target.radius_m + 2 * math.hypot(observer.wake.sigma_m, target.wake.sigma_m)
    seen, chances = np.zeros((len(shifts_s), len(turns)), int), np.zeros(len(shifts_s), int)
    for look in observer.looks:
        expected = target.wake.seen_from(look.pose, look.time_s + shifts_s)
        near = np.flatnonzero(np.abs(expected) < _SIGHT_M * observer.settings.perception.scale**2)
        chances[near] += 1
        seen[near] += _marked(expected[near], turns, look.marks, slack_m) if len(near) else 0
    return seen.max(axis=1), chances


def _marked(places: Array, turns: Array, marks: Array, slack_m: float) -> Array:
    """For each place and each turn of it, whether a mark lies there."""
    ranges_m, marked = np.abs(places), np.zeros((len(places), len(turns)), bool)
    for mark in marks[np.argsort(np.abs(marks))[:_MOST_MARKS]]:
        rows = np.flatnonzero(np.abs(ranges_m - abs(mark)) < slack_m)
        reach_m = slack_m + abs(mark) * math.radians(_COMPASS_STEP_DEG)
        marked[rows] |= np.abs(places[rows, None] * turns - mark) < reach_m
    return marked
