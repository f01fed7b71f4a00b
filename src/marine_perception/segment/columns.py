"""Joins up a wall or a hull's side that is seen at a grazing angle, where neighbouring shots land metres apart."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

_BINS = 1440
_COLUMN_M = 0.3
_DEPTH_SHARE = 0.04
"""The depth between neighbouring shots, as a share of their range, at the flattest angle that still returns."""
_GRAZING = 0.35
_MIN_CHAIN = 3


def join_columns(xyz: Array, labels: Array, boxes: Array, views: list[tuple[Array, Array]]) -> Array | None:
    """New labels, or None if nothing is joined. A view is a LiDAR's place and which points it saw."""
    # On a rolling vessel a column's returns spread along the wall, which runs nearly along the line of sight.
    radial = np.abs(np.sin(boxes[:, 6] - np.arctan2(boxes[:, 1], boxes[:, 0]))) < _GRAZING
    thin = (boxes[:, 3] < _COLUMN_M) | (radial & (boxes[:, 4] < _COLUMN_M / 2) & (boxes[:, 3] < 10 * _COLUMN_M))
    if np.count_nonzero(thin) < _MIN_CHAIN:
        return None
    parents = np.arange(len(boxes))
    for origin, seen in views:
        _link(xyz.compress(seen, axis=0)[:, :2] - origin, labels[seen], thin, parents)
    while (parents[parents] != parents).any():
        parents = parents[parents]
    # One or two small things beside a hull are more likely buoys.
    parents = np.where(np.bincount(parents, thin)[parents] >= _MIN_CHAIN, parents, np.arange(len(boxes)))
    roots, numbers = np.unique(parents, return_inverse=True)
    return numbers.astype(np.int32)[labels] if len(roots) < len(boxes) else None


@njit(cache=True)
def _link(xy: Array, labels: Array, thin: Array, parents: Array) -> None:
    """Ties each thin cluster to what lies next to it in bearing, and not much nearer or further."""
    heads, chain = np.full(_BINS, -1), np.empty(len(xy), np.int64)
    bins, tried = np.empty(len(xy), np.int64), np.zeros(len(thin), np.int64)
    for i in range(len(xy)):
        bins[i] = int((math.atan2(xy[i, 1], xy[i, 0]) / math.tau + 1) * _BINS) % _BINS
        chain[i], heads[bins[i]] = heads[bins[i]], i
    for i, c in enumerate(labels):
        tried[c] += 1
        reach2 = _DEPTH_SHARE**2 * (xy[i, 0] ** 2 + xy[i, 1] ** 2)
        for offset in range(-2, 3 if thin[c] and tried[c] <= 4 else -2):
            j = heads[(bins[i] + offset) % _BINS]
            while j >= 0:
                if (xy[i, 0] - xy[j, 0]) ** 2 + (xy[i, 1] - xy[j, 1]) ** 2 < reach2:
                    parents[_root(parents, c)] = _root(parents, labels[j])
                j = chain[j]


@njit(cache=True)
def _root(parents: Array, cluster: int) -> int:
    while parents[cluster] != cluster:
        parents[cluster] = parents[parents[cluster]]
        cluster = parents[cluster]
    return cluster
