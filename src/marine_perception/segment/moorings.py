"""Parts a moored boat from the quay that it touches: the quay is a long line, and the boat stands out in front."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.dbscan import dbscan

_MIN_QUAY_M = 22.0
_WALL_M = 0.25
_PROUD_M = 0.5
_MIN_BOAT_M = 2.0
_PAIRS = np.triu_indices(14, 2)


def cast_off(xyz: Array, labels: Array, boxes: Array, eps_m: float) -> bool:
    """Gives each such boat a new label, in place. Returns whether there was one."""
    count = len(boxes)
    for label in np.flatnonzero((boxes[:, 3] > _MIN_QUAY_M) & (boxes[:, 4] > 2 * _PROUD_M)):
        points = np.flatnonzero(labels == label)
        proud_m = _proud_of_wall(xyz[points, :2], float(boxes[label, 6]))
        points, proud_m = points[proud_m > _PROUD_M], proud_m[proud_m > _PROUD_M]
        pieces = dbscan(xyz[points, :2], eps_m, 1)
        lengths_m = fit_boxes(xyz[points], pieces)[:, 3]
        for piece in np.flatnonzero((lengths_m > _MIN_BOAT_M) & (lengths_m < 0.6 * boxes[label, 3])):
            if proud_m[pieces == piece].max() > 3 * _PROUD_M:
                labels[points[pieces == piece]] = count
                count += 1
    return count > len(boxes)


def _proud_of_wall(xy: Array, yaw: float) -> Array:
    """How far each point stands out towards the observer, from the line that runs through most of the cluster."""
    axis = np.array([np.cos(yaw), np.sin(yaw)])
    # One point a metre, the farthest, so that a near, densely seen hull does not outvote the wall behind it.
    farthest_first = xy[np.argsort(-np.abs(xy @ (-axis[1], axis[0])))]
    wall = farthest_first[np.unique(np.floor(farthest_first @ axis), return_index=True)[1]]
    ends = wall[np.linspace(0, len(wall) - 1, 14).astype(int)]
    start, along = ends[_PAIRS[0]], ends[_PAIRS[1]] - ends[_PAIRS[0]]
    normals = along[:, ::-1] * (-1, 1) / np.hypot(*along.T).clip(1e-6)[:, None]
    offsets = (normals * start).sum(axis=1)
    best = np.argmax((np.abs(wall @ normals.T - offsets) < _WALL_M).sum(axis=0) * normals.any(axis=1))
    return (offsets[best] - xy @ normals[best]) * np.sign(offsets[best])
