"""Finds the clusters that are parts of a larger hull: superstructure seen over it, or its side at a grazing angle."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

_BINS = 720
_MIN_HOST_M = 3.0
_SAMPLES = 8


@njit(cache=True)
def find_hosts(xy: Array, labels: Array, lengths_m: Array) -> Array:
    """For each cluster, the one that it is a part of, or -1. `xy` is relative to the LiDAR that saw the points."""
    range_m, bins = np.sqrt(xy[:, 0] ** 2 + xy[:, 1] ** 2), np.empty(len(xy), np.int64)
    front, counts = np.full(_BINS, -1), np.zeros(len(lengths_m), np.int64)
    for i in range(len(xy)):
        bins[i] = int((math.atan2(xy[i, 1], xy[i, 0]) / math.tau + 1) * _BINS) % _BINS
        counts[labels[i]] += 1
        if lengths_m[labels[i]] > _MIN_HOST_M and (front[bins[i]] < 0 or range_m[i] < range_m[front[bins[i]]]):
            front[bins[i]] = i
    hosts, hider = np.full(len(lengths_m), -1), np.full(len(lengths_m), -2)
    seen = np.zeros(len(lengths_m), np.int64)
    for i in range(len(xy)):
        c = labels[i]
        seen[c] += 1
        if seen[c] != counts[c] and (seen[c] - 1) % (counts[c] // _SAMPLES + 1):
            continue
        behind, reach = -1, min(int(4.0 / (range_m[i] + 1) * _BINS / math.tau) + 1, 20)
        for offset in range(-reach, reach + 1):
            j = front[(bins[i] + offset) % _BINS]
            if j < 0 or labels[j] == c or counts[labels[j]] <= counts[c]:
                continue
            host_m, depth_m = lengths_m[labels[j]], range_m[i] - range_m[j]
            # Seen end on, a hull is about three times as deep as it is wide; small things hide little.
            if abs(offset) <= 1 and 0 < depth_m < min(0.4 * host_m**2, 20.0):
                behind = labels[j]
            gap_m = math.hypot(xy[i, 0] - xy[j, 0], xy[i, 1] - xy[j, 1])
            if depth_m > -0.3 and gap_m < min(0.12 * host_m, 4.0) and lengths_m[c] < 0.4 * host_m:
                hosts[c] = labels[j]
        hider[c] = behind if hider[c] != -1 else -1
    return np.where(hider >= 0, hider, hosts)
