"""One object over time, in a frame fixed to the ground."""

import math
from collections import deque

import numpy as np

from marine_perception.arrays import Array
from marine_perception.segment.boxes import fit_boxes
from marine_perception.tracking.envelope import DIRECTIONS, VIEW_SIZE, fit_velocity, footprint, make_view

SPRAWL_M = 15.0
"""Longer things are known by their points, since a box round them may hold open water."""
_RAGGED_M = 22.0
_WINDOW_S = 2.6
_SPARSE_WINDOW_S = 6.0
_MIN_VIEWS = 8
_MAX_VIEWS = 64
_CONFIRMED = 4.0
_MAX_EVIDENCE = 60.0
_QUALITY_SPREAD = 3.0
_MIN_SPEED = 0.3
_MOVED_M = 0.55
_ONE_LABEL = np.zeros(DIRECTIONS, np.int32)


class Track:
    def __init__(self, number: int, time_s: float) -> None:
        self.number = number
        self.born_s = self.seen_s = time_s
        self.box = np.zeros(7)
        """As in `Boxes`, at `seen_s`."""
        self.moving = self.confirmed = self.shown = self.shore = False
        self.covariance = 10.0 * np.eye(2)
        self.evidence = 0.0
        """Log odds of being something solid."""
        self.quality = self.mean_log_odds = 0.0
        """Running means of the best and of the mean log odds among a view's points."""
        self.hits = self.returns = self.last_returns = self.most_returns = 0
        self.recent_hits = 0.0
        self._stirred = 0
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

    @property
    def least_log_odds(self) -> float:
        """A return much less sure than the track's usual ones is of its wake or its spray."""
        return min(self.quality - _QUALITY_SPREAD, 2.5) if self.confirmed else -math.inf

    def gate_m(self, time_s: float, range_m: float) -> float:
        """How far outside its carried box a return of it may lie."""
        unseen_s = time_s - self.seen_s
        speed = (
            (0.7 if self.moving else 0.25)
            if self.settled
            else 1.0
            if self.evidence < 2
            else 5.0
            if self.hits < 3
            else 2.0
        )
        return 0.6 + 0.01 * range_m + min(speed * unseen_s, 1.0 if self.settled and not self.moving else 2.5)

    def lifetime_s(self) -> float:
        """How long it is reported without a return. Rings can miss a buoy for seconds, but foam is soon gone."""
        return min(0.4 + 0.15 * self.evidence, 3.0 if self.moving else 10.0)

    def is_due(self, time_s: float) -> bool:
        """Whether its summed evidence alone calls for a report."""
        return self.confirmed and time_s - self.seen_s < self.lifetime_s()

    def is_plain(self, time_s: float) -> bool:
        """Whether it has just been seen so clearly that nothing may talk it away."""
        return self.seen_s == time_s and self.last_returns >= 5 and self.mean_log_odds > 5.0

    def forgotten(self, time_s: float) -> bool:
        """A track is remembered for longer than it is reported, so that an object keeps its number."""
        return time_s - self.seen_s > (3 * self.lifetime_s() if self.confirmed else 2.5)

    def weigh(self, log_odds: Array, time_s: float) -> None:
        """Takes the log odds of a view's points. Their errors go together, so many count for little more than a few."""
        count, unseen_s, share = len(log_odds), time_s - self.seen_s, max(1 / (self.hits + 1), 0.15)
        mean = float(log_odds.sum()) / count
        kept = self.evidence * math.exp(-unseen_s / (30.0 if self.confirmed else 2.0))
        self.evidence = min(max(kept + mean * min(0.4 + 0.2 * count, 1.6), -4.0), _MAX_EVIDENCE)
        self.confirmed = self.evidence > (0.0 if self.confirmed else _CONFIRMED)
        self.quality += share * (float(log_odds.max()) - self.quality)
        self.mean_log_odds += share * (mean - self.mean_log_odds)
        self.recent_hits = self.recent_hits * math.exp(-unseen_s) + 1
        self.returns, self.last_returns, self.most_returns = self.returns + count, count, max(self.most_returns, count)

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
        if not other.confirmed or other.quality < self.quality - _QUALITY_SPREAD / 2:
            return
        self.evidence = max(self.evidence, other.evidence)
        self.seen_s, self.seen_by = max(self.seen_s, other.seen_s), other.seen_by | self.seen_by
        self.cells = deque(sorted([*self.cells, *other.cells], key=lambda cells: cells[0]))
        views = np.concatenate([self._views, other._views])
        self._refit(views[np.argsort(views[:, -1], kind="stable")], range_m)

    def _refit(self, views: Array, range_m: float) -> None:
        recent, sparse = np.searchsorted(views[:, -1], (self.seen_s - _WINDOW_S, self.seen_s - _SPARSE_WINDOW_S))
        self._views = views = views[max(min(recent, len(views) - _MIN_VIEWS), sparse, len(views) - _MAX_VIEWS) :]
        corners = np.empty((DIRECTIONS, 3))
        if len(views) >= 3:
            self._fit_motion(views, range_m, footprint(views, self.fitted, corners))
        footprint(views, self.velocity, corners)
        origin = corners[0] * (1, 1, 0)
        self.box = fit_boxes(corners - origin, _ONE_LABEL)[0].astype(float)
        self.box[:3] += origin

    def _fit_motion(self, views: Array, range_m: float, length_m: float) -> None:
        self.fitted = self.fitted.copy()
        moved_m, reaching = fit_velocity(views, self.fitted, 0.1 + 0.001 * range_m + 0.005 * length_m, self.covariance)
        significance = moved_m / (_MOVED_M + 0.003 * range_m + 0.04 * length_m)
        # The visible stretch of a shore slides along with the vessel, but its ends are ragged, and a hull's are not.
        ragged = length_m > _RAGGED_M and not (reaching > (0.15 if self.moving else 0.35) and self.settled)
        stirs = significance > (0.4 if self.moving else 1.0) and math.hypot(*self.fitted) > _MIN_SPEED and not ragged
        self._stirred = self._stirred + 1 if stirs else 0
        self.moving = stirs and (self.moving or self._stirred >= 2 or (significance > 2 and len(views) > 3))
