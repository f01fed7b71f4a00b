"""Upright boxes round clusters.

A LiDAR sees one or two sides of a hull. The smallest rectangle round such an L often lies along its diagonal, so the
direction is instead the one that puts the points closest to the rectangle's edges (after Zhang et al. 2017).
"""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array, Boxes, Labels, Points
from marine_perception.errors import InputError

SEARCH_POINTS = 96
"""The direction is searched on at most this many of a cluster's points; the box then holds them all."""
COARSE_STEPS = 12
TOLERANCE_M = 0.03
"""The search ends when a step would move the box's ends by less than this."""
SIZE_WEIGHT = 0.05
"""Cost of a metre of length or width, against a metre of mean distance to an edge. Decides for few points."""


def fit_boxes(xyz: Points, labels: Labels) -> Boxes:
    """Return a box for each label from 0 to the greatest, with yaw in [-pi/2, pi/2).

    Negative labels are ignored, and a label with no points has a row of zeros.
    """
    if xyz.shape != (len(labels), 3):
        raise InputError(f"{len(labels)} labels need points of shape ({len(labels)}, 3), not {xyz.shape}")
    # Copies, so that strided or read-only input needs no compiled variant of its own.
    return _fit_all(xyz.astype(np.float32, order="C"), labels.astype(np.int32))


@njit(cache=True, nogil=True)
def _fit_all(xyz: Array, labels: Array) -> Array:
    count = 0
    for label in labels:
        count = max(count, label + 1)
    ends, axes = np.zeros(count, np.int64), np.empty((3, len(labels)), np.float32)
    boxes = np.zeros((count, 7), np.float32)
    _group(xyz, labels, ends, axes)
    _fit_groups(axes, ends, np.empty((2, SEARCH_POINTS), np.float32), boxes)
    return boxes


@njit(cache=True, nogil=True)
def fit_box(xyz: Array, box: Array) -> None:
    """For compiled code: writes the box round a few points, which may lie far from the origin."""
    axes = np.empty((3, len(xyz)), np.float32)
    for i in range(len(xyz)):
        axes[0, i], axes[1, i], axes[2, i] = xyz[i, 0] - xyz[0, 0], xyz[i, 1] - xyz[0, 1], xyz[i, 2]
    _enclose(axes, 0, len(xyz), _direction(axes, len(xyz)), box)
    box[0], box[1] = box[0] + xyz[0, 0], box[1] + xyz[0, 1]


@njit(cache=True, nogil=True)
def _group(xyz: Array, labels: Array, ends: Array, axes: Array) -> None:
    """Sort the coordinates by label, and write where each label's points end."""
    for label in labels:
        if label >= 0:
            ends[label] += 1
    total = 0
    for label in range(len(ends)):
        ends[label], total = total, total + ends[label]
    for i in range(len(labels)):
        if labels[i] >= 0:
            for axis in range(3):
                axes[axis, ends[labels[i]]] = xyz[i, axis]
            ends[labels[i]] += 1


@njit(cache=True, nogil=True)
def _fit_groups(axes: Array, ends: Array, sample: Array, boxes: Array) -> None:
    for label in range(len(ends)):
        start = ends[label - 1] if label else 0
        size = ends[label] - start
        count = min(size, SEARCH_POINTS)
        for k in range(count):
            i = start + (k if count == size else k * (size - 1) // (count - 1))
            sample[0, k], sample[1, k] = axes[0, i] - axes[0, start], axes[1, i] - axes[1, start]
        if count:
            _enclose(axes, start, ends[label], _direction(sample, count), boxes[label])


@njit(cache=True, nogil=True, fastmath=True)
def _direction(sample: Array, count: int) -> float:
    """Sweep a quarter turn from the principal axis, which is exact for a line, then halve the step."""
    sx = sy = sxx = sxy = syy = 0.0
    for i in range(count):
        x, y = float(sample[0, i]), float(sample[1, i])
        sx, sy, sxx, sxy, syy = sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
    sxx, sxy, syy = sxx - sx * sx / count, sxy - sx * sy / count, syy - sy * sy / count
    half_length = math.sqrt(max(3 * (sxx + syy) / count, 0.0))
    best = centre = math.atan2(2 * sxy, sxx - syy) / 2
    least, step = _cost(sample, count, best), math.pi / 2 / COARSE_STEPS
    first, last, stride = 1, COARSE_STEPS, 1
    while step * half_length > TOLERANCE_M and step > 1e-4:
        for k in range(first, last, stride):
            cost = _cost(sample, count, centre + k * step)
            if cost < least:
                best, least = centre + k * step, cost
        centre, step, first, last, stride = best, step / 2, -1, 2, 2
    return best


@njit(cache=True, nogil=True, fastmath=True)
def _cost(sample: Array, count: int, yaw: float) -> float:
    cos, sin = np.cos(np.float32(yaw)), np.sin(np.float32(yaw))
    back = front = right = left = total = np.float32(0)  # The first point is the origin.
    for i in range(count):
        u, v = cos * sample[0, i] + sin * sample[1, i], cos * sample[1, i] - sin * sample[0, i]
        back, front, right, left = min(back, u), max(front, u), min(right, v), max(left, v)
    for i in range(count):
        u, v = cos * sample[0, i] + sin * sample[1, i], cos * sample[1, i] - sin * sample[0, i]
        total += min(min(u - back, front - u), min(v - right, left - v))
    return float(total / count + SIZE_WEIGHT * (front - back + left - right))


@njit(cache=True, nogil=True)
def _enclose(axes: Array, start: int, end: int, yaw: float, box: Array) -> None:
    cos, sin = math.cos(yaw), math.sin(yaw)
    back = right = bottom = math.inf
    front = left = top = -math.inf
    for i in range(start, end):
        u, v, z = cos * axes[0, i] + sin * axes[1, i], cos * axes[1, i] - sin * axes[0, i], axes[2, i]
        back, right, bottom = min(back, u), min(right, v), min(bottom, z)
        front, left, top = max(front, u), max(left, v), max(top, z)
    u, v, along, across = (back + front) / 2, (right + left) / 2, front - back, left - right
    box[0], box[1], box[2] = cos * u - sin * v, sin * u + cos * v, (bottom + top) / 2
    box[3], box[4], box[5] = max(along, across), min(along, across), top - bottom
    box[6] = (yaw + (math.pi if across > along else math.pi / 2)) % math.pi - math.pi / 2
