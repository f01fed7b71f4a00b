"""A view is what one vessel saw of one small thing in one scan. This describes it, in its own line-of-sight frame.

Buoys are round, so views from any side and either vessel stack into one outline, whatever the errors of their poses.
"""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.partner.sampling import farthest_points

CHANNELS = (
    "depth", "side", "height", "solid", "age", "foreign", "partner", "log_range", "elevation", "ring_width",
    "view_width", "view_height", "above_bottom", "off_axis", "azimuth_deg", "elevation_deg", "range_m",
)  # fmt: skip
"""Of a point. The first three are metres from the view's middle and from the water. The last three are its spherical
coordinates from that middle."""
MEASURES = (
    "log_count", "width", "depth", "height", "rings", "top", "bottom", "solid", "log_range", "partner",
    "top_width", "bottom_width", "lean", "slant", "stray",
)  # fmt: skip
"""Of a view."""
AGE, FOREIGN = CHANNELS.index("age"), CHANNELS.index("foreign")
WIDTH, TOP, SOLID, STRAY = (MEASURES.index(name) for name in ("width", "top", "solid", "stray"))
CORE = 0.5
"""A point less than this share as likely to be solid as the surest beside it is probably foam, and is not measured."""
_COMPARED = 96


@njit(cache=True)
def describe(
    xyz: Array, solid: Array, view: Array, eye: Array, partner: bool, channels: Array, measures: Array
) -> Array:
    """Fills the `view` rows of `channels`, and `measures` but for `stray`. Returns the points of the view's core."""
    best, count, x, y, z = 0.0, 0, 0.0, 0.0, 0.0
    for i in view:
        best = max(best, solid[i])
    core = np.empty(len(view), np.int64)
    for i in view:
        if solid[i] >= CORE * best:
            core[count] = i
            count, x, y, z = count + 1, x + xyz[i, 0], y + xyz[i, 1], z + xyz[i, 2]
    core = core[:count]
    for i in view:
        locate(xyz[i], solid[i], x / count, y / count, z / count, eye, channels[i])
        channels[i, 6] = partner
    _measure(channels, view, core, math.hypot(x / count - eye[0], y / count - eye[1]), measures)
    return core


@njit(cache=True)
def locate(point: Array, solid: float, x: float, y: float, z: float, eye: Array, row: Array) -> None:
    """Fills the channels that say where a point lies, from a middle at x, y, z that is seen from `eye`."""
    middle_m, own_m = (
        max(math.hypot(x - eye[0], y - eye[1]), 0.5),
        max(math.hypot(point[0] - eye[0], point[1] - eye[1]), 0.5),
    )
    cos, sin = (x - eye[0]) / middle_m, (y - eye[1]) / middle_m
    depth, side = (point[0] - x) * cos + (point[1] - y) * sin, (point[1] - y) * cos - (point[0] - x) * sin
    rise, sure = (point[2] - eye[2]) / own_m, min(max(solid, 0.01), 0.99)
    row[0], row[1], row[2], row[3] = depth, side, point[2], math.log(sure / (1 - sure)) / 4
    row[7], row[8], row[13] = math.log(own_m / 15), 5 * rise, abs(side)
    row[14], row[15] = math.degrees(side / own_m), math.degrees(rise - (z - eye[2]) / middle_m)
    row[16] = own_m - middle_m


@njit(cache=True)
def _measure(channels: Array, view: Array, core: Array, range_m: float, measures: Array) -> None:
    top = bottom = left = right = near = far = core[0]
    sureness = slant = scatter = 0.0
    for i in core:
        depth, side, height = channels[i, 0], channels[i, 1], channels[i, 2]
        near, far = i if depth < channels[near, 0] else near, i if depth > channels[far, 0] else far
        right, left = i if side < channels[right, 1] else right, i if side > channels[left, 1] else left
        bottom, top = i if height < channels[bottom, 2] else bottom, i if height > channels[top, 2] else top
        sureness, slant, scatter = sureness + channels[i, 3], slant + depth * side, scatter + side * side
    width, tall = channels[left, 1] - channels[right, 1], channels[top, 2] - channels[bottom, 2]
    ring_m, lean = 0.02 + 0.003 * range_m + 0.06 * width, 0.0
    for i in view:
        low = high = channels[i, 1]
        for k in range(0, len(core), len(core) // _COMPARED + 1):
            if abs(channels[core[k], 2] - channels[i, 2]) < ring_m:
                low, high = min(low, channels[core[k], 1]), max(high, channels[core[k], 1])
        channels[i, 9], channels[i, 10], channels[i, 11] = high - low, width, tall
        channels[i, 12] = channels[i, 2] - channels[bottom, 2]
        lean += (low + high) / 2 * (int(i == top) - int(i == bottom))
    measures[0], measures[1] = math.log(len(core)) / 3, width
    measures[2], measures[3], measures[4] = channels[far, 0] - channels[near, 0], tall, tall > 2 * ring_m
    measures[5], measures[6], measures[7] = channels[top, 2], channels[bottom, 2], sureness / len(core)
    measures[8], measures[9] = channels[top, 7], channels[top, 6]
    measures[10], measures[11] = channels[top, 9], channels[bottom, 9]
    measures[12], measures[13] = 3 * abs(lean) / (tall + 0.3), min(abs(slant) / (scatter + 0.01), 2.0)


@njit(cache=True)
def spread(rows: Array, among: Array, size: int) -> Array:
    """Up to `size` of the rows `among`, in farthest-point order."""
    stride = len(among) // 256 + 1
    spots = np.empty((3, (len(among) - 1) // stride + 1), np.float32)
    for k in range(spots.shape[1]):
        for axis in range(3):
            spots[axis, k] = rows[among[k * stride], axis]
        spots[2, k] += 1e-5 * k  # Coincident points would be taken twice.
    order = farthest_points(spots, size)
    for k in range(len(order)):
        order[k] = among[order[k] * stride]
    return order


@njit(cache=True)
def copy_row(source: Array, target: Array) -> None:
    for channel in range(len(target)):
        target[channel] = source[channel]
