"""Follows the pipeline through a recording, and notes which track each point is of and where each track went."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.scans import BuoyScan
from marine_perception.fleet import Frame
from marine_perception.geometry import LocalPlane
from marine_perception.labelled import SHIP_CLASSES
from marine_perception.labelling.scans import EARTH, TrackedScan, members
from marine_perception.messages import Alignment, Obstacle
from marine_perception.settings import Settings
from marine_perception.ships.overlap import points_in_boxes
from marine_perception.tracking.stage import Tracker

TIME, X, Y, YAW, LENGTH, WIDTH, SPEED = range(7)
"""The columns of a path. Yaw points the way that the thing moves, if it does."""
_STEP_S = 0.5
_TRACKER_INPUTS = ("ego", "sightings", "alignment", "fused_points", "clusters", "buoy_points")
"""All but the ships, whose boxes would hide the tracks that they cover."""
_PARTNER, _SHIP = 1, 2
_SMALL_M = 15.0


@dataclass
class Track:
    """One vessel's track, as far as the pipeline reported it."""

    vessel: int
    frame: int
    rows: array = field(default_factory=lambda: array("d"))
    kinds: Counter[str] = field(default_factory=Counter)
    """Reports, by their class."""
    returns: int = 0
    best: float = 0.0
    anchor: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The time of its `best` view by the vessel's own LiDAR, and one of its returns then, in the level frame."""
    parts: list[int] = field(default_factory=list)

    @property
    def path(self) -> Array:
        return np.array(self.rows).reshape(-1, SPEED + 1)


class Follower:
    def __init__(self, settings: Mapping[str, Settings]) -> None:
        self._vessels = list(settings)
        self._trackers = {name: Tracker(name, own) for name, own in settings.items()}
        self._plane: LocalPlane | None = None
        self._tracks: dict[int, Track] = {}
        self._covers: dict[int, Counter[int]] = defaultdict(Counter)
        """For a track that has lain in a ship's box: its points since, by the track that they went to."""

    def follow(self, frame: Frame) -> TrackedScan:
        messages, vessel, tracker = frame.messages, self._vessels.index(frame.vessel), self._trackers[frame.vessel]
        (result,) = tracker.process(*(messages[topic] for topic in _TRACKER_INPUTS))
        scan = BuoyScan.of(*(messages[topic] for topic in ("ego", "alignment", "fused_points", "clusters")))
        track = np.where(tracker.tracks.owners > 0, self._code(vessel, tracker.tracks.owners), 0).astype(np.int32)
        reported = {self._code(vessel, abs(it.id), _PARTNER * (it.id < 0)): it for it in result.obstacles}
        ships = {self._code(vessel, it.id, _SHIP): it for it in frame.result.obstacles if it.kind in SHIP_CLASSES}
        _guess_small_craft(reported, [it for it in ships.values() if it.length < _SMALL_M], track, scan.xyz)
        reported |= {code: it for code, it in ships.items() if it.length >= _SMALL_M}
        covering = {code: it for code, it in reported.items() if code in ships or it.id < 0}
        track = self._cover(track, scan.xyz, covering)
        tracked = TrackedScan(vessel, *self._place(vessel, messages["alignment"]), scan, track)
        for code, points in members(track):
            if code in reported:
                self._note(self._tracks.setdefault(code, Track(vessel, tracked.frame)), reported[code], tracked, points)
        return tracked

    def tracks(self) -> dict[int, Track]:
        """One whose points mostly went to a ship or a partner is a part of that, also in the scans before."""
        tracks = dict(self._tracks)
        for code, takers in self._covers.items():
            taker, count = takers.most_common(1)[0]
            earlier = tracks[code].returns - takers[code] if code in tracks else 0
            if taker != code and taker in tracks and count > (takers.total() + earlier) / 3:
                tracks[taker].parts += [code, *(tracks.pop(code).parts if code in tracks else ())]
        return tracks

    def _code(self, vessel: int, number: Any, series: int = 0) -> Any:
        """Of a number, or an array of them. Clusters' tracks, partners and ships each count for themselves."""
        return (3 * number + series) * len(self._vessels) + vessel

    def _cover(self, track: Array, xyz: Array, craft: Mapping[int, Obstacle]) -> Array:
        """A ship or a partner can be several tracks, or part of a quay's. It takes the points in its box."""
        taker = np.array([*craft, 0], np.int32)[_within(xyz, craft.values())]
        after = np.where(taker > 0, taker, track)
        for code, points in members(track):
            if code in self._covers or taker[points].any():
                takers, counts = np.unique(after[points], return_counts=True)
                self._covers[code].update(dict(zip(takers.tolist(), counts.tolist(), strict=True)))
        return after

    def _place(self, vessel: int, alignment: Alignment) -> tuple[int, Array]:
        if (pose := alignment.pose) is None:
            return vessel, alignment.travel
        self._plane = self._plane or LocalPlane(pose.latitude, pose.longitude)
        return EARTH, np.append(self._plane.follow(pose.latitude, pose.longitude), pose.yaw)

    def _note(self, track: Track, obstacle: Obstacle, tracked: TrackedScan, points: Array) -> None:
        scan = tracked.scan
        track.kinds[obstacle.kind] += 1
        track.returns += len(points)
        if tracked.frame == EARTH != track.frame:
            track.frame, track.rows = EARTH, array("d")
        if tracked.frame == track.frame and (not track.rows or scan.time_s - track.rows[-SPEED - 1] >= _STEP_S):
            track.rows.extend(_row(obstacle, tracked))
        own = points[scan.source[points] == 0]
        if (weight := float(scan.solid[own].sum())) > track.best:
            xy = scan.xyz[own, :2]
            x, y = xy[np.hypot(*(xy - np.average(xy, 0, scan.solid[own])).T).argmin()].tolist()
            track.best, track.anchor = weight, (scan.time_s, x, y)


def _within(xyz: Array, craft: Iterable[Obstacle]) -> Array:
    """For each point, the craft that it lies in or above; -1 for none."""
    boxes = np.array([(it.x, it.y, 0, 1.05 * it.length, 1.15 * it.width, 1e3, it.yaw) for it in craft])
    return points_in_boxes(xyz, boxes.reshape(-1, 7), 0.3)


def _guess_small_craft(reported: dict[int, Obstacle], craft: Sequence[Obstacle], track: Array, xyz: Array) -> None:
    """A small craft is one track. It gives that its class and box, but takes no points: a wrong box joins nothing."""
    for number, points in members(1 + _within(xyz, craft)):
        code = Counter(track[points].tolist()).most_common(1)[0][0]
        boat, own = craft[number - 1], reported.get(code)
        if own and own.kind == "unknown" and boat.length / 3 < own.length < 2 * boat.length:
            reported[code] = replace(boat, id=own.id)


def _row(obstacle: Obstacle, tracked: TrackedScan) -> tuple[float, ...]:
    yaw, speed = obstacle.yaw, 0.0
    if obstacle.moving and obstacle.velocity is not None:
        course, speed = math.atan2(obstacle.velocity[1], obstacle.velocity[0]), math.hypot(*obstacle.velocity)
        slender = obstacle.length > 3 * obstacle.width and obstacle.length > 8
        yaw = course + slender * math.remainder(yaw - course, math.pi)
    x, y = tracked.to_map(np.array([obstacle.x, obstacle.y]))
    return tracked.scan.time_s, x, y, yaw + tracked.ground[2], obstacle.length, obstacle.width, speed
