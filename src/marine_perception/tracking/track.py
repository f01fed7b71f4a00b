"""One object over time, in a frame fixed to the ground."""

import math
from collections import deque

import numpy as np

from marine_perception.arrays import Array
from marine_perception.segment.boxes import fit_boxes
from marine_perception.tracking.envelope import DIRECTIONS, VIEW_SIZE, fit_velocity, footprint, make_view

SPRAWL_M = 15.0
"""Longer things are known by their points, since a box round them may hold open water."""
_WINDOW_S = 2.6
_SPARSE_WINDOW_S = 6.0
_MIN_VIEWS = 8
_MAX_VIEWS = 64
_CONFIRMED = 4.0
_MAX_EVIDENCE = 60.0
_MIN_SPEED = 0.3
_MOVED_M = 0.55
_ONE_LABEL = np.zeros(DIRECTIONS, np.int32)


class Track:
    def __init__(self, number: int, time_s: float) -> None:
        self.number = number
        self.born_s = self.seen_s = time_s
        self.box = np.zeros(7)
        """As in `Boxes`, at `seen_s`."""
        self.moving = self.confirmed = self.shore = False
        self.covariance = 10.0 * np.eye(2)
        self.evidence = 0.0
        """Log odds of being something solid."""
        self.hits = 0
        self.seen_by: dict[str, float] = {}
        self.cells: deque[tuple[float, Array]] = deque()
        """Of a sprawling track: times and thinned points of its recent views."""
        self.kin: dict[int, int] = {}
        """By track: at how many scans the two have seemed to be one object."""
        self.fitted = np.zeros(2)
        """The velocity that fits best, whether or not it is significant."""
        self._views = np.zeros((0, VIEW_SIZE))

    @property
    def velocity(self) -> Array:
        return self.fitted if self.moving else np.zeros(2)

    @property
    def settled(self) -> bool:
        """Whether it has been seen long enough to know if it moves."""
        return self.hits >= 4 and self.seen_s - self.born_s > 0.75

    def gate_m(self, time_s: float, range_m: float) -> float:
        """How far outside its carried box a return of it may lie."""
        unseen_s = time_s - self.seen_s
        speed = 5.0 if self.hits < 3 else 2.0 if not self.settled else 0.7 if self.moving else 0.25
        return 0.6 + 0.01 * range_m + min(speed * unseen_s, 1.0 if self.settled and not self.moving else 2.5)

    def lifetime_s(self) -> float:
        """How long it is reported without a return. Rings can miss a buoy for seconds, but foam is soon gone."""
        return min(0.4 + 0.15 * self.evidence, 3.0 if self.moving else 10.0)

    def forgotten(self, time_s: float) -> bool:
        """A track is remembered for longer than it is reported, so that an object keeps its number."""
        return time_s - self.seen_s > (3 * self.lifetime_s() if self.confirmed else 2.5)

    def weigh(self, evidence: float, time_s: float) -> None:
        fading = math.exp(-(time_s - self.seen_s) / (30.0 if self.confirmed else 2.0))
        self.evidence = min(max(self.evidence * fading + evidence, -4.0), _MAX_EVIDENCE)
        self.confirmed = self.evidence > (0.0 if self.confirmed else _CONFIRMED)

    def see(self, xyz: Array, time_s: float, range_m: float) -> None:
        view = np.empty((1, VIEW_SIZE))
        make_view(xyz, time_s, view[0])
        self.hits, self.seen_s = self.hits + 1, time_s
        self._refit(np.concatenate([self._views, view]), range_m)
        if self.box[3] > SPRAWL_M:
            metres = np.floor(xyz[:, 0]) + 1j * np.floor(xyz[:, 1])
            self.cells.append((time_s, xyz[np.unique(metres, return_index=True)[1], :2]))
        while self.cells and self.cells[0][0] < time_s - _WINDOW_S / 2:
            self.cells.popleft()

    def points(self, time_s: float) -> Array:
        return np.concatenate([xy + self.velocity * (time_s - then_s) for then_s, xy in self.cells])

    def absorb(self, other: "Track", range_m: float) -> None:
        self.evidence, self.confirmed = max(self.evidence, other.evidence), self.confirmed or other.confirmed
        self.seen_s, self.seen_by = max(self.seen_s, other.seen_s), other.seen_by | self.seen_by
        self.cells = deque(sorted([*self.cells, *other.cells], key=lambda cells: cells[0]))
        views = np.concatenate([self._views, other._views])
        self._refit(views[np.argsort(views[:, -1], kind="stable")], range_m)

    def _refit(self, views: Array, range_m: float) -> None:
        recent, sparse = np.searchsorted(views[:, -1], (self.seen_s - _WINDOW_S, self.seen_s - _SPARSE_WINDOW_S))
        self._views = views = views[max(min(recent, len(views) - _MIN_VIEWS), sparse, len(views) - _MAX_VIEWS) :]
        length_m = float(self.box[3])
        if len(views) >= 3:
            self.fitted = self.fitted.copy()
            moved_m, reaching = fit_velocity(
                views, self.fitted, 0.1 + 0.001 * range_m + 0.005 * length_m, self.covariance
            )
            needed_m = (_MOVED_M + 0.003 * range_m + 0.04 * length_m) * (0.5 if self.moving else 1.0)
            # The visible stretch of a shore slides along with the vessel, but its ends are ragged, and a hull's are not.
            sharp = length_m < SPRAWL_M or (reaching > (0.2 if self.moving else 0.35) and self.settled)
            self.moving = moved_m > needed_m and math.hypot(*self.fitted) > _MIN_SPEED and sharp
        corners = np.empty((DIRECTIONS, 3))
        footprint(views, self.velocity, corners)
        origin = corners[0] * (1, 1, 0)
        self.box = fit_boxes(corners - origin, _ONE_LABEL)[0].astype(float)
        self.box[:3] += origin
