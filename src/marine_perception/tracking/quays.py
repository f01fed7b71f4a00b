"""Uses the quays that the tracker already knows to sort a scan's clusters into wall, moored boats and land."""

from dataclasses import replace

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.segment.moorings import MAX_BEAM_M, MIN_BEAM_M, PROUD_M, Wall, find_wall
from marine_perception.tracking.returns import Returns

_TOUCHING_M = 2.5
_RUNS_ON_M = 20.0
"""A quay goes on behind the boats that hide it."""
_LAND_M = 40.0
_LOW_M = 1.0


def sort_by_quays(tracks: Array, returns: Returns) -> Returns:
    """One scan may show too little of a quay to find its line; the last second's scans together show enough."""
    for t in np.flatnonzero(tracks["shore"]):
        cells, yaw = tracks["cells"][t, : tracks["cell_count"][t], :2], float(tracks["box"][t, 6])
        if wall := find_wall(cells, yaw, returns.observer):
            returns = _sort(wall, returns)
    return returns


def _sort(wall: Wall, returns: Returns) -> Returns:
    least_m, most_m, height_m, abreast, bottom_m = _extents(
        returns.xyz, returns.labels, len(returns.groups), wall.start, wall.end, wall.normal
    ).T
    flat = (height_m < _LOW_M) & (bottom_m > returns.water_z_m + _LOW_M)
    labels, groups, abreast = returns.labels, returns.groups, abreast > 0
    if (wall.proud_m(returns.fleet[:, :2]) > 0).all():
        # Rings that sweep the top of a quay would be phantom boats. Behind a mole a ship is taller, and a buoy lower.
        groups = np.where(abreast & (most_m < -PROUD_M) & (least_m > -_LAND_M) & flat, -1, groups)
    standing_out = abreast & (most_m > MIN_BEAM_M) & (least_m < _TOUCHING_M)
    joined = np.flatnonzero(standing_out & (least_m <= PROUD_M))
    boats = [boat for cluster in joined for boat in wall.boats(returns.xyz, np.flatnonzero(labels == cluster))]
    moored = returns.moored | (standing_out & (least_m > PROUD_M) & (most_m < MAX_BEAM_M))
    if boats:
        labels, numbers = labels.copy(), len(groups) + np.arange(len(boats))
        for number, boat in zip(numbers, boats, strict=True):
            labels[boat] = number
        groups, moored = np.append(groups, numbers), np.append(moored, np.ones(len(boats), bool))
    return replace(returns, labels=labels, groups=groups, moored=moored)


@njit(cache=True)
def _extents(xyz: Array, labels: Array, count: int, start: Array, end: Array, normal: Array) -> Array:
    """Per cluster: the least and most that it stands out, its height, its points abreast of the wall, its bottom."""
    rows, dx, dy = np.empty((count, 5)), end[0] - start[0], end[1] - start[1]
    beyond = _RUNS_ON_M * np.hypot(dx, dy)
    for c in range(count):
        rows[c, 0], rows[c, 1], rows[c, 2], rows[c, 3], rows[c, 4] = np.inf, -np.inf, -np.inf, 0.0, np.inf
    for i in range(len(xyz)):
        c, x, y = labels[i], xyz[i, 0] - start[0], xyz[i, 1] - start[1]
        proud_m = x * normal[0] + y * normal[1]
        rows[c, 0], rows[c, 1] = min(rows[c, 0], proud_m), max(rows[c, 1], proud_m)
        rows[c, 2], rows[c, 4] = max(rows[c, 2], xyz[i, 2]), min(rows[c, 4], xyz[i, 2])
        rows[c, 3] += -beyond < x * dx + y * dy < dx * dx + dy * dy + beyond
    for c in range(count):
        rows[c, 2] -= rows[c, 4]
    return rows
