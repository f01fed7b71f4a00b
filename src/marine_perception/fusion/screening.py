"""Which of a partner's points a vessel may add to its own."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.fusion.views import View
from marine_perception.geometry import perpendicular
from marine_perception.grid import grid_cells
from marine_perception.messages import Ego, Placement
from marine_perception.placing import outside_m

_MAX_SIGMA_M = 0.5
_MAX_SIGMA_SHARE = 0.006
"""A point is well placed if its place is known to within these: metres, plus a share of its range."""
_ROUGH_SIGMA_SHARE = 0.04
"""What a ship does not see at all is better shown this far out than not shown."""
_HULL_MARGIN_M = 1.5
_HULL_MARGIN_SHARE = 0.01
_APART_M = 30.0


def sigmas_m(view: View, partner: Placement) -> Array:
    """How well the alignment places each point."""
    swing, covariance = perpendicular(view.xyz[:, :2] - view.origin), partner.covariance
    turning = 2 * swing @ covariance[:2, 2] + (swing**2).sum(axis=1) * covariance[2, 2]
    return np.asarray(np.sqrt(np.maximum(covariance[0, 0] + covariance[1, 1] + turning, 0)))


def well_placed(view: View, sigma_m: Array) -> Array:
    return np.asarray(sigma_m < _MAX_SIGMA_M + _MAX_SIGMA_SHARE * np.hypot(view.xyz[:, 0], view.xyz[:, 1]))


def roughly_placed(view: View, sigma_m: Array) -> Array:
    ranges_m = (np.hypot(*(view.xyz[:, :2] - origin).T) for origin in (0.0, view.origin))
    return np.asarray(sigma_m < _ROUGH_SIGMA_SHARE * np.maximum(*ranges_m))


def apart_from(own_xyz: Array, xyz: Array) -> Array:
    """Which points have none of the vessel's own within 30 to 60 m, so that they cannot blur what it sees."""
    cell, neighbours = grid_cells(np.concatenate([own_xyz, xyz]), _APART_M)
    seen = np.zeros(len(neighbours) + 1, bool)
    seen[cell[: len(own_xyz)]] = True
    return ~np.take(seen[neighbours].any(axis=1), cell[len(own_xyz) :])


def off_own_hull(view: View, ego: Ego, hull_m: Array, velocity: Array, sigma_m: Array | float = 0.0) -> Array:
    """The hull has moved at `velocity` since the view. Without an outline it is a circle."""
    xy = view.xyz[:, :2] + velocity * view.age_s
    if not hull_m.any():
        return np.asarray(np.hypot(*xy.T) > ego.hull_radius_m + _HULL_MARGIN_M)
    margin_m = np.maximum(_HULL_MARGIN_M, 3 * sigma_m) + _HULL_MARGIN_SHARE * (hull_m[1] - hull_m[0])
    return np.asarray(outside_m(xy, hull_m) > margin_m)
