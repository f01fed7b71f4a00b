"""Turns sites into the network's input. Training and inference both use this."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.buoys.scans import BuoyScan
from marine_perception.buoys.sites import REMEMBERED, Site, Sites
from marine_perception.buoys.views import AGE, CHANNELS, FOREIGN, MEASURES, copy_row, locate, spread
from marine_perception.grid import by_label

VERSION = 1
"""Stored in each model. Raise it when a channel or a measure changes its meaning."""
_FRESH, _FOREIGN = 13, 3
SIZE = _FRESH + REMEMBERED + _FOREIGN
"""Points for a candidate: of this scan, remembered, and of other things nearby."""
_MEASURES, _CHANNELS = len(MEASURES), len(CHANNELS)
CONTEXT = 3 * _MEASURES + 6
"""Per candidate: the mean, spread and peak of each measure; views, age, hit rate, drift, taper and LiDAR height."""
_BESIDE_M, _BEHIND_DEG = 3.0, 2.0


def sample_sites(sites: Sites, scan: BuoyScan, chosen: Array) -> tuple[dict[str, Array], Array]:
    """The network's input for the `chosen` sites, which have points in `scan`; and each point's slot.

    `points` is (chosen, SIZE, channels) in farthest-point order, filled with repeats at which `valid` is 0. A slot
    counts through its first two axes and names the sampled point that stands for a scan's point; -1 if none does.
    """
    points, valid = np.zeros((len(chosen), SIZE, _CHANNELS), np.float32), np.zeros((len(chosen), SIZE), np.float32)
    context, slots = np.empty((len(chosen), CONTEXT), np.float32), np.full(len(scan.xyz), -1)
    seen = scan.xyz, scan.solid, sites.owner, sites.channels, np.array([0, 0, scan.lidar_height_m], float)
    _sample(sites.rows, chosen, *seen, points, valid, context, slots)
    return {"points": points, "valid": valid, "context": context}, slots


@njit(cache=True)
def _sample(
    sites: Array,
    chosen: Array,
    xyz: Array,
    solid: Array,
    owner: Array,
    channels: Array,
    eye: Array,
    points: Array,
    valid: Array,
    context: Array,
    slots: Array,
) -> None:
    order, starts = by_label(owner, len(sites))
    for k, s in enumerate(chosen):
        own, pool = order[starts[s] : starts[s + 1]], np.zeros((SIZE, _CHANNELS), np.float32)
        picked = spread(channels, own, _FRESH)
        for row, i in enumerate(picked):
            copy_row(channels[i], pool[row])
        count = _add_remembered(sites[s], pool, len(picked))
        count = _add_foreign(xyz, solid, owner, own, eye, pool, count)
        ranked, rank_of = spread(pool, np.arange(count), SIZE), np.zeros(SIZE, np.int64)
        for rank in range(SIZE - 1, -1, -1):
            copy_row(pool[ranked[rank % len(ranked)]], points[k, rank])
            valid[k, rank], rank_of[ranked[rank % len(ranked)]] = rank < len(ranked), rank
        for i in own:
            slots[i] = k * SIZE + rank_of[_most_alike(pool[: len(picked)], channels[i])]
        _summarise(sites[s], eye[2], context[k])


@njit(cache=True)
def _add_remembered(site: Site, pool: Array, count: int) -> int:
    for row in site.points[: min(site.written, REMEMBERED)]:
        age_s = site.seen_s - site.born_s - row[AGE]
        if age_s > 0.01:
            copy_row(row, pool[count])
            pool[count, AGE] = 0.5 + min(age_s, 5.0) / 10
            count += 1
    return count


@njit(cache=True)
def _add_foreign(xyz: Array, solid: Array, owner: Array, own: Array, eye: Array, pool: Array, count: int) -> int:
    """Of other solid things: the nearest point, the highest close by, and the nearest along the line of sight."""
    x = y = z = 0.0
    for i in own:
        x, y, z = x + xyz[i, 0] / len(own), y + xyz[i, 1] / len(own), z + xyz[i, 2] / len(own)
    found, least = np.full(_FOREIGN, -1), np.full(_FOREIGN, np.inf)
    for i in range(0, len(xyz), len(xyz) // 4000 + 1):
        gap2 = (xyz[i, 0] - x) ** 2 + (xyz[i, 1] - y) ** 2
        in_line = abs(xyz[i, 1] * x - xyz[i, 0] * y) < math.radians(_BEHIND_DEG) * (xyz[i, 0] * x + xyz[i, 1] * y)
        if (gap2 < _BESIDE_M**2 or in_line) and solid[i] > 0.5 and owner[i] != owner[own[0]]:
            for kind in range(2 * (gap2 >= _BESIDE_M**2), 2 + in_line):
                cost = -xyz[i, 2] if kind == 1 else gap2
                if cost < least[kind] and gap2 < 40.0**2:
                    found[kind], least[kind] = i, cost
    for i in found:
        if i >= 0:
            locate(xyz[i], solid[i], x, y, z, eye, pool[count])
            pool[count, FOREIGN] = 1.0
            count += 1
    return count


@njit(cache=True)
def _most_alike(rows: Array, point: Array) -> int:
    """In place and in how solid it is, so that foam at a buoy's foot goes with foam."""
    best, least = 0, np.inf
    for r in range(len(rows)):
        gap2 = 0.0
        for channel in range(4):
            gap2 += (rows[r, channel] - point[channel]) ** 2
        if gap2 < least:
            best, least = r, gap2
    return best


@njit(cache=True)
def _summarise(site: Site, lidar_height_m: float, context: Array) -> None:
    for m in range(_MEASURES):
        context[m], context[_MEASURES + m] = site.mean[m], 2 * math.sqrt(site.variance[m])
        context[2 * _MEASURES + m] = site.peak[m]
    context[-6], context[-5] = math.log(min(site.views, 60)) / 3, min(site.seen_s - site.born_s, 5.0) / 5
    context[-4], context[-3] = site.hit_rate, math.hypot(site.xy[0] - site.slow_xy[0], site.xy[1] - site.slow_xy[1])
    context[-2], context[-1] = 20 * site.taper, min(lidar_height_m, 3.0) / 2
