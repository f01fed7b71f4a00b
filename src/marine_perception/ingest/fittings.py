"""Finds the parts of the vessel that lie outside its hull mask, when the user has given no outline."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.ingest.hull import BARE_RADIUS_M
from marine_perception.segment.dbscan import dbscan

_REACH_M = 3.6
_CELL_M = 0.15
_CELLS = 2 * round(_REACH_M / _CELL_M) + 3
_GAP_M = 0.7
_TRAVEL_M = 1.5
"""What keeps its place on board over about this much travel is on board."""


class Fittings:
    """A small cluster is the vessel's own if it grows out of the mask, or if it has kept its place under way.

    One that reaches further out never is, so a wall that the vessel follows stays an obstacle.
    """

    def __init__(self) -> None:
        self._occupancy = np.zeros((_CELLS, _CELLS))

    def contains(self, base_xy: Array, solid: Array, lidar_xy: Array, travelled_m: float) -> Array:
        own, range_m = np.zeros(len(base_xy), bool), np.sqrt(base_xy[:, 0] ** 2 + base_xy[:, 1] ** 2)
        near = np.flatnonzero(solid & (range_m < _REACH_M + _GAP_M))
        share = min(travelled_m / _TRAVEL_M, 0.2)
        self._occupancy *= 1 - share
        if not len(near):
            return own
        labels = dbscan(base_xy[near], _GAP_M, 1)
        bounded = np.bincount(labels, range_m[near] > _REACH_M)[labels] == 0
        near, labels = near[bounded], labels[bounded]
        cells = tuple(np.floor(base_xy[near] / _CELL_M + _CELLS / 2).astype(int).T)
        self._occupancy[cells] += share
        from_mask_m = np.minimum(range_m[near], np.hypot(*(base_xy[near] - lidar_xy).T)) - BARE_RADIUS_M
        fixed = np.bincount(labels, self._occupancy[cells] > 0.6) > 0.5 * np.bincount(labels)
        own[near] = (fixed | (np.bincount(labels, from_mask_m < 0.2) > 0))[labels]
        return own
