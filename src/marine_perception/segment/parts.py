"""Finds the clusters that seem to be parts of a nearer hull: its superstructure, seen over it."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.segment.boxes import fit_boxes

_BINS = 720
_MIN_HOST_M = 3.0
_BEAM_M = 12.0
"""What is broader than this is taken to be seen from the side."""
_SAMPLES = 12
_HIDDEN_SHARE = 0.6


def group_parts(xyz: Array, labels: Array, boxes: Array, views: list[tuple[Array, Array]], water_z_m: float) -> Array:
    """For each cluster, the one that it is a part of, or itself. A view is a LiDAR's place and the points it saw.

    The second round finds the parts of what the first has joined.
    """
    groups = _hosts_in_all_views(xyz, labels, boxes, views, water_z_m)
    if (groups == np.arange(len(groups))).all():
        return groups
    return _hosts_in_all_views(xyz, groups[labels], fit_boxes(xyz, groups[labels]), views, water_z_m)[groups]


def _hosts_in_all_views(
    xyz: Array, labels: Array, boxes: Array, views: list[tuple[Array, Array]], water_z_m: float
) -> Array:
    """A cluster stands alone if any vessel that sees it sees it so."""
    clusters = np.arange(len(boxes), dtype=np.int32)
    groups, alone = clusters.copy(), np.zeros(len(boxes), bool)
    sizes_m = np.column_stack([boxes[:, 3], boxes[:, 2] + boxes[:, 5] / 2 - water_z_m])
    for origin, seen in views:
        hosts = _hosts(xyz.compress(seen, axis=0)[:, :2] - origin, labels[seen], sizes_m)
        groups[hosts >= 0] = hosts[hosts >= 0]
        alone |= hosts == -1
    groups[alone] = clusters[alone]
    for _ in range(3):
        groups = groups[groups]
    return np.where(groups[groups] == groups, groups, clusters)


@njit(cache=True)
def _hosts(xy: Array, labels: Array, sizes_m: Array) -> Array:
    """Each cluster's host; -1 for none, -2 if the cluster is not in this view. Sizes are length and height."""
    range_m, bins = np.sqrt(xy[:, 0] ** 2 + xy[:, 1] ** 2), np.empty(len(xy), np.int64)
    front, counts = np.full(_BINS, -1), np.zeros(len(sizes_m), np.int64)
    for i in range(len(xy)):
        bins[i] = int((math.atan2(xy[i, 1], xy[i, 0]) / math.tau + 1) * _BINS) % _BINS
        counts[labels[i]] += 1
        if sizes_m[labels[i], 0] > _MIN_HOST_M and (front[bins[i]] < 0 or range_m[i] < range_m[front[bins[i]]]):
            front[bins[i]] = i
    hosts, hider = np.where(counts > 0, -1, -2), np.full(len(sizes_m), -1)
    seen, votes = np.zeros_like(counts), np.zeros(len(counts))
    for i in range(len(xy)):
        c = labels[i]
        seen[c] += 1
        if seen[c] != counts[c] and (seen[c] - 1) % (counts[c] // _SAMPLES + 1):
            continue
        behind = -1
        for offset in range(-1, 2):
            j = front[(bins[i] + offset) % _BINS]
            if j >= 0 and labels[j] != c and sizes_m[c, 0] < 1.5 * sizes_m[labels[j], 0]:
                host_m, height_m = sizes_m[labels[j], 0], sizes_m[labels[j], 1]
                # Seen end on, a hull is about three times as deep as it is wide; what is small or low hides little.
                depth_m = min(0.4 * host_m**2, 5 * height_m, 20.0 if host_m < _BEAM_M else 0.4 * host_m)
                behind = labels[j] if 0 < range_m[i] - range_m[j] < depth_m else behind
        votes[c] += (behind >= 0) - _HIDDEN_SHARE
        hider[c] = hider[c] if behind < 0 else behind
    return np.where(votes > 0, hider, hosts)
