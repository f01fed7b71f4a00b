"""Follows the Ship Detector's boxes from scan to scan, in the tracks' frame."""

import math
from collections import defaultdict, deque

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Ships
from marine_perception.ships.overlap import iou_bev, points_in_boxes
from marine_perception.tracking.returns import Returns
from marine_perception.tracking.track import MIN_SPEED

_LEAST_SCORE, _FIRST_SCORE = 0.2, 0.4
_SAME_IOU = 0.1
_LEAST_GAIN = 0.25
_MEMORY = 0.85
"""Of a ship's belief, from one scan to the next."""
_LIFETIME_S = 2.0
_MARGIN_M = 1.0
_MAX_CENTRES, _MIN_SPAN_S = 50, 1.2
_SCATTER_M, _SCATTER_SHARE, _SCANS_PER_ERROR = 0.2, 0.003, 4
"""A centre is never taken to be surer than this, plus a share of the length; and its error lasts for several scans."""
_SIGNIFICANT, _STILL_SIGNIFICANT = 3.5, 2.0


class Ship:
    def __init__(self, box: Array, time_s: float) -> None:
        self.box, self.found_s = box.copy(), time_s
        self.belief = 0.0
        """A running mean of the detector's score, with 0 for a scan that has returns of it and no detection."""
        self.number = 0
        """0 until it is reported."""
        self.velocity = np.zeros(2)
        """At which the box is carried from scan to scan."""
        self.moving = False
        self.sources: list[int] = []
        """The vessels that last had returns of it."""
        self._centres: deque[tuple[float, float, float]] = deque(maxlen=_MAX_CENTRES)
        self._votes: dict[str, float] = defaultdict(float)
        self._found = 0

    @property
    def kind(self) -> str:
        return max(self._votes, key=self._votes.__getitem__)

    def see(self, box: Array, kind: str, score: float, time_s: float) -> None:
        """One scan cannot always tell bow from stern, so the heading is averaged as an axis."""
        self._found, self.found_s = self._found + 1, time_s
        step = box - self.box
        step[6] = math.remainder(step[6], math.pi)
        self.box += max(1 / self._found, _LEAST_GAIN) * step
        self._votes[kind] += score
        self.belief += (1 - _MEMORY) * (score - self.belief)
        self._centres.append((time_s, box[0], box[1]))

    def fit_motion(self) -> tuple[Array, Array] | None:
        """The velocity of a straight line through its last centres, and the covariance; None while they are too few.

        The velocity is zero unless it is significant, which `moving` then says.
        """
        if len(self._centres) < 2 * _SCANS_PER_ERROR or self._centres[-1][0] - self._centres[0][0] < _MIN_SPAN_S:
            return None
        rows = np.array(self._centres)
        rows -= rows.mean(axis=0)
        times, spread = rows[:, 0], rows[:, 0] @ rows[:, 0]
        velocity = times @ rows[:, 1:] / spread
        errors = rows[:, 1:] - np.outer(times, velocity)
        scatter = errors.T @ errors / (len(rows) - 2) + (_SCATTER_M + _SCATTER_SHARE * self.box[3]) ** 2 * np.eye(2)
        covariance = scatter * _SCANS_PER_ERROR / spread
        significance = math.sqrt(velocity @ np.linalg.solve(covariance, velocity))
        needed = _STILL_SIGNIFICANT if self.moving else _SIGNIFICANT
        self.moving = significance > needed and math.hypot(*velocity) > MIN_SPEED
        return velocity * self.moving, covariance


class ShipTracks:
    def __init__(self) -> None:
        self.ships: list[Ship] = []
        self._time_s = 0.0

    def update(self, found: Ships | None, returns: Returns, travel: Array) -> None:
        """`travel` is the pose of the level frame, in which the boxes were `found`."""
        step_s, self._time_s = returns.time_s - self._time_s, returns.time_s
        self.ships = [ship for ship in self.ships if self._time_s - ship.found_s < _LIFETIME_S]
        for ship in self.ships:
            ship.box[:2] += ship.velocity * step_s
        if found is not None and len(found.boxes):
            boxes = found.boxes.astype(float)
            boxes[:, :2], boxes[:, 6] = (
                boxes[:, :2] @ planar_rotation(travel[2]).T + travel[:2],
                boxes[:, 6] + travel[2],
            )
            self._match(boxes, found)
        if self.ships:
            self._take_returns(returns)

    def _match(self, boxes: Array, found: Ships) -> None:
        overlap = iou_bev(boxes, np.array([ship.box for ship in self.ships]))
        taken = np.zeros(len(self.ships), bool)
        for row in np.argsort(-found.scores).tolist():
            score, free = float(found.scores[row]), overlap[row] * ~taken
            if score >= _LEAST_SCORE and free.max(initial=0) > _SAME_IOU:
                ship, taken[free.argmax()] = self.ships[free.argmax()], True
            elif score >= _FIRST_SCORE and overlap[row].max(initial=0) <= _SAME_IOU:
                self.ships.append(ship := Ship(boxes[row], self._time_s))
            else:
                continue
            ship.see(boxes[row], found.kinds[row], score, self._time_s)

    def _take_returns(self, returns: Returns) -> None:
        owners = points_in_boxes(returns.xyz, np.array([ship.box for ship in self.ships]), _MARGIN_M)
        counts = np.zeros((len(self.ships) + 1, returns.source.max(initial=0) + 1), bool)
        counts[owners, returns.source] = True
        for ship, seen_by in zip(self.ships, counts, strict=False):
            if seen_by.any():
                ship.sources = np.flatnonzero(seen_by).tolist()
                ship.belief *= _MEMORY if ship.found_s < self._time_s else 1.0
