"""A site is a place where something small keeps being seen. It gathers views over time and from every vessel.

One scan gives a buoy a few points on one ring, which a sphere and a cylinder share. Its outline shows only as the
vessel's roll sweeps the rings over it.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.buoys.scans import BuoyScan
from marine_perception.buoys.views import (
    AGE,
    CHANNELS,
    CORE,
    MEASURES,
    SOLID,
    STRAY,
    TOP,
    WIDTH,
    copy_row,
    describe,
    spread,
)
from marine_perception.grid import by_label

MAX_SITES = 256
MAX_RANGE_M = 60.0
REMEMBERED = 32
_MEASURES, _CHANNELS = len(MEASURES), len(CHANNELS)
_MAX_EXTENT_M = 4.5
"""Clusters up to this size are measured, so that a raft is still known when only a corner of it shows."""
_MAX_WIDTH_M, _MAX_TOP_M = 2.2, 4.5
"""What is wider or higher on average is no candidate."""
_MIN_SOLID = 0.15
_MEMORY = 60
"""Running means are over about this many views."""
_MAX_GAP_S = 2.0

Site = Any
SITE = np.dtype(
    [
        ("xy", "f8", 2),  # over the ground
        ("slow_xy", "f8", 2),  # follows it with a delay, so that the gap shows motion
        ("born_s", "f8"),
        ("seen_s", "f8"),
        ("asked_s", "f8"),  # when the network last labelled it
        ("verdict", "f8", 3),  # its mean probabilities then
        ("solid", "f8"),  # running mean of the surest point of a view
        ("hit_rate", "f8"),  # the share of the vessel's own scans that saw it
        ("scans", "i8"),
        ("views", "i8"),  # 0 marks a free row
        ("written", "i8"),
        ("mean", "f8", _MEASURES),
        ("variance", "f8", _MEASURES),
        ("peak", "f8", _MEASURES),
        ("taper", "f8"),  # covariance of a view's width and top
        ("points", "f4", (REMEMBERED, _CHANNELS)),  # with `age` holding the time, from `born_s`
    ],
    align=True,
)


class Sites:
    def __init__(self) -> None:
        self.rows = np.zeros(MAX_SITES, SITE)
        self.time_s = 0.0
        self.owner = np.zeros(0, np.int32)
        """The site of each point of the last scan, or -1."""
        self.channels = np.zeros((0, _CHANNELS), np.float32)
        """Of the points that have a site."""

    def update(self, scan: BuoyScan) -> Array:
        """Takes a scan in. Returns for each site how many points it gave, or 0 if the site cannot be a buoy."""
        if not 0 <= scan.time_s - self.time_s < _MAX_GAP_S:
            self.rows["views"] = 0
        self.time_s, self.channels = scan.time_s, np.zeros((len(scan.xyz), _CHANNELS), np.float32)
        clusters = int(scan.cluster.max(initial=-1)) + 1
        small = _small_clusters(scan.xyz, scan.solid, scan.cluster, clusters)
        small = small[np.argsort(small[:, 4])[:MAX_SITES]]
        site_of, places = _assign(self.rows, small, clusters, scan.travel, scan.time_s)
        self.owner = site_of.take(scan.cluster)
        eyes = np.empty((len(scan.observers), 3))
        eyes[:, :2], eyes[:, 2] = scan.observers, scan.lidar_height_m
        points = scan.xyz, scan.solid, scan.source
        return _observe(self.rows, self.owner, places, *points, eyes, scan.time_s, self.channels)


@njit(cache=True)
def _small_clusters(xyz: Array, solid: Array, cluster: Array, count: int) -> Array:
    """Rows of cluster, x, y, extent, range and the surest point's `solid`."""
    order, starts = by_label(cluster, count)
    rows, found = np.empty((count, 6)), 0
    for c in range(count):
        best, west, east, south, north = 0.0, np.inf, -np.inf, np.inf, -np.inf
        for k in range(starts[c], starts[c + 1]):
            best = max(best, solid[order[k]])
        for i in order[starts[c] : starts[c + 1]]:
            if solid[i] >= CORE * best:
                west, east = min(west, xyz[i, 0]), max(east, xyz[i, 0])
                south, north = min(south, xyz[i, 1]), max(north, xyz[i, 1])
        x, y, extent_m = (west + east) / 2, (south + north) / 2, math.hypot(east - west, north - south)
        if extent_m < _MAX_EXTENT_M and math.hypot(x, y) < MAX_RANGE_M:
            row, found = rows[found], found + 1
            row[0], row[1], row[2], row[3], row[4], row[5] = c, x, y, extent_m, math.hypot(x, y), best
    return rows[:found]


