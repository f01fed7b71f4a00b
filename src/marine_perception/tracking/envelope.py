"""Velocity and footprint of an extended object, from the outlines of its recent views.

A centroid leaps when the rings move from hull to cabin, and so gives a moored boat a speed. Instead each view is kept
as its outermost points in 16 directions, and the velocity is the one under which all views, carried to the present,
fit the smallest outline. A partial view lies inside that outline, so it does no harm. The outline's perimeter is
convex in the velocity; with each maximum softened, Newton's method finds its least in a few steps.
"""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

DIRECTIONS = 16
_ENOUGH_VIEWS = 8
AXES = np.array([(math.cos(k * math.tau / DIRECTIONS), math.sin(k * math.tau / DIRECTIONS)) for k in range(DIRECTIONS)])
VIEW_SIZE = 3 * DIRECTIONS + 3
"""A view is a row: x, y and time of each outermost point, then the lowest and the highest z, then the scan's time."""


@njit(cache=True, fastmath=True)
def make_view(xyz: Array, age_s: Array, velocity: Array, time_s: float, view: Array) -> None:
    """A partner's points are older than the scan, and keep their own time."""
    for d in range(DIRECTIONS):
        reach, best, speed = -1e30, 0, velocity[0] * AXES[d, 0] + velocity[1] * AXES[d, 1]
        for i in range(len(xyz)):
            here = xyz[i, 0] * AXES[d, 0] + xyz[i, 1] * AXES[d, 1] + speed * age_s[i]
            if here > reach:
                reach, best = here, i
        view[3 * d], view[3 * d + 1], view[3 * d + 2] = xyz[best, 0], xyz[best, 1], time_s - age_s[best]
    view[-3], view[-2], view[-1] = 1e30, -1e30, time_s
    for i in range(len(xyz)):
        view[-3], view[-2] = min(view[-3], xyz[i, 2]), max(view[-2], xyz[i, 2])


@njit(cache=True, fastmath=True)
def fit_velocity(
    views: Array, velocity: Array, softness_m: float, under_way: bool, covariance: Array
) -> tuple[float, float]:
    """Improves `velocity` in place, and writes its covariance for an outline as noisy as it is soft.

    Returns how far the object must have moved to make its outline so much smaller than if it lay still; and the
    share of views that reach the outline in the direction where fewest do.
    """
    time_s, reach = np.empty((DIRECTIONS, len(views))), np.empty((DIRECTIONS, len(views)))
    for k in range(len(views)):
        for d in range(DIRECTIONS):
            x, y, time_s[d, k] = (
                views[k, 3 * d] - views[-1, 0],
                views[k, 3 * d + 1] - views[-1, 1],
                views[k, 3 * d + 2] - views[-1, -1],
            )
            reach[d, k] = x * AXES[d, 0] + y * AXES[d, 1]
    if under_way:  # at rest, what sticks out is how a start shows
        _trim(reach, time_s, velocity, 2 * softness_m)
    still = _perimeter(reach, time_s, 0.0, 0.0, softness_m)[0]
    u, v = velocity[0], velocity[1]
    cost, gu, gv, huu, huv, hvv, reaching = _perimeter(reach, time_s, u, v, softness_m)
    damping = 0.02 * (views[-1, -1] - views[0, -1]) + 1e-3
    for _ in range(4):
        determinant = (huu + damping) * (hvv + damping) - huv * huv
        du, dv = (huv * gv - (hvv + damping) * gu) / determinant, (huv * gu - (huu + damping) * gv) / determinant
        if du * du + dv * dv < 0.01**2:
            break
        trial = _perimeter(reach, time_s, u + du, v + dv, softness_m)
        if trial[0] < cost:
            u, v = u + du, v + dv
            cost, gu, gv, huu, huv, hvv, reaching = trial
        else:
            damping = 4 * damping + huu + hvv
    velocity[0], velocity[1] = u, v
    scale = len(views) / softness_m / 4
    huu, huv, hvv = huu * scale + 0.1, huv * scale, hvv * scale + 0.1
    determinant = huu * hvv - huv * huv
    covariance[0, 0], covariance[1, 1] = hvv / determinant, huu / determinant
    covariance[0, 1] = covariance[1, 0] = -huv / determinant
    return math.pi * (still - cost), reaching


