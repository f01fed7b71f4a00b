"""Finds the parts of the vessel that lie outside its hull mask, when the user has given no outline."""

import numpy as np
from scipy.ndimage import binary_dilation

from marine_perception.arrays import Array
from marine_perception.ingest.hull import BARE_RADIUS_M
from marine_perception.segment.dbscan import dbscan

REACH_M = 3.6
_CELL_M = 0.15
_CELLS = 2 * round(REACH_M / _CELL_M) + 3
_GAP_M = 0.7
_LONGEST_M = 2.5
_FIRST_SCANS = 10
_ABSENT_SCANS = 50
_TRAVEL_M = 1.5
"""What keeps its place on board over about this much travel is on board."""


class Fittings:
    """A small cluster that has been there from the start is the vessel's own if it grows out of the mask, or if it has
    kept its place under way. What arrives later never is, nor is a wall that reaches further out."""

    def __init__(self) -> None:
        self._scans = 0
        self._hit_at = np.full((_CELLS, _CELLS), -_ABSENT_SCANS)
        """By cell: the last scan with a return there, for as long as that has gone on since the start."""
        self._occupancy = np.zeros((_CELLS, _CELLS))

    def contains(self, base_xy: Array, solid: Array, lidar_xy: Array, travelled_m: float) -> Array:
        self._scans += 1
        own, range_m = np.zeros(len(base_xy), bool), np.sqrt(base_xy[:, 0] ** 2 + base_xy[:, 1] ** 2)
        near = np.flatnonzero(solid & (range_m < REACH_M + _GAP_M))
        share = min(travelled_m / _TRAVEL_M, 0.2)
        self._occupancy *= 1 - share
        if not len(near):
            return own
        labels = dbscan(base_xy[near], _GAP_M, 1)
        small = _are_small(base_xy[near], labels) & (np.bincount(labels, range_m[near] > REACH_M) == 0)
        near, labels = near[small[labels]], labels[small[labels]]
        cells = tuple(np.floor(base_xy[near] / _CELL_M + _CELLS / 2).astype(int).T)
        self._occupancy[cells] += share
        from_mask_m = np.minimum(range_m[near], np.hypot(*(base_xy[near] - lidar_xy).T)) - BARE_RADIUS_M
        attached = _mostly(labels, self._occupancy[cells] > 0.6) | (np.bincount(labels, from_mask_m < 0.2) > 0)
        own[near] = (attached & _mostly(labels, self._from_the_start(cells)))[labels]
        return own

    def _from_the_start(self, cells: tuple[Array, ...]) -> Array:
        hit = np.zeros((_CELLS, _CELLS), bool)
        hit[cells] = True
        original = self._hit_at > self._scans - _ABSENT_SCANS
        self._hit_at[binary_dilation(hit) & (original | (self._scans <= _FIRST_SCANS))] = self._scans
        return self._hit_at[cells] == self._scans


def _are_small(xy: Array, labels: Array) -> Array:
    low, high = np.full((labels.max() + 1, 2), np.inf), np.full((labels.max() + 1, 2), -np.inf)
    np.minimum.at(low, labels, xy)
    np.maximum.at(high, labels, xy)
    return np.hypot(*(high - low).T) < _LONGEST_M


def _mostly(labels: Array, holds: Array) -> Array:
    return np.bincount(labels, holds) > 0.5 * np.bincount(labels)
