"""The returns of a passage, placed in the world by a trial mounting, and sorted into water and objects."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from marine_perception.arrays import Array
from marine_perception.calibration.passage import Passage
from marine_perception.calibration.trajectory import Trajectory
from marine_perception.ingest.mountings import Mount
from marine_perception.segment.dbscan import dbscan

MAX_DELAY_S = 0.3
WINDOW_S = 8.0
"""For about this long, a boat holds its course and a buoy its place."""
_OWN_M = 2.0
_WATER_REACH = 10.0
"""In heights of the LiDAR. Further out, what returns from the water is crests and foam."""
_GAP_M = 1.0
_FEWEST_SCANS = 8


@dataclass(frozen=True, eq=False)
class Returns:
    xyz: Array
    """In the sensor's frame."""
    time_s: Array
    scan: Array

    def __getitem__(self, which: Array | slice) -> "Returns":
        return Returns(self.xyz[which], self.time_s[which], self.scan[which])

    def __len__(self) -> int:
        return len(self.xyz)

    def place(self, trajectory: Trajectory, mount: Mount, delay_s: float) -> "Placed":
        position, turn = trajectory.at(self.time_s - delay_s)
        aboard = self.xyz @ mount.rotation.T
        world = position + np.einsum("nij,nj->ni", turn, aboard + mount.translation_m)
        return Placed(world, aboard[:, :2], np.hypot(aboard[:, 0], aboard[:, 1]))


@dataclass(frozen=True, eq=False)
class Placed:
    world: Array
    aboard_xy: Array
    """From the LiDAR, along the axes of `base_link`."""
    range_m: Array


@dataclass(frozen=True, eq=False)
class Pieces:
    """A piece is what one object returned in one window."""

    returns: Returns
    piece: Array
    """Of each return."""
    window: Array
    """Of each piece, as is the next."""
    place: Array
    """Pieces of one place are likely of one object, and so err alike."""


def gather(passage: Passage, trajectory: Trajectory) -> Returns:
    scans = passage.scans
    returns = Returns(
        np.concatenate([scan.xyz for scan in scans]).astype(float),
        np.concatenate([(scan.time_ns - trajectory.start_ns) / 1e9 + scan.time_s.astype(float) for scan in scans]),
        np.repeat(np.arange(len(scans)), [len(scan.xyz) for scan in scans]),
    )
    covered = (returns.time_s > MAX_DELAY_S) & (returns.time_s < trajectory.time_s[-1] - MAX_DELAY_S)
    return returns[covered & (np.linalg.norm(returns.xyz, axis=1) > _OWN_M)]


def sort_out(returns: Returns, placed: Placed, water_z_m: float, height_m: float) -> tuple[Returns, Pieces]:
    """Water is what lies low and near, with nothing standing beside it. All else that lasts is a piece."""
    above_m, window = placed.world[:, 2] - water_z_m, (returns.time_s // WINDOW_S).astype(int)
    near = placed.range_m < _WATER_REACH * max(height_m, 1.2)
    low = near & (np.abs(above_m) < 0.25)
    ripple_m = float(np.median(np.abs(above_m[low]))) if low.any() else 0.0
    standing = above_m > 0.2 + 6 * ripple_m
    apart = np.column_stack([placed.world[:, :2], 100 * _GAP_M * window])
    wet = near & (np.abs(above_m) < 0.3 + 6 * ripple_m)
    wet[wet] = np.isinf(KDTree(apart[near & standing]).query(apart[wet], distance_upper_bound=_GAP_M)[0])
    solid = np.flatnonzero(~near)
    return returns[wet], _pieces(returns[solid], apart[solid], window[solid])


def groups(*keys: Array) -> Array:
    """A number for each combination of the keys' values, from 0 and with none left out."""
    whole = [np.floor(key).astype(np.int64) for key in keys]
    combined = np.zeros(len(keys[0]), np.int64)
    for key in whole:
        combined = combined * (key.max(initial=0) - key.min(initial=0) + 1) + key - key.min(initial=0)
    return np.unique(combined, return_inverse=True)[1]


def means(group: Array, values: Array) -> Array:
    """Of (N,) or (N, K) values, by group."""
    if values.ndim == 2:
        return np.column_stack([means(group, column) for column in values.T])
    return np.bincount(group, values) / np.bincount(group)


def quantiles(group: Array, values: Array, share: float) -> Array:
    """For each group, the index of the value that has that share of the group below it."""
    counts = np.bincount(group)
    return np.lexsort((values, group))[np.cumsum(counts) - counts + (share * counts).astype(int)]


def _pieces(returns: Returns, apart: Array, window: Array) -> Pieces:
    label = dbscan(apart, _GAP_M, 4) + 1
    first_in_scan = np.unique(groups(label, returns.scan), return_index=True)[1]
    kept = (label > 0) & (np.bincount(label[first_in_scan], minlength=1)[label] >= _FEWEST_SCANS)
    piece = groups(label[kept])
    centres = means(piece, apart[kept, :2])
    return Pieces(returns[kept], piece, groups(means(piece, window[kept]) + 0.5), groups(*(centres.T / 8.0)))