@njit(cache=True, fastmath=True)
def _trim(reach: Array, time_s: Array, velocity: Array, margin_m: float) -> None:
    """Leaves out what sticks out in only a few views, as foam at the stern does: it alone would set the outline."""
    count, carried = reach.shape[1], np.empty(reach.shape[1])
    for d in range(DIRECTIONS if count >= _ENOUGH_VIEWS else 0):
        speed = velocity[0] * AXES[d, 0] + velocity[1] * AXES[d, 1]
        if speed > 0.5 * math.hypot(velocity[0], velocity[1]):
            continue  # ahead, that is how gathering way shows
        for k in range(count):
            carried[k] = reach[d, k] - speed * time_s[d, k]
        limit = _largest_but(carried, count // 4) + margin_m
        for k in range(count):
            reach[d, k] -= 100.0 * (carried[k] > limit)


@njit(cache=True, fastmath=True)
def _largest_but(values: Array, skipped: int) -> float:
    limit = 1e30
    for _ in range(skipped + 1):
        best = -1e30
        for value in values:
            best = max(best, value if value < limit else -1e30)
        limit = best if best > -1e30 else limit
    return limit


@njit(cache=True, fastmath=True)
def _perimeter(
    reach: Array, time_s: Array, u: float, v: float, softness_m: float
) -> tuple[float, float, float, float, float, float, float]:
    """The mean soft reach of the carried views, its gradient and Hessian in the velocity, and the share reaching."""
    cost = gu = gv = huu = huv = hvv = 0.0
    reaching = count = time_s.shape[1]
    for d in range(DIRECTIONS):
        x, y = AXES[d, 0], AXES[d, 1]
        speed, top = u * x + v * y, -1e30
        for k in range(count):
            top = max(top, reach[d, k] - speed * time_s[d, k])
        total = first = second = 0.0
        near = 0
        for k in range(count):
            short = (top - reach[d, k] + speed * time_s[d, k]) * (1 / softness_m)
            weight = max(1 - short / 16, 0.0) ** 16  # nearly exp(-short), and far quicker
            total, first, second = total + weight, first + weight * time_s[d, k], second + weight * time_s[d, k] ** 2
            near += short < 5
        mean, spread = first / total, (second / total - (first / total) ** 2) / softness_m
        cost, gu, gv, reaching = (
            cost + top + softness_m * math.log(total),
            gu - x * mean,
            gv - y * mean,
            min(reaching, near),
        )
        huu, huv, hvv = huu + x * x * spread, huv + x * y * spread, hvv + y * y * spread
    n = DIRECTIONS
    return cost / n, gu / n, gv / n, huu / n, huv / n, hvv / n, reaching / count


@njit(cache=True, fastmath=True)
def steadiness(views: Array) -> float:
    """The t statistic of a straight, even motion of the views' middles.

    A kayak's paddler moves a long way inside the outline of its seldom-hit hull; this is what shows that motion.
    """
    n = len(views)
    t = tt = x = y = tx = ty = squares = 0.0
    for k in range(n):
        dx = dy = dt = 0.0
        for d in range(DIRECTIONS):
            dx += (views[k, 3 * d] - views[-1, 0]) / DIRECTIONS
            dy += (views[k, 3 * d + 1] - views[-1, 1]) / DIRECTIONS
            dt += (views[k, 3 * d + 2] - views[-1, -1]) / DIRECTIONS
        t, tt, x, y = t + dt, tt + dt * dt, x + dx, y + dy
        tx, ty, squares = tx + dt * dx, ty + dt * dy, squares + dx * dx + dy * dy
    explained = ((tx - t * x / n) ** 2 + (ty - t * y / n) ** 2) / (tt - t * t / n + 1e-9)
    scatter = max(squares - (x * x + y * y) / n - explained, 0.0) / (n - 2)
    return math.sqrt(explained / (scatter + 0.01 + 0.2 / (n - 2) ** 2))


@njit(cache=True, fastmath=True)
def slower_end(views: Array, velocity: Array) -> float:
    """The speed, along `velocity`, of whichever of the outline's front and back moves less."""
    ahead = round(math.atan2(velocity[1], velocity[0]) / math.tau * DIRECTIONS) % DIRECTIONS
    slowest, n = 1e9, len(views)
    for d in (ahead, (ahead + DIRECTIONS // 2) % DIRECTIONS):
        t = tt = s = ts = 0.0
        for k in range(n):
            dt = views[k, 3 * d + 2] - views[-1, -1]
            ds = (views[k, 3 * d] - views[-1, 0]) * AXES[ahead, 0] + (views[k, 3 * d + 1] - views[-1, 1]) * AXES[
                ahead, 1
            ]
            t, tt, s, ts = t + dt, tt + dt * dt, s + ds, ts + dt * ds
        slowest = min(slowest, (ts - t * s / n) / (tt - t * t / n + 1e-9))
    return slowest


@njit(cache=True, fastmath=True)
def footprint(views: Array, velocity: Array, corners: Array) -> float:
    """Writes the outermost points of all views, carried to the time of the last, at their lowest and highest z.

    What sticks out in only one view in eight is left out, unless that is the last. Returns the footprint's length.
    """
    reach = np.empty(len(views))
    for d in range(DIRECTIONS):
        speed = velocity[0] * AXES[d, 0] + velocity[1] * AXES[d, 1]
        for k in range(len(views)):
            ahead_s = views[-1, -1] - views[k, 3 * d + 2]
            reach[k] = views[k, 3 * d] * AXES[d, 0] + views[k, 3 * d + 1] * AXES[d, 1] + speed * ahead_s
        limit, best = _largest_but(reach, len(views) // _ENOUGH_VIEWS), len(views) - 1
        for k in range(len(views)):
            best = k if reach[best] < reach[k] <= limit else best
        for axis in range(2):
            corners[d, axis] = views[best, 3 * d + axis] + velocity[axis] * (views[-1, -1] - views[best, 3 * d + 2])
    low, high, length_m = 1e30, -1e30, 0.0
    for k in range(len(views)):
        low, high = min(low, views[k, -3]), max(high, views[k, -2])
    for d in range(DIRECTIONS):
        corners[d, 2], opposite = high if d % 2 else low, d - DIRECTIONS // 2
        length_m = max(
            length_m, (corners[d, 0] - corners[opposite, 0]) ** 2 + (corners[d, 1] - corners[opposite, 1]) ** 2
        )
    return math.sqrt(length_m)
