"""Finds, from scratch, how two vessels' views fit together: by the pattern of what both see, each other included.

The search owes nothing to the filter, so it can start the filter, and overrule it after a wrong match. A pose is
(x, y, yaw) of the partner's level frame in one's own; a mark is (x, y, size).
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.placing import CLUTTER_PER_M2

_PATTERN_MARKS = 20
FAULTS = ("none", "own compass", "partner's compass", "gnss")
_FAULT_ODDS = np.log([0.94, 0.02, 0.02, 0.02])
COMPASS_FAULT = 0.7
GNSS_FAULT_M = 12.0
_RIVAL_M = 1.5


@dataclass(frozen=True, eq=False)
class Fit:
    pose: Array
    log_odds: float
    """Against the views having nothing in common."""
    margin: float
    """Over the best different pose."""
    fault: str
    """What must have failed for the sensors to disagree with the pose."""


def best_fit(own: Array, other: Array, expected: Array, sigmas: Array) -> Fit | None:
    """`expected` is the pose by compasses and GNSS, and `sigmas` are those of both compasses and of the baseline."""
    poses = _propose(_with_origin(own), _with_origin(other), expected, sigmas)
    if not len(poses):
        return None
    best = poses[poses[:, 3].argmax()]
    rivals = poses[separation_m(poses[:, :3], best[:3]) > _RIVAL_M, 3]
    return Fit(best[:3], best[3], best[3] - rivals.max(initial=-np.inf), FAULTS[int(best[4])])


def log_odds(own: Array, other: Array, pose: Array, expected: Array, sigmas: Array) -> float:
    """As `Fit.log_odds`, for a given pose."""
    return _agreement(_with_origin(own), _with_origin(other), pose)[0] + _prior(pose, expected, sigmas)[0]


def separation_m(poses: Array, pose: Array) -> Array:
    """How differently two poses place what the partner sees at a usual range."""
    step = poses - pose
    return np.hypot(step[..., 0], step[..., 1]) + 25.0 * np.abs(np.sin(step[..., 2] / 2) * 2)


def _with_origin(marks: Array) -> Array:
    """A vessel is a mark too, and the one most surely seen by its partner."""
    return np.vstack([(0.0, 0.0, 1.5), marks[np.argsort(np.hypot(marks[:, 0], marks[:, 1]))[:_PATTERN_MARKS]]])


@njit(cache=True)
def _propose(own: Array, other: Array, expected: Array, sigmas: Array) -> Array:
    """Rows of pose, log odds and fault: one for each two marks that lie equally far apart in both views."""
    found = np.empty((4000, 5))
    count = 0
    for i in range(len(own)):
        for j in range(i + 1, len(own)):
            dx, dy = own[j, 0] - own[i, 0], own[j, 1] - own[i, 1]
            span_m = math.sqrt(dx * dx + dy * dy)
            for k in range(len(other)):
                for m in range(len(other)):
                    ex, ey = other[m, 0] - other[k, 0], other[m, 1] - other[k, 1]
                    if (
                        span_m < 5
                        or abs(math.sqrt(ex * ex + ey * ey) - span_m) > 1.2
                        or i + k == 0
                        or count == len(found)
                    ):
                        continue
                    yaw = math.atan2(ex * dy - ey * dx, ex * dx + ey * dy)
                    cos, sin, mx, my = math.cos(yaw), math.sin(yaw), other[k, 0] + ex / 2, other[k, 1] + ey / 2
                    pose = found[count, :3]
                    pose[:] = own[i, 0] + dx / 2 - cos * mx + sin * my, own[i, 1] + dy / 2 - sin * mx - cos * my, yaw
                    if _prior(pose, expected, sigmas)[0] > -18:
                        pose[:] = _agreement(own, other, pose)[1]
                        prior, fault = _prior(pose, expected, sigmas)
                        found[count, 3], found[count, 4] = _agreement(own, other, pose)[0] + prior, fault
                        count += 1
    return found[:count]


@njit(cache=True)
def _agreement(own: Array, other: Array, pose: Array) -> tuple[float, tuple[float, float, float]]:
    """The log-likelihood ratio of the partner's marks, and the pose refitted to those that match."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    total = weight = ax = ay = bx = by = dot = cross = 0.0
    for k in range(len(other)):
        px, py = other[k, 0], other[k, 1]
        x, y = pose[0] + cos * px - sin * py, pose[1] + sin * px + cos * py
        # How likely it is that the vessel sees it too.
        shared = 0.8 / (1 + ((x * x + y * y) / (35.0 + 8 * other[k, 2]) ** 2) ** 2)
        ratio, match, precision = 0.0, 0, 0.0
        for i in range(0 if k else 1, len(own)):
            variance = (0.35 + 0.12 * max(own[i, 2], other[k, 2])) ** 2
            distance2 = ((own[i, 0] - x) ** 2 + (own[i, 1] - y) ** 2) / variance
            if distance2 < 16:
                here = (0.9 if i == 0 else shared) * math.exp(-distance2 / 2) / (math.tau * variance * CLUTTER_PER_M2)
                if here > ratio:
                    ratio, match, precision = here, i, 1 / variance
        total += math.log(1 - 0.7 * shared + ratio)
        if ratio > 0.5:
            qx, qy = own[match, 0], own[match, 1]
            weight, dot, cross = (
                weight + precision,
                dot + precision * (px * qx + py * qy),
                cross + precision * (px * qy - py * qx),
            )
            ax, ay, bx, by = ax + precision * qx, ay + precision * qy, bx + precision * px, by + precision * py
    if weight:
        dot, cross = dot - (ax * bx + ay * by) / weight, cross - (bx * ay - by * ax) / weight
    if dot < 1.0:
        return total, (pose[0], pose[1], pose[2])
    yaw = math.atan2(cross, dot)
    cos, sin = math.cos(yaw), math.sin(yaw)
    return total, ((ax - cos * bx + sin * by) / weight, (ay - sin * bx - cos * by) / weight, yaw)


@njit(cache=True)
def _prior(pose: Array, expected: Array, sigmas: Array) -> tuple[float, int]:
    """The log of the prior's mass within the reach of a fit, under the likeliest fault; and which fault that is."""
    range_m = math.hypot(expected[0], expected[1]) + 0.1
    stretch_m = math.hypot(pose[0], pose[1]) - range_m
    own_error = math.atan2(expected[0] * pose[1] - expected[1] * pose[0], expected[0] * pose[0] + expected[1] * pose[1])
    turn = (pose[2] - expected[2] + math.pi) % math.tau - math.pi
    best, fault = -np.inf, 0
    for case in range(len(_FAULT_ODDS)):
        own = (COMPASS_FAULT if case == 1 else sigmas[0]) ** 2
        other = (COMPASS_FAULT if case == 2 else sigmas[1]) ** 2
        gnss = (GNSS_FAULT_M if case == 3 else sigmas[2]) ** 2 + 0.4**2
        bearing, relative = own + gnss / range_m**2, own + other
        determinant = bearing * relative - own**2
        distance2 = (
            stretch_m**2 / gnss
            + (relative * own_error**2 - 2 * own * own_error * turn + bearing * turn**2) / determinant
        )
        value = _FAULT_ODDS[case] - distance2 / 2 + math.log(0.4 * 0.02 * 0.4 / range_m / math.sqrt(gnss * determinant))
        if value > best:
            best, fault = value, case
    return best, fault
