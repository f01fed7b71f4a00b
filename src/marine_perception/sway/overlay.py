"""Lays a partner's points over the upright faces that the vessel sees itself: hull sides, deckhouses and quays.

Ships at a kilometre have no small marks to agree on, and each sees another side of them. So a point is held only
across a face, and only to one that the partner sees from the front, at the same height. A pose is (x, y, yaw) of the
partner's level frame in one's own.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.geometry import wrap
from marine_perception.grid import cell_numbers
from marine_perception.placing import is_ship

_CELL_M = 12.0
_MIN_SPREAD_M, _MAX_THICKNESS_M = 1.5, 1.1
"""The standard deviations of a face's points, along it and across it."""
_HEIGHT_SLACK_M = 3.0
_MIDBODY = 0.2, 0.7
"""From the stern: the share of a hull's length over which its sides are parallel."""
_PATCH_M = 30.0
"""The points within one patch share their errors, so together they count as one."""
_PATCH_SIGMA_M = 1.0
_MAX_POINTS = 600
_WIDTHS_M = (6.0, 3.5, 2.0, 2.0)
"""How far from a face a point still counts: in the search, and then at each step of refinement."""
_PATCH_LOG_ODDS = 1.5
_LEVER_M = 600.0
_SCALE = np.array([1.0, 1.0, _LEVER_M])
_STEP_M, _MAX_STEPS = 4.0, 30
"""Of the search, to each side."""
_MAX_TRIALS = 400_000
"""Poses times points. A wide search looks at fewer points, so that it takes no longer."""


@dataclass(frozen=True, eq=False)
class Overlay:
    pose: Array
    log_odds: float
    """That the points lie on the faces not by chance."""
    information: Array
    """(3, 3): how firmly the points alone hold the pose."""
    pull: Array
    """`information` times the step that the points alone would still take."""


class Faces:
    """Short straight stretches of one scan, at most one in each cell of a grid."""

    def __init__(self, xyz: Array, hull_m: Array, tilt_sigma: float) -> None:
        """`hull_m` adds the vessel's own sides, which its partners see."""
        sides = hull_sides(hull_m)
        anywhere_up = np.tile((-np.inf, np.inf), (len(sides), 1))
        self._rows = np.vstack([_straight_stretches(xyz, tilt_sigma), np.hstack([sides, anywhere_up])])
        """x, y, the normal on the open side, and the lowest and highest z."""
        half = int(np.abs(self._rows[:, :2]).max(initial=0) / _CELL_M) + 2
        self._grid = np.full((2 * half, 2 * half), -1, np.int32)
        column, row = (self._rows[:, :2] / _CELL_M + half).astype(int).T
        self._grid[column, row] = np.arange(len(self._rows))

    def search(self, probes: Array, expected: Array, covariance: Array) -> Overlay:
        """The best pose within three sigmas, along the two directions that are least sure: the two headings."""
        variances, axes = np.linalg.eigh(covariance * np.outer(_SCALE, _SCALE))
        sigmas_m = np.sqrt(variances[1:].clip(1e-6))
        steps = [np.linspace(-3, 3, 2 * min(math.ceil(3 * sigma / _STEP_M), _MAX_STEPS) + 1) for sigma in sigmas_m]
        grid = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
        poses = expected + (grid * sigmas_m) @ axes[:, 1:].T / _SCALE
        stride = len(poses) * len(probes) // _MAX_TRIALS + 1
        fits = stride * _fit(self._grid, self._rows, probes[::stride].copy(), poses, _WIDTHS_M[0])[0]
        best = (_PATCH_LOG_ODDS * fits - (grid**2).sum(axis=1) / 2).argmax()
        return self.refine(probes, poses[best], expected, covariance)

    def refine(self, probes: Array, start: Array, expected: Array, covariance: Array) -> Overlay:
        """Gauss-Newton steps, on a narrowing window. The prior holds what the faces leave open."""
        pose, prior = start, np.linalg.inv(covariance + np.diag(0.01 / _SCALE**2))
        for width_m in _WIDTHS_M[:-1]:
            _, information, pull = _fit(self._grid, self._rows, probes, pose[None], width_m)
            pose = pose + np.linalg.solve(information + prior, pull + prior @ (expected - pose))
        fits, information, pull = _fit(self._grid, self._rows, probes, pose[None], _WIDTHS_M[-1])
        return Overlay(pose, _PATCH_LOG_ODDS * float(fits[0]), information, pull)


def separation_m(first: Array, second: Array) -> float:
    """How differently two poses place what the partner sees at a usual range."""
    return math.hypot(*(first - second)[:2], _LEVER_M * wrap(first[2] - second[2]))


def hull_sides(hull_m: Array) -> Array:
    """Rows of x, y and the outward normal, along the parallel middle of a hull. A boat has none."""
    stern, bow, starboard, port = hull_m.tolist()
    length_m = bow - stern
    aft, fore = (stern + share * length_m for share in _MIDBODY)
    x = np.arange(aft, fore if is_ship(hull_m) else aft, _CELL_M / 2)
    return np.array([(each, y, 0.0, side) for each in x for y, side in ((starboard, -1), (port, 1))]).reshape(-1, 4)


