"""The tilt that a level cloud still shows: water, and the foot of all that is in it, lie on one plane."""

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.grid import grid_cells

_CELL_M = 2.5
_MAX_RANGE_M = 70.0
_WATER_RANGE_M = 20.0
_MAX_POINTS = 1500
_SCANS_ALIKE = 12.0
"""The same waves give the same error for about this many scans."""
_HULLS_ALIKE = 10.0
"""The same hulls and quays do so for this many times longer."""


def false_slopes(xyz: Array, solid: Array, water_z_m: float, tilt_sigma: float) -> tuple[Array, Array] | None:
    """The slopes of the waterline along x and y, and their covariance; None if too little of it is seen."""
    stride = len(xyz) // _MAX_POINTS + 1
    feet = _feet(np.ascontiguousarray(xyz[::stride]), np.ascontiguousarray(solid[::stride]))
    feet[:, 2] -= water_z_m
    feet = feet[(feet[:, 4] > 0) | (feet[:, 3] < _WATER_RANGE_M)]
    feet = feet[(feet[:, 3] < _MAX_RANGE_M) & (np.abs(feet[:, 2]) < 0.7 + (0.02 + 3 * tilt_sigma) * feet[:, 3])]
    return _fit(feet) if len(feet) >= 6 else None


@njit(cache=True)
def _feet(xyz: Array, solid: Array) -> Array:
    """The lowest point of each cell, solid if it can be, as rows of x, y, z, range, and 1 if it is solid."""
    cell, neighbours = grid_cells(xyz, _CELL_M)
    lowest, rank = np.full(len(neighbours), -1), xyz[:, 2] - 1000 * (solid > 0.5)
    for i in range(len(xyz)):
        if lowest[cell[i]] < 0 or rank[i] < rank[lowest[cell[i]]]:
            lowest[cell[i]] = i
    feet, count = np.empty((len(neighbours), 5)), 0
    for c, i in enumerate(lowest):
        # A deck or a cabin has a lower point beside it. What is not solid, beside a solid, may be its mirror image.
        raised = False
        for k in range(9):
            beside = lowest[neighbours[c, k]]
            raised |= neighbours[c, k] >= 0 and solid[beside] > 0.5 and rank[beside] < rank[i]
        if not raised:
            feet[count, :3], feet[count, 3], feet[count, 4] = xyz[i], np.hypot(xyz[i, 0], xyz[i, 1]), solid[i] > 0.5
            count += 1
    return feet[:count]


@njit(cache=True)
def _fit(feet: Array) -> tuple[Array, Array]:
    """Robust least squares. The lowest ring on a solid is above its foot, the more so the further off: fit that too."""
    design = np.column_stack((feet[:, 0], feet[:, 1], np.ones(len(feet)), feet[:, 4], feet[:, 4] * feet[:, 3]))
    prior = np.diag(1 / np.array([0.1, 0.1, 0.5, 0.3, 0.01]) ** 2)
    sigma_m = 0.2 + feet[:, 4] * (0.05 + 0.008 * feet[:, 3])
    weights = 1 / sigma_m**2
    for _ in range(4):
        covariance = np.linalg.inv((design.T * weights) @ design + prior)
        plane = covariance @ (design.T @ (weights * feet[:, 2]))
        misfit2 = ((feet[:, 2] - design @ plane) / sigma_m) ** 2
        weights = 1 / sigma_m**2 / (1 + misfit2 / 2) ** 2
    weights = np.where(feet[:, 4] > 0, weights / _HULLS_ALIKE, weights)
    covariance = np.linalg.inv((design.T * weights) @ design + prior)
    plane = covariance @ (design.T @ (weights * feet[:, 2]))
    roughness = max(np.median(misfit2) / 0.45, 0.1)
    return plane[:2], covariance[:2, :2] * (_SCANS_ALIKE * roughness)
