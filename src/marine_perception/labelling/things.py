"""What the user is asked to name: tracks, joined where two vessels saw one thing or one lost it and found it again."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from marine_perception.arrays import Array
from marine_perception.labelling.following import LENGTH, SPEED, TIME, WIDTH, YAW, Track, X, Y

_FEWEST_REPORTS = 5
_XY = slice(X, Y + 1)


@dataclass(frozen=True, eq=False)
class Thing:
    tracks: tuple[int, ...]
    """As `TrackedScan.track` numbers them."""
    frame: int
    paths: Mapping[int, Array]
    """By vessel, since each has its own error of position."""
    guess: str = ""
    returns: int = 0
    anchor: tuple[int, float, float, float] = (0, 0.0, 0.0, 0.0)
    """A vessel, a time, and where one of its returns then lay in that vessel's level frame."""

    @cached_property
    def path(self) -> Array:
        return _by_time(list(self.paths.values()))

    @cached_property
    def moving(self) -> bool:
        return bool((self.path[:, SPEED] > 0).mean() > 0.3)

    @cached_property
    def size_m(self) -> Array:
        """Length and width."""
        return np.quantile(self.path[:, [LENGTH, WIDTH]], 0.75, axis=0)

    @cached_property
    def place(self) -> Array:
        return np.median(self.path[:, _XY], axis=0)

    def at(self, vessel: int, time_s: float) -> tuple[Array, float]:
        """Its centre and yaw on the map."""
        path = self.paths.get(vessel, self.path)
        middle = int(np.searchsorted(path[:, TIME], time_s))
        near = path[max(middle - 4, 0) : middle + 4]
        centre = np.array([np.interp(time_s, near[:, TIME], near[:, axis]) for axis in (X, Y)])
        return centre, _axis(near) if self.moving else self._steady_yaw

    @cached_property
    def _steady_yaw(self) -> float:
        return _axis(self.path)


def propose(tracks: Mapping[int, Track], scale: float) -> list[Thing]:
    """The things with the most returns come first."""
    codes = list(tracks)
    pieces = [Thing((), each.frame, {each.vessel: each.path}, _guess(each.kinds)) for each in tracks.values()]
    groups: dict[int, dict[int, Track]] = {}
    for code, group in zip(codes, linked(pieces, 0.8 * scale, _alike).tolist(), strict=True):
        groups.setdefault(group, {})[code] = tracks[code]
    most = max((track.kinds.total() for track in tracks.values()), default=0)
    things = [
        _thing(group)
        for group in groups.values()
        if any(track.best for track in group.values())
        and sum(track.kinds.total() for track in group.values()) >= min(_FEWEST_REPORTS, most)
    ]
    return sorted(things, key=lambda thing: -thing.returns)


def joined(things: Sequence[Thing]) -> Thing:
    vessels = {vessel for thing in things for vessel in thing.paths}
    paths = {vessel: _by_time([it.paths[vessel] for it in things if vessel in it.paths]) for vessel in vessels}
    return Thing(tuple(code for thing in things for code in thing.tracks), things[0].frame, paths)


def linked(things: Sequence[Thing], gate_m: float, allowed: Callable[[Thing, Thing], bool]) -> Array:
    """A group number for each. Things are linked if they lie together: at the same times, or both at rest."""
    spans = [(thing.path[:, _XY], gate_m + thing.size_m[0] / 4) for thing in things]
    low = np.array([xy.min(axis=0) - reach_m for xy, reach_m in spans]).reshape(-1, 2)
    high = np.array([xy.max(axis=0) + reach_m for xy, reach_m in spans]).reshape(-1, 2)
    pairs = [
        (first, second)
        for first, a in enumerate(things)
        for second in np.flatnonzero(((low[:first] < high[first]) & (high[:first] > low[first])).all(axis=1)).tolist()
        if a.frame == (b := things[second]).frame
        and allowed(a, b)
        and _gap_m(a, b) < gate_m + min(a.size_m[0], b.size_m[0]) / 4
    ]
    edges = np.array(pairs, int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(pairs)), edges), (len(things),) * 2), directed=False)[1]


def _alike(a: Thing, b: Thing) -> bool:
    """Of about one size, and not two tracks that one vessel held side by side."""
    small, large = sorted((a.size_m[0], b.size_m[0]))
    side_by_side = a.paths.keys() == b.paths.keys() and len(_during(a, b)) > 2
    return large < 2.5 * small + 0.5 and not side_by_side and "shore" not in (a.guess, b.guess)


def _gap_m(a: Thing, b: Thing) -> float:
    if len(rows := _during(a, b)) > 1:
        others = [np.interp(rows[:, TIME], b.path[:, TIME], b.path[:, axis]) for axis in (X, Y)]
        return float(np.median(np.hypot(*(rows[:, _XY].T - others))))
    return np.inf if a.moving or b.moving else float(np.hypot(*(a.place - b.place)))


def _during(a: Thing, b: Thing) -> Array:
    times = a.path[:, TIME]
    return a.path[(times >= b.path[0, TIME]) & (times <= b.path[-1, TIME])]


def _thing(group: Mapping[int, Track]) -> Thing:
    tracks = list(group.values())
    whole = joined([Thing((code, *it.parts), it.frame, {it.vessel: it.path}) for code, it in group.items()])
    best, guess = max(tracks, key=lambda track: track.best), _guess(sum((it.kinds for it in tracks), Counter()))
    returns = sum(track.returns for track in tracks)
    return Thing(whole.tracks, whole.frame, whole.paths, guess, returns, (best.vessel, *best.anchor))


def _guess(kinds: Counter[str]) -> str:
    """A class builds up over scans, so `unknown` counts for less."""
    kind = max(kinds, key=lambda kind: kinds[kind] * (0.3 if kind == "unknown" else 1))
    return "" if kind == "unknown" else kind


def _by_time(paths: Sequence[Array]) -> Array:
    rows = np.concatenate(paths)
    return rows[np.argsort(rows[:, TIME], kind="stable")]


def _axis(rows: Array) -> float:
    """The mean of the boxes' long axes, pointing the way that the thing moved."""
    turns = np.exp(1j * rows[:, YAW])
    axis = np.angle((turns**2 * rows[:, LENGTH] ** 2 * (rows[:, SPEED] + 0.01)).sum()) / 2
    return float(axis + np.pi * ((np.cos(rows[:, YAW] - axis) * rows[:, SPEED]).sum() < 0))
