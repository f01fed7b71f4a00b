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
_MAX_BOXES, _MIN_SPAN_S = 50, 1.2
_SCATTER_M, _SCATTER_SHARE, _SCANS_PER_ERROR = 0.2, 0.003, 4
"""A box's end is never taken as surer than this, plus a share of the length; and its error lasts several scans."""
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
        self._ends: deque[Array] = deque(maxlen=_MAX_BOXES)
        """Of each box: its time, then x and y of one end, and of the other."""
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
        half = planar_rotation(self.box[6] + math.remainder(box[6] - self.box[6], math.pi))[:, 0] * box[3] / 2
        self._ends.append(np.array([time_s, *(box[:2] + half), *(box[:2] - half)]))

    def fit_motion(self) -> tuple[Array, Array] | None:
        """Its velocity and the covariance; None while its boxes are too few.

        The detector guesses the end that it cannot see, so each end gets a straight line, and the steadier counts more.
        The velocity is zero unless it is significant, which `moving` then says.
        """
        if len(self._ends) < 2 * _SCANS_PER_ERROR or self._ends[-1][0] - self._ends[0][0] < _MIN_SPAN_S:
            return None
        rows = np.array(self._ends)
        rows -= rows.mean(axis=0)
        times, spread = rows[:, 0], rows[:, 0] @ rows[:, 0]
        slopes = times @ rows[:, 1:] / spread
        errors = (rows[:, 1:] - np.outer(times, slopes)).reshape(-1, 2, 2)
        least = (_SCATTER_M + _SCATTER_SHARE * self.box[3]) ** 2 * np.eye(2)
        weights = np.linalg.inv(np.einsum("nei,nej->eij", errors, errors) / (len(rows) - 2) + least)
        scatter = np.linalg.inv(weights.sum(axis=0))
        velocity = scatter @ np.einsum("eij,ej->i", weights, slopes.reshape(2, 2))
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
        first = not self._time_s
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
        for ship in self.ships if first else ():  # A lone scan has only itself to go by.
            ship.belief /= 1 - _MEMORY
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