@njit(cache=True)
def _assign(sites: Array, small: Array, clusters: int, travel: Array, time_s: float) -> tuple[Array, Array]:
    """The site of each cluster, then a -1; and for each site the ground place and `solid` of its surest cluster."""
    live, count, free = np.empty(len(sites), np.int64), 0, 0
    for s in range(len(sites)):
        if time_s - sites[s].seen_s > min(0.6 + 0.6 * sites[s].views * sites[s].solid, 8.0):
            sites[s].views = 0
        live[count] = s
        count += sites[s].views > 0
    site_of, places = np.full(clusters + 1, -1, np.int32), np.zeros((len(sites), 3))
    cos, sin = math.cos(travel[2]), math.sin(travel[2])
    for row in small:
        x, y = travel[0] + cos * row[1] - sin * row[2], travel[1] + sin * row[1] + cos * row[2]
        s = _nearest(sites, live[:count], x, y, 0.8 + 0.01 * row[4] + 0.25 * row[3])
        while free < len(sites) and sites[free].views:
            free += 1
        if s < 0 and row[5] > _MIN_SOLID and free < len(sites):
            s, free = free, free + 1
            sites[s].born_s, sites[s].asked_s, sites[s].solid = time_s, -np.inf, 0.0
            sites[s].scans = sites[s].written = 0
        site_of[int(row[0])] = s
        if s >= 0 and row[5] > places[s, 2]:
            places[s, 0], places[s, 1], places[s, 2] = x, y, row[5]
    return site_of, places


@njit(cache=True)
def _nearest(sites: Array, live: Array, x: float, y: float, gate_m: float) -> int:
    """A well-founded site wins over one that foam has just started beside it."""
    best, least = -1, np.inf
    for s in live:
        east, north = sites[s].xy[0] - x, sites[s].xy[1] - y
        if east * east + north * north < gate_m * gate_m:
            cost = math.hypot(east, north) - 0.05 * min(sites[s].views, 12) * sites[s].solid
            if cost < least:
                best, least = s, cost
    return best


@njit(cache=True)
def _observe(
    sites: Array,
    owner: Array,
    places: Array,
    xyz: Array,
    solid: Array,
    source: Array,
    eyes: Array,
    time_s: float,
    channels: Array,
) -> Array:
    keys = np.empty(len(owner), np.int32)
    for i in range(len(owner)):
        keys[i] = owner[i] * len(eyes) + source[i] if owner[i] >= 0 else -1
    order, starts = by_label(keys, len(sites) * len(eyes))
    counts, measures = np.zeros(len(sites), np.int64), np.zeros(_MEASURES)
    for s in range(len(sites)):
        site, hit = sites[s], False
        for vessel in range(len(eyes)):
            first, last = starts[s * len(eyes) + vessel], starts[s * len(eyes) + vessel + 1]
            if last > first:
                core = describe(xyz, solid, order[first:last], eyes[vessel], vessel > 0, channels, measures)
                counts[s] += last - first
                sure = 1 / (1 + math.exp(-4 * measures[SOLID]))
                if sure >= CORE * site.solid:
                    hit |= vessel == 0
                    _follow(site, places[s], sure, time_s, measures)
                    _remember(site, channels, core)
                    _average(site, measures)
        site.scans += 1
        site.hit_rate += (hit - site.hit_rate) / min(site.scans, _MEMORY)
        counts[s] *= site.views > 0 and site.mean[WIDTH] < _MAX_WIDTH_M and site.mean[TOP] < _MAX_TOP_M
    return counts


@njit(cache=True)
def _follow(site: Site, place: Array, sure: float, time_s: float, measures: Array) -> None:
    measures[STRAY] = math.hypot(place[0] - site.xy[0], place[1] - site.xy[1]) if site.views else 0.0
    site.views += 1
    slowly = max(1 / site.views, min((time_s - site.seen_s) / 2, 0.5))
    for axis in range(2):
        site.xy[axis] += (place[axis] - site.xy[axis]) * max(1 / site.views, 0.4)
        site.slow_xy[axis] += (place[axis] - site.slow_xy[axis]) * slowly
    site.seen_s, site.solid = time_s, site.solid + (sure - site.solid) / min(site.views, 10)


@njit(cache=True)
def _remember(site: Site, channels: Array, core: Array) -> None:
    """Keeps a few outermost points of a view: fewer once there are many views, so that they span a longer time."""
    outermost = spread(channels, core, 4)
    for k in range(min(4 if site.views < 4 else 2 if site.views < 12 else 1, len(outermost))):
        row = site.points[site.written % REMEMBERED]
        copy_row(channels[outermost[(site.views + k) % len(outermost)]], row)
        row[AGE] = site.seen_s - site.born_s
        site.written += 1


@njit(cache=True)
def _average(site: Site, measures: Array) -> None:
    share = 1 / min(site.views, _MEMORY)
    together = (measures[WIDTH] - site.mean[WIDTH]) * (measures[TOP] - site.mean[TOP])
    site.taper = (1 - share) * (site.taper + share * together)
    for m in range(_MEASURES):
        step = measures[m] - site.mean[m]
        site.mean[m] += share * step
        site.variance[m] = (1 - share) * (site.variance[m] + share * step * step)
        site.peak[m] = max(measures[m], site.mean[m] + (site.peak[m] - site.mean[m]) * 0.99 * (site.views > 1))
