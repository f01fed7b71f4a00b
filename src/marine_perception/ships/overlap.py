"""Overlap of upright boxes: rows of centre x, y, z, length, width, height, yaw."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array


def iou_bev(a: Array, b: Array) -> Array:
    """(N, M) intersection over union, seen from above."""
    a, b = _rows(a), _rows(b)
    return _over_union(_shared_areas(a, b), a[:, 3] * a[:, 4], b[:, 3] * b[:, 4])


def iou_3d(a: Array, b: Array) -> Array:
    """(N, M) intersection over union of the volumes."""
    a, b = _rows(a), _rows(b)
    top = np.minimum.outer(a[:, 2] + a[:, 5] / 2, b[:, 2] + b[:, 5] / 2)
    bottom = np.maximum.outer(a[:, 2] - a[:, 5] / 2, b[:, 2] - b[:, 5] / 2)
    return _over_union(_shared_areas(a, b) * np.maximum(top - bottom, 0), a[:, 3:6].prod(1), b[:, 3:6].prod(1))


def suppress(boxes: Array, scores: Array, max_iou: float) -> Array:
    """Indices of the boxes, best first, that overlap no better one by more than `max_iou` from above."""
    order = np.argsort(-scores, kind="stable")
    return order[_unbeaten(_rows(boxes)[order], float(max_iou))]


def points_in_boxes(xyz: Array, boxes: Array, margin_m: float = 0.0) -> Array:
    """For each point, the first box that holds it when grown by `margin_m` on every side; -1 for none."""
    return _owners(np.ascontiguousarray(xyz, np.float32), _rows(boxes), float(margin_m))


def _rows(boxes: Array) -> Array:
    return np.ascontiguousarray(boxes, np.float64).reshape(-1, 7)


def _over_union(shared: Array, size_a: Array, size_b: Array) -> Array:
    return shared / np.maximum(np.add.outer(size_a, size_b) - shared, 1e-12)


@njit(cache=True)
def _shared_area(a: Array, b: Array, polygon: Array, clipped: Array) -> float:
    """Clips b's outline, in a's frame, by each of a's sides in turn (Sutherland and Hodgman)."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    if not 2 * math.hypot(dx, dy) < math.hypot(a[3], a[4]) + math.hypot(b[3], b[4]):
        return 0.0
    cos_a, sin_a, cos, sin = math.cos(a[6]), math.sin(a[6]), math.cos(b[6] - a[6]), math.sin(b[6] - a[6])
    for corner in range(4):
        x, y = b[3] * (0.5 if corner % 3 == 0 else -0.5), b[4] * (0.5 if corner < 2 else -0.5)
        polygon[corner, 0] = dx * cos_a + dy * sin_a + x * cos - y * sin
        polygon[corner, 1] = dy * cos_a - dx * sin_a + x * sin + y * cos
    count = 4
    for side in range(4):
        axis, sign, made = side % 2, 1.0 if side < 2 else -1.0, 0
        for this in range(count):
            after = (this + 1) % count
            start, end = a[3 + axis] / 2 - sign * polygon[this, axis], a[3 + axis] / 2 - sign * polygon[after, axis]
            if start >= 0:
                clipped[made, 0], clipped[made, 1] = polygon[this, 0], polygon[this, 1]
                made += 1
            if (start >= 0) != (end >= 0):
                for each in range(2):
                    step = polygon[after, each] - polygon[this, each]
                    clipped[made, each] = polygon[this, each] + step * start / (start - end)
                made += 1
        polygon, clipped, count = clipped, polygon, made
    twice = 0.0
    for this in range(count):
        after = (this + 1) % count
        twice += polygon[this, 0] * polygon[after, 1] - polygon[after, 0] * polygon[this, 1]
    return abs(twice) / 2


@njit(cache=True)
def _shared_areas(a: Array, b: Array) -> Array:
    areas, polygon, clipped = np.zeros((len(a), len(b))), np.empty((64, 2)), np.empty((64, 2))
    for row in range(len(a)):
        for column in range(len(b)):
            areas[row, column] = _shared_area(a[row], b[column], polygon, clipped)
    return areas


@njit(cache=True)
def _unbeaten(boxes: Array, max_iou: float) -> Array:
    kept, polygon, clipped = np.ones(len(boxes), np.bool_), np.empty((64, 2)), np.empty((64, 2))
    for better in range(len(boxes)):
        if kept[better]:
            for worse in range(better + 1, len(boxes)):
                a, b = boxes[better], boxes[worse]
                shared = _shared_area(a, b, polygon, clipped) if kept[worse] else 0.0
                kept[worse] &= shared <= max_iou * (a[3] * a[4] + b[3] * b[4] - shared)
    return kept


@njit(cache=True)
def _owners(xyz: Array, boxes: Array, margin_m: float) -> Array:
    owners = np.full(len(xyz), -1, np.int32)
    for index in range(len(boxes) - 1, -1, -1):
        box = boxes[index]
        x, y, z, cos, sin = box[0], box[1], box[2], math.cos(box[6]), math.sin(box[6])
        along, across, up = box[3] / 2 + margin_m, box[4] / 2 + margin_m, box[5] / 2 + margin_m
        for point in range(len(xyz)):
            dx, dy = xyz[point, 0] - x, xyz[point, 1] - y
            if abs(dy * cos - dx * sin) <= across and abs(dx * cos + dy * sin) <= along:  # noqa: SIM102
                if abs(xyz[point, 2] - z) <= up:
                    owners[point] = index
    return owners