def probes(xyz: Array, hull_m: Array) -> Array:
    """A partner's points and its own sides, as rows of x, y, the direction of the open side, z, and a weight."""
    xyz, sides = xyz[:: len(xyz) // _MAX_POINTS + 1], hull_sides(hull_m)
    back = -xyz[:, :2] / np.maximum(np.hypot(xyz[:, 0], xyz[:, 1]), 1.0)[:, None]
    rows = np.vstack([np.hstack([xyz[:, :2], back, xyz[:, 2:]]), np.column_stack([sides, np.full(len(sides), np.nan)])])
    patch = cell_numbers(rows[:, :3].astype(np.float32), _PATCH_M)[0]
    return np.column_stack([rows, 1 / np.bincount(patch).clip(2)[patch]])


def _straight_stretches(xyz: Array, tilt_sigma: float) -> Array:
    moments, low, high = _moments(xyz, cell_numbers(xyz, _CELL_M)[0])
    count, x, y, xx, xy, yy = moments.T
    x, y = x / count, y / count
    xx, xy, yy = xx / count - x * x, xy / count - x * y, yy / count - y * y
    middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    along = np.arctan2(2 * xy, xx - yy) / 2
    normal = np.array([-np.sin(along), np.cos(along)])
    normal *= np.where(normal[0] * x + normal[1] * y > 0, -1, 1)
    slack_m = _HEIGHT_SLACK_M + 2 * tilt_sigma * np.hypot(x, y)
    straight = (count >= 3) & (middle + gap > _MIN_SPREAD_M**2) & (middle - gap < _MAX_THICKNESS_M**2)
    return np.column_stack([x, y, *normal, low - slack_m, high + slack_m])[straight]


@njit(cache=True)
def _moments(xyz: Array, cell: Array) -> tuple[Array, Array, Array]:
    """For each cell: the sums of 1, x, y, xx, xy and yy; and the lowest and the highest z."""
    count = cell.max() + 1 if len(cell) else 0
    sums, low, high = np.zeros((count, 6)), np.full(count, np.inf), np.full(count, -np.inf)
    for i in range(len(xyz)):
        c, x, y = cell[i], np.float64(xyz[i, 0]), np.float64(xyz[i, 1])
        for k, value in enumerate((1.0, x, y, x * x, x * y, y * y)):
            sums[c, k] += value
        low[c], high[c] = min(low[c], xyz[i, 2]), max(high[c], xyz[i, 2])
    return sums, low, high


@njit(cache=True)
def _fit(grid: Array, faces: Array, probes: Array, poses: Array, width_m: float) -> tuple[Array, Array, Array]:
    """For each pose, how many patches lie on faces; and for the first, the normal equations, with Tukey's weights."""
    fits, information, pull, slope = np.zeros(len(poses)), np.zeros((3, 3)), np.zeros(3), np.empty(3)
    half = len(grid) / 2 - 0.5
    for p in range(len(poses)):
        cos, sin = math.cos(poses[p, 2]), math.sin(poses[p, 2])
        for i in range(len(probes)):
            arm_x, arm_y = cos * probes[i, 0] - sin * probes[i, 1], sin * probes[i, 0] + cos * probes[i, 1]
            x, y = poses[p, 0] + arm_x, poses[p, 1] + arm_y
            column, row = x / _CELL_M + half, y / _CELL_M + half
            if not (0 <= column < len(grid) - 1 and 0 <= row < len(grid) - 1):
                continue
            face, gap_m = -1, width_m
            for corner in range(4):
                f = grid[int(column) + corner // 2, int(row) + corner % 2]
                if f < 0 or probes[i, 4] < faces[f, 4] or probes[i, 4] > faces[f, 5]:
                    continue
                dx, dy, nx, ny = x - faces[f, 0], y - faces[f, 1], faces[f, 2], faces[f, 3]
                facing = (nx * cos + ny * sin) * probes[i, 2] + (ny * cos - nx * sin) * probes[i, 3]
                if facing > 0.05 and abs(dx * nx + dy * ny) < abs(gap_m) and abs(dx * ny - dy * nx) < 0.75 * _CELL_M:
                    face, gap_m = f, dx * nx + dy * ny
            if face < 0:
                continue
            weight = probes[i, 5] * (1 - (gap_m / width_m) ** 2) ** 2
            fits[p] += weight
            if p == 0:
                slope[0], slope[1] = faces[face, 2], faces[face, 3]
                slope[2] = slope[1] * arm_x - slope[0] * arm_y
                for a in range(3):
                    pull[a] -= weight * slope[a] * gap_m / _PATCH_SIGMA_M**2
                    for b in range(3):
                        information[a, b] += weight * slope[a] * slope[b] / _PATCH_SIGMA_M**2
    return fits, information, pull
