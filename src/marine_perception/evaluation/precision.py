"""Average precision at 40 recall points (AP40), with the detections of a whole set sorted together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.labelled import LabelledScan
from marine_perception.messages import Ships
from marine_perception.ships.overlap import iou_3d, iou_bev

_RECALLS = np.arange(1, 41) / 40
_EXCUSED_IOU = 0.1


@dataclass(frozen=True)
class Question:
    """Which ships count, and what counts as finding one."""

    kind: str | None = None
    """None takes all classes as one."""
    iou: float = 0.5
    metric: str = "3d"
    """Or `bev`."""
    difficulty: str = "moderate"
    range_m: tuple[float, float] = (0.0, math.inf)
    """Of a box's centre from the LiDAR."""


@dataclass(frozen=True, eq=False)
class Curve:
    """Precision and recall after each detection, best first."""

    precision: Array
    recall: Array
    ships: int

    @property
    def ap(self) -> float:
        """From 0 to 100; NaN where no ship counts."""
        best_from_here = np.append(np.maximum.accumulate(self.precision[::-1])[::-1], 0.0)
        reached = best_from_here[np.searchsorted(self.recall, _RECALLS - 1e-9)]
        return 100 * float(reached.mean()) if self.ships else math.nan


class Match:
    """One scan's detections beside its labels. It keeps no points, so a whole set of these is small."""

    def __init__(self, scan: LabelledScan, found: Ships) -> None:
        order = np.argsort(-found.scores, kind="stable")
        self.truth = replace(scan, xyz=scan.xyz[:0].copy(), intensity=scan.intensity[:0].copy())
        self._scores, self._kinds, boxes = found.scores[order], np.array(found.kinds, str)[order], found.boxes[order]
        self._true_kinds = np.array(scan.kinds, str)
        self._iou = {"3d": iou_3d(boxes, scan.boxes), "bev": iou_bev(boxes, scan.boxes)}
        self._ranges_m = [np.hypot(*(each[:, :2] - scan.lidar_m[:2]).T) for each in (boxes, scan.boxes)]

    def judge(self, question: Question) -> tuple[Array, Array, int]:
        """The scores of the detections that count, whether each is right, and the number of ships that count.

        A wrong detection is left out if it is out of range, or lies mostly on a ship that is too hard or out of range.
        """
        near_m, far_m = question.range_m
        in_range, true_in_range = ((near_m <= each) & (each < far_m) for each in self._ranges_m)
        fair = self.truth.within(question.difficulty) & true_in_range
        counted = fair & (self._true_kinds == question.kind) if question.kind else fair
        rows = np.flatnonzero(self._kinds == question.kind) if question.kind else np.arange(len(self._kinds))
        iou, right = self._iou[question.metric][rows] * counted, np.zeros(len(rows), bool)
        for row in np.flatnonzero((iou >= question.iou).any(axis=1)):
            if iou[row].max() >= question.iou:
                right[row], iou[:, iou[row].argmax()] = True, 0
        on_fair, on_unfair = (self._iou["bev"][rows].max(axis=1, initial=0, where=each) for each in (fair, ~fair))
        kept = right | (in_range[rows] & (on_unfair <= np.maximum(on_fair, _EXCUSED_IOU)))
        return self._scores[rows[kept]], right[kept], int(counted.sum())


def curve(matches: Sequence[Match], question: Question) -> Curve:
    judged = [match.judge(question) for match in matches]
    scores, right = (np.concatenate([np.zeros(0), *(each[part] for each in judged)]) for part in (0, 1))
    hits, ships = np.cumsum(right[np.lexsort((right, -scores))]), sum(each[2] for each in judged)
    return Curve(hits / np.arange(1, len(hits) + 1), hits / max(ships, 1), ships)


def average_precision(matches: Sequence[Match], question: Question) -> float:
    return curve(matches, question).ap


def mean_precision(matches: Sequence[Match], kinds: Sequence[str], question: Question) -> float:
    """The mean over those of `kinds` that have a ship that counts."""
    each = [ap for kind in kinds if not math.isnan(ap := average_precision(matches, replace(question, kind=kind)))]
    return sum(each) / len(each) if each else math.nan
