"""Clusters of solid returns, and what can be said of each from one scan."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array, Boxes, Labels, Marks
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.dbscan import dbscan
from marine_perception.segment.moorings import cast_off

EPS_M = 0.8


def find_clusters(xyz: Array, used: Array | None = None, scale: float = 1.0) -> tuple[Labels, Boxes]:
    """Clusters the `used` points from above, since rings lie metres apart in height. A lone return is a cluster."""
    if scale != 1:
        labels, _ = find_clusters(xyz / scale, used)
        return labels, fit_boxes(xyz, labels)
    labels = np.full(len(xyz), -1, np.int32)
    chosen = slice(None) if used is None or used.all() else used
    labels[chosen] = dbscan(xyz[chosen, :2], EPS_M, 1)
    boxes = fit_boxes(xyz, labels)
    return (labels, fit_boxes(xyz, labels)) if cast_off(xyz, labels, boxes) else (labels, boxes)


@njit(cache=True)
def find_marks(xyz: Array, solid: Array, labels: Array, boxes: Array) -> Marks:
    """See `Segments.marks`. Sideways the centre is midway between the edges; in depth it is behind the seen face."""
    sums = np.zeros((len(boxes), 5))
    sums[:, 3], sums[:, 4] = np.inf, -np.inf
    along = np.empty((len(boxes), 2))
    for c in range(len(boxes)):
        bearing = math.atan2(boxes[c, 1], boxes[c, 0])
        along[c] = math.cos(bearing), math.sin(bearing)
    surest = np.zeros(len(boxes))
    for i in range(len(xyz)):
        if labels[i] >= 0:
            surest[labels[i]] = max(surest[labels[i]], solid[i])
    for i in range(len(xyz)):
        c = labels[i]
        if c >= 0 and solid[i] >= 0.5 * surest[c]:
            side = xyz[i, 1] * along[c, 0] - xyz[i, 0] * along[c, 1]
            sums[c, 0] += 1
            sums[c, 1] += solid[i]
            sums[c, 2] += xyz[i, 0] * along[c, 0] + xyz[i, 1] * along[c, 1]
            sums[c, 3], sums[c, 4] = min(sums[c, 3], side), max(sums[c, 4], side)
    marks = np.zeros((len(boxes), 4), np.float32)
    for c in range(len(boxes)):
        count, solidity, depth, right, left = sums[c]
        depth, side = depth / count + min(0.25 * (left - right), 0.4 + 0.05 * (left - right), 1.0), (left + right) / 2
        x, y = depth * along[c, 0] - side * along[c, 1], depth * along[c, 1] + side * along[c, 0]
        marks[c] = x, y, np.float64(boxes[c, 3]), solidity / count
    return marks
