"""The LiDAR's roll, pitch and height: on average, the water and the foot of all that is in it are level."""

from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.calibration.scene import WINDOW_S, Pieces, Placed, Returns, groups, means, quantiles

_SECTORS = 12
_STEEPEST = 0.6
_WATER_COVER = 0.7
"""Water that returns does so all round and all the time. What lies low only here and there is a raft or a deck."""
_DRY_SIGMA_M = 0.25
"""With no water to compare, it is unknown how far above it the lowest returns of objects are."""
_FOOT_PRIORS = np.array([0.15, 0.004, 0.005])
"""How far a foot may seem above the water, at no range and for each metre; and the water itself, for each metre."""


@dataclass(frozen=True, eq=False)
class Plane:
    """The water as it seems to lie: z = slopes . (x, y) + z_m, with x and y along the vessel's axes."""

    slopes: Array
    z_m: float
    slope_sigma: float = np.inf
    z_sigma_m: float = np.inf
    support: float = 0.0
    """About how many directions and ranges bear it out."""

    @property
    def correction(self) -> Array:
        """The rotation vector, in `base_link`, that lays it level."""
        steepness = float(np.hypot(*self.slopes))
        return np.array([-self.slopes[1], self.slopes[0], 0.0]) * (np.arctan(steepness) / max(steepness, 1e-12))


def rough_plane(placed: Placed, lidar_z_m: float) -> Plane | None:
    """The plane under the LiDAR that most of the lowest returns lie on, and few lie under, by random trials."""
    cell = groups(_sector(placed.aboard_xy) * 2, 4 * np.log(placed.range_m + 1))
    lowest = quantiles(cell, placed.world[:, 2], 0.2)[np.bincount(cell) >= 5]
    if len(lowest) < 8:
        return None
    design, z_m = np.column_stack([placed.aboard_xy[lowest], np.ones(len(lowest))]), placed.world[lowest, 2]
    triples = np.random.default_rng(0).integers(len(lowest), size=(1500, 3))
    planes = (np.linalg.pinv(design[triples]) @ z_m[triples, None])[..., 0]
    planes = planes[(np.hypot(planes[:, 0], planes[:, 1]) < _STEEPEST) & (planes[:, 2] < lidar_z_m - 0.3)]
    if not len(planes):
        return None
    misfit = (z_m - planes @ design.T) / (0.1 + 0.008 * placed.range_m[lowest])
    support = np.sum(np.exp(-(misfit**2) / 2) - (misfit < -3), axis=1)
    best = planes[support.argmax()]
    return Plane(best[:2], float(best[2]), support=float(support.max()))


def fine_plane(water: Returns, wet: Placed, pieces: Pieces, solid: Placed, z_m: float) -> Plane | None:
    """A robust fit. Its errors are how much it moves when one sector, one stretch of time or one object is left out."""
    patch = groups(_sector(wet.aboard_xy), 2 * np.log(wet.range_m + 1), water.time_s / WINDOW_S)
    patches = _rows(patch, wet, water.time_s, foot=False)
    patches[:, -2] = 0.03 + 0.15 / np.sqrt(np.bincount(patch))
    windows = max(len(np.unique(each.time_s // WINDOW_S)) for each in (water, pieces.returns))
    covered = len(np.unique(groups(_sector(wet.aboard_xy), water.time_s / WINDOW_S)))
    afloat = covered > _WATER_COVER * _SECTORS * windows
    patches = patches if afloat else patches[:0]
    height = solid.world[:, 2]
    least, most = (height[quantiles(pieces.piece, height, share)][pieces.piece] for share in (0.02, 0.1))
    foot = (height >= least) & (height <= most)
    feet = _rows(pieces.piece[foot], _select(solid, foot), pieces.returns.time_s[foot], foot=True)
    rows = np.vstack([patches, feet])
    sector, window = _sector(rows[:, :2]).astype(int), groups(rows[:, -1] / WINDOW_S)
    source = np.concatenate([sector[: len(patches)], _SECTORS + pieces.place])
    if len(np.unique(source)) < 8 or len(np.unique(sector)) < _SECTORS // 2:
        return None
    design, z = rows[:, :6], rows[:, 6] - z_m
    # Rows of one source err alike, so many of them are worth little more than a few.
    weights = _robust_weights(design, z, rows[:, -2]) / np.maximum(np.bincount(source)[source] / 4, 1)
    plane, formal = _solve(design, z, weights)
    spread = np.max([_jackknife(design, z, weights, each) for each in (source, window, sector // 2)], axis=0)
    sigma = np.sqrt(np.maximum(spread, 0.5 * formal))
    z_sigma_m = float(sigma[2]) if afloat else max(float(sigma[2]), _DRY_SIGMA_M)
    return Plane(plane[:2], z_m + float(plane[2]), float(sigma[:2].max()), z_sigma_m)


def _sector(xy: Array) -> Array:
    return np.arctan2(xy[:, 1], xy[:, 0]) / (2 * np.pi) % 1 * (_SECTORS - 1e-9)


def _select(placed: Placed, which: Array) -> Placed:
    return Placed(placed.world[which], placed.aboard_xy[which], placed.range_m[which])


def _rows(group: Array, placed: Placed, time_s: Array, foot: bool) -> Array:
    """For each group: six columns of the design, its height, its usual error and its time."""
    x, y, range_m, z, time_s = means(group, np.c_[placed.aboard_xy, placed.range_m, placed.world[:, 2], time_s]).T
    one = np.ones(len(x))
    return np.column_stack(
        [x, y, one, one * foot, range_m * foot, range_m * (not foot), z, 0.1 + 0.004 * range_m, time_s]
    )


def _solve(design: Array, z: Array, weights: Array) -> tuple[Array, Array]:
    """The coefficients and their variances."""
    covariance = np.linalg.inv((design.T * weights) @ design + np.diag(np.r_[0.2, 0.2, 2.0, _FOOT_PRIORS] ** -2))
    return covariance @ (design.T @ (weights * z)), np.diag(covariance)


def _robust_weights(design: Array, z: Array, sigma: Array) -> Array:
    weights = 1 / (sigma**2 + z**2)
    for _ in range(8):
        misfit = (z - design @ _solve(design, z, weights)[0]) / sigma
        weights = 1 / (sigma**2 * (1 + misfit**2 / 4))
    return weights


def _jackknife(design: Array, z: Array, weights: Array, group: Array) -> Array:
    fits = np.array([_solve(design, z, weights * (group != each))[0] for each in np.unique(group)])
    return (len(fits) - 1) * fits.var(axis=0)
