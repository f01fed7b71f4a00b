"""Parts a moored boat from the quay that it touches: the quay is a long line, and the boat stands out in front."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.dbscan import dbscan

MIN_QUAY_M = 22.0
PROUD_M = 0.45
_ON_WALL_M = 0.25
_MIN_WALL_POINTS = 12
_MIN_BOAT_M = 1.5
MIN_BEAM_M = 1.1
MAX_BEAM_M = 12.0
"""What stands out further is another wall, or a pier."""
_LINK_M = 1.5


@dataclass(frozen=True, eq=False)
class Wall:
    start: Array
    end: Array
    normal: Array
    """Towards the observer."""

    def proud_m(self, xy: Array) -> Array:
        """How far each point stands out in front; negative behind."""
        return (xy - self.start) @ self.normal

    def boats(self, xyz: Array, points: Array) -> list[Array]:
        """Those of `points` that make up each boat in front of the wall."""
        proud_m = self.proud_m(xyz[points, :2])
        ahead = proud_m > PROUD_M
        points, proud_m = points[ahead], proud_m[ahead]
        if not len(points) or proud_m.max() < MIN_BEAM_M:
            return []
        pieces = dbscan(xyz[points, :2], _LINK_M, 1)
        lengths_m = fit_boxes(xyz[points], pieces)[:, 3]
        fitting = (lengths_m > _MIN_BOAT_M) & (lengths_m < 0.6 * math.dist(self.start, self.end))
        found = (pieces == piece for piece in np.flatnonzero(fitting))
        return [points[piece] for piece in found if MIN_BEAM_M < proud_m[piece].max() < MAX_BEAM_M]


def find_wall(xy: Array, yaw: float, observer: Array) -> Wall | None:
    """The line along which most of the points lie, roughly in the direction `yaw`, if it is long enough for a quay."""
    start, end, count = _best_line(np.ascontiguousarray(xy - observer, float), yaw)
    length_m = math.dist(start, end)
    if count < _MIN_WALL_POINTS or length_m < MIN_QUAY_M:
        return None
    normal = np.array([start[1] - end[1], end[0] - start[0]]) / length_m
    return Wall(start + observer, end + observer, normal if normal @ start < 0 else -normal)


def cast_off(xyz: Array, labels: Array, boxes: Array) -> bool:
    """Gives a new label, in place, to each boat that is in one cluster with its quay. Returns whether there was one."""
    count = len(boxes)
    for label in np.flatnonzero((boxes[:, 3] > MIN_QUAY_M) & (boxes[:, 4] > MIN_BEAM_M)):
        points = np.flatnonzero(labels == label)
        wall = find_wall(xyz[points, :2], float(boxes[label, 6]), np.zeros(2))
        for boat in wall.boats(xyz, points) if wall else ():
            labels[boat] = count
            count += 1
    return count > len(boxes)


@njit(cache=True)
def _best_line(xy: Array, yaw: float) -> tuple[Array, Array, int]:
    """One point a metre takes part, so that a near, densely seen hull does not outvote the wall behind it."""
    along_m = xy[:, 0] * math.cos(yaw) + xy[:, 1] * math.sin(yaw)
    first_m = along_m.min()
    picks = np.full(int(along_m.max() - first_m) + 1, -1)
    for i in range(len(xy)):
        picks[int(along_m[i] - first_m)] = i
    spots = xy[picks[picks >= 0]]
    stride, best, ends = len(spots) // 16 + 1, 0, (0, 0)
    for a in range(0, len(spots), stride):
        for b in range(a + 3 * stride, len(spots), stride):
            dx, dy = spots[b, 0] - spots[a, 0], spots[b, 1] - spots[a, 1]
            limit, count, first, last = _ON_WALL_M * math.hypot(dx, dy), 0, a, b
            for i in range(len(spots)):
                if abs((spots[i, 0] - spots[a, 0]) * dy - (spots[i, 1] - spots[a, 1]) * dx) < limit:
                    count, first, last = count + 1, min(first, i), max(last, i)
            if count > best:
                best, ends = count, (first, last)
    return spots[ends[0]], spots[ends[1]], best
