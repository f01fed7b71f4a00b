"""Turns clusters into MGNN-DANet's input. Training and inference both use this."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from marine_perception.arrays import Array

VERSION = 1
"""Stored in each model. Raise it when a channel changes its meaning."""
CHANNELS = 6
"""Per point, in metres: x, y, z in the line-of-sight frame; along and across the long axis; depth below the top."""
CONTEXT = 10
"""Per cluster: range, number of points, direction of the long axis (2), extent of five channels, vertical spread."""
EXTENTS = slice(4, 9)
"""Where the context holds the logarithms of those extents."""
MOST_POINTS = 1024
"""Larger clusters are thinned evenly first, which bounds the cost of a quay."""


def sample_clusters(clusters: Sequence[Array], size: int) -> dict[str, Array]:
    """The network's input for non-empty (n, 3) clusters in a level frame with the observer near its origin.

    `points` is (clusters, size, CHANNELS) in farthest-point order, so that every prefix covers the cluster. A small
    cluster is repeated to fill it, and `valid` (clusters, size) is 0 at the repeats. `context` is (clusters, CONTEXT).
    """
    points = np.empty((len(clusters), size, CHANNELS), np.float32)
    valid = np.empty((len(clusters), size), np.float32)
    context = np.empty((len(clusters), CONTEXT), np.float32)
    for row, cluster in enumerate(clusters):
        thinned = np.array(cluster[:: math.ceil(len(cluster) / MOST_POINTS)].T, np.float32, order="C")
        _sample(thinned, len(cluster), points[row], valid[row], context[row])
    return {"points": points, "valid": valid, "context": context}


@njit(cache=True)
def _sample(xyz: Array, count: int, points: Array, valid: Array, context: Array) -> None:
    distance = _turn_to_line_of_sight(xyz)
    order = farthest_points(xyz, len(points))
    axis = _long_axis(xyz)
    # Hulls are nearly symmetric, so a view and its mirror image are folded into one.
    side, cos, sin = math.copysign(1.0, axis), math.cos(axis), abs(math.sin(axis))
    for row in range(len(points)):
        index = order[row % len(order)]
        x, y, z = xyz[0, index], side * xyz[1, index], xyz[2, index]
        points[row, 0], points[row, 1], points[row, 2] = x, y, z
        points[row, 3], points[row, 4] = cos * x + sin * y, cos * y - sin * x
        valid[row] = row < len(order)
    for channel in range(5):
        low, high = points[:, channel].min(), points[:, channel].max()
        points[:, channel] -= (low + high) / 2
        context[EXTENTS][channel] = math.log(high - low + 0.2)
    points[:, 5] = points[:, 2].max() - points[:, 2]
    context[0] = math.log(min(max(distance, 2.0), 200.0) / 20.0)
    context[1] = math.log(min(count, MOST_POINTS) / 50.0) / 1.5
    context[2], context[3] = cos * cos - sin * sin, 2 * sin * cos
    context[9] = math.log(4 * xyz[2].std() + 0.2)


@njit(cache=True)
def _turn_to_line_of_sight(xyz: Array) -> float:
    """Centres (3, n) points in place and turns them so that x leads away from the observer. Returns their range."""
    east, north, up = xyz[0].mean(), xyz[1].mean(), xyz[2].mean()
    bearing = math.atan2(north, east)
    cos, sin = math.cos(bearing), math.sin(bearing)
    for index in range(xyz.shape[1]):
        x, y = xyz[0, index] - east, xyz[1, index] - north
        xyz[0, index], xyz[1, index] = cos * x + sin * y, cos * y - sin * x
        xyz[2, index] -= up
    return math.hypot(east, north)


@njit(cache=True)
def _long_axis(xyz: Array) -> float:
    """The direction of greatest horizontal spread of centred (3, n) points, within a quarter turn of x."""
    return 0.5 * math.atan2(2 * (xyz[0] * xyz[1]).sum(), (xyz[0] ** 2 - xyz[1] ** 2).sum())


@njit(cache=True, fastmath=True)
def farthest_points(xyz: Array, size: int) -> Array:
    """Indices of up to `size` of the centred (3, n) points: the outermost, then always the farthest from all taken."""
    x, y, z = xyz[0], xyz[1], xyz[2]
    order = np.empty(min(size, len(x)), np.int64)
    gaps = np.full(len(x), 1e30, np.float32)
    # Non-negative floats sort as their bits do, and an integer maximum compiles to vector instructions.
    bits = gaps.view(np.int32)
    chosen = int(np.argmax(x * x + y * y + z * z))
    for rank in range(len(order)):
        order[rank] = chosen
        cx, cy, cz = x[chosen], y[chosen], z[chosen]
        for index in range(len(x)):
            dx, dy, dz = x[index] - cx, y[index] - cy, z[index] - cz
            gaps[index] = min(gaps[index], dx * dx + dy * dy + dz * dz)
        best = 0
        for index in range(len(x)):
            best = max(best, (int(bits[index]) << 32) | index)
        chosen = best & 0xFFFFFFFF
    return order
