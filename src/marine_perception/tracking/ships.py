"""Follows the Ship Detector's boxes from scan to scan, in the tracks' frame."""

import math
from collections import Counter

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Ships
from marine_perception.ships.overlap import iou_bev, points_in_boxes
from marine_perception.tracking.returns import Returns
from marine_perception.tracking.table import TRACK
from marine_perception.tracking.tracks import feed

_LEAST_SCORE, _FIRST_SCORE = 0.2, 0.4
_SAME_IOU = 0.1
_LEAST_GAIN = 0.25
_MEMORY = 0.85
"""Of a ship's belief, from one scan to the next."""
_LIFETIME_S = 2.0
_MARGIN_M = 1.0
_OWN_MOTION_M = 15.0
"""Longer ships fall apart into several clusters, so their motion is fitted to all the returns in their box."""


class Ship:
    def __init__(self, box: Array, time_s: float) -> None:
        self.box, self.found_s = box.copy(), time_s
        self.belief = 0.0
        """A running mean of the detector's score, with 0 for a scan that has returns of it and no detection."""
        self.number = 0
        """0 until it is reported."""
        self.velocity = np.zeros(2)
        self.motion = np.zeros(1, TRACK)
        self.motion["born_s"], self.motion["seen_s"], self.motion["seen_by_s"] = time_s, time_s, -np.inf
        self._votes: Counter[str] = Counter()
        self._found = 0

    @property
    def kind(self) -> str:
        return self._votes.most_common(1)[0][0]

    def see(self, box: Array, kind: str, score: float, time_s: float) -> None:
        """One scan cannot always tell bow from stern, so the heading is averaged as an axis."""
        self._found, self.found_s = self._found + 1, time_s
        step = box - self.box
        step[6] = math.remainder(step[6], math.pi)
        self.box += max(1 / self._found, _LEAST_GAIN) * step
        self._votes[kind] += score  # type: ignore[assignment]
        self.belief += (1 - _MEMORY) * (score - self.belief)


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
        counts = np.bincount(owners + 1, minlength=len(self.ships) + 1)[1:]
        for index, ship in enumerate(self.ships):
            if counts[index] and ship.found_s < self._time_s:
                ship.belief *= _MEMORY
            if counts[index] and ship.box[3] > _OWN_MOTION_M:
                feed(ship.motion, np.where(owners == index, np.int32(0), np.int32(-1)), returns)
