"""What to report of a scan that has no tracks before it, such as a lone scan file.

Over time a hull's fragments merge as the rings sweep it. One scan has only nearness to go by, and that is a guess, so
it is made for the report alone: the tracks that go on are of the clusters as they are.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.dbscan import dbscan
from marine_perception.tracking.returns import Returns
from marine_perception.tracking.tracks import Tracks

_NEAR_M = 2.0
_LARGE_M = 6.0


def first_sight(empty: Tracks, returns: Returns) -> Tracks:
    """Fills `empty` with a track for each large thing with all its likely parts, and for each other cluster."""
    clusters, groups = np.arange(len(returns.groups)), returns.groups
    near = dbscan(returns.xyz[:, :2], _NEAR_M, 1)
    large = fit_boxes(returns.xyz, near)[near, 3] > _LARGE_M
    starts, ends = np.append(clusters, returns.labels[large]), np.append(groups, len(clusters) + near[large])
    size = len(clusters) + len(near)
    wholes = connected_components(coo_array((np.ones(len(starts)), (starts, ends)), (size, size)), directed=False)[1]
    hosts = clusters[groups == clusters]
    firsts = np.zeros(size, np.int32)
    firsts[wholes[hosts[::-1]]] = hosts[::-1]
    labels, first_number = firsts[wholes[returns.labels]], empty.next_number
    empty.update(replace(returns, labels=labels))
    if not empty.overflowed:
        empty.rows["number"] = (
            first_number + np.searchsorted(hosts, np.unique(labels))[empty.rows["number"] - first_number]
        )
    return empty
