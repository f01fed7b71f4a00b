"""Exact DBSCAN (Ester et al. 1996) on a grid, after Gunawan (2013).

A cell's points are all neighbours. So a cell with `min_points` points is all core without a distance being measured,
and clusters are joined cell by cell, on the first close pair of core points.
"""

from numbers import Integral, Real

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from marine_perception.arrays import Array, Labels
from marine_perception.errors import InputError
from marine_perception.segment.grid import Grid, build_grid

NOISE = -1
MAX_POINTS = 2**28
EPS_RANGE = (1e-150, 1e150)
"""Beyond these, the square of `eps` is not a float64."""
PAIR_BUDGET = 2**16
"""Distances to try between two cells before they are split instead."""


def dbscan(points: ArrayLike, eps: float, min_points: int) -> Labels:
    """Label (N, 2) or (N, 3) points with their cluster, from 0, or -1 for noise, as scikit-learn's DBSCAN does.

    A point is core if at least `min_points` points, itself included, lie within `eps`. Clusters are numbered in the
    order of their first core points, and a border point joins the lowest-numbered cluster that reaches it.
    """
    _check_parameters(eps, min_points)
    axes, dimensions = _as_axes(points)
    count, eps = axes.shape[1], float(eps)
    labels = np.full(count, NOISE, np.int32)
    if count < min_points:
        return labels
    grid = build_grid(axes, eps, dimensions)
    cells = len(grid.starts) - 1
    missing, cores = np.empty(count, np.int64), np.empty(cells, np.uint32)
    _count_neighbours(grid.points, grid.starts, grid.pairs, eps * eps, int(min_points), missing)
    _put_cores_first(grid.points, grid.order, grid.starts, missing, cores)
    clusters = _number_clusters(grid, cores, _join_cells(grid, cores, eps * eps))
    _label_points(grid.points, grid.order, grid.starts, cores, grid.pairs, eps * eps, clusters, labels)
    return labels


def _check_parameters(eps: float, min_points: int) -> None:
    if not isinstance(eps, Real) or not EPS_RANGE[0] <= float(eps) <= EPS_RANGE[1]:
        raise InputError(f"eps must be a positive distance, from {EPS_RANGE[0]} to {EPS_RANGE[1]}, not {eps!r}")
    if not isinstance(min_points, Integral) or min_points < 1:
        raise InputError(f"min_points must be a whole number, 1 or more, not {min_points!r}")


def _as_axes(points: ArrayLike) -> tuple[Array, int]:
    """Copy to the one layout that the kernels are compiled for, float64 (3, N); also return the input's width."""
    try:
        array = np.asarray(points)
    except ValueError as error:
        raise InputError("points must have shape (N, 2) or (N, 3), but the rows differ in length") from error
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if array.ndim != 2 or array.shape[1] not in (2, 3) or array.dtype.kind not in "fiu":
        raise InputError(f"points must be numbers of shape (N, 2) or (N, 3), not {array.dtype} of shape {array.shape}")
    if len(array) > MAX_POINTS:
        raise InputError(f"dbscan takes at most {MAX_POINTS:,} points, not {len(array):,}")
    axes = np.empty((3, len(array)))
    axes[: array.shape[1]], axes[array.shape[1] :] = array.T, 0.0
    if not np.isfinite(axes).all():
        row = np.argmin(np.isfinite(axes).all(axis=0))
        raise InputError(f"points must be finite, but row {row} is {array[row].tolist()}: drop NaN and inf rows first")
    return axes, array.shape[1]


@njit(cache=True, nogil=True)
def _distance2(points: Array, i: int, j: int) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return x * x + y * y + z * z


@njit(cache=True, nogil=True)
def _count_neighbours(points: Array, starts: Array, pairs: Array, eps2: float, min_points: int, missing: Array) -> None:
    """Write how many neighbours each point lacks; a core point lacks none, or fewer."""
    for cell in range(len(starts) - 1):
        for i in range(starts[cell], starts[cell + 1]):
            missing[i] = min_points - np.int64(starts[cell + 1] - starts[cell])
    for pair in range(len(pairs)):
        for side in range(2):
            a, b = pairs[pair, side], pairs[pair, 1 - side]
            if starts[a + 1] - starts[a] >= min_points:
                continue
            for i in range(starts[a], starts[a + 1]):
                lacks = missing[i]
                for j in range(starts[b], starts[b + 1]):
                    if lacks <= 0:
                        break
                    lacks -= _distance2(points, i, j) <= eps2
                missing[i] = lacks


@njit(cache=True, nogil=True)
def _put_cores_first(points: Array, order: Array, starts: Array, missing: Array, cores: Array) -> None:
    """Reorder each cell so that its core points are starts[c]:cores[c], still in input order."""
    for cell in range(len(cores)):
        end = np.int64(starts[cell])
        for i in range(starts[cell], starts[cell + 1]):
            if missing[i] <= 0:
                if i != end:
                    order[i], order[end] = order[end], order[i]
                    for axis in range(3):
                        points[i, axis], points[end, axis] = points[end, axis], points[i, axis]
                end += 1
        cores[cell] = end


def _join_cells(grid: Grid, cores: Array, eps2: float) -> Array:
    """Return each cell's parent in a forest with one tree for each cluster. No parent comes after its child."""
    parents = np.arange(len(cores), dtype=np.uint32)
    pair = -1
    while (pair := _join_until_costly(grid.points, grid.starts, cores, grid.pairs, eps2, parents, pair + 1)) >= 0:
        a, b = (int(cell) for cell in grid.pairs[pair])
        if _touch(grid.points[grid.starts[a] : cores[a]], grid.points[grid.starts[b] : cores[b]], eps2):
            low, high = sorted(_root(parents, np.uint32(cell)) for cell in (a, b))
            parents[high] = low
    return parents


@njit(cache=True, nogil=True)
def _root(parents: Array, cell: np.uint32) -> np.uint32:
    while parents[cell] != cell:
        parents[cell] = parents[parents[cell]]
        cell = parents[cell]
    return cell


@njit(cache=True, nogil=True)
def _join_until_costly(
    points: Array, starts: Array, cores: Array, pairs: Array, eps2: float, parents: Array, first: int
) -> int:
    """Join the pairs from `first` on. Return the first that exceeds the budget undecided, or -1 at the end."""
    for pair in range(first, len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if parents[a] == parents[b] or cores[a] == starts[a] or cores[b] == starts[b]:
            continue
        root_a, root_b = _root(parents, a), _root(parents, b)
        if root_a == root_b:
            continue
        joined, spent = False, 0
        for i in range(starts[a], cores[a]):
            for j in range(starts[b], cores[b]):
                if _distance2(points, i, j) <= eps2:
                    joined = True
                    break
            if joined:
                parents[max(root_a, root_b)] = min(root_a, root_b)
                break
            spent += np.int64(cores[b] - starts[b])  # type: ignore[assignment]
            if spent > PAIR_BUDGET:
                return pair
    return -1


def _touch(a: Array, b: Array, eps2: float) -> bool:
    """Whether two crowded sets have a close pair. Halving the wider set spares measuring every pair."""
    pending = [(a, b)]
    while pending:
        a, b = pending.pop()
        a = _near_bounds(a, b, eps2)
        b = _near_bounds(b, a, eps2) if len(a) else a
        if len(a) * len(b) <= PAIR_BUDGET // 16:
            if (np.square(a[:, None] - b).sum(axis=2) <= eps2).any():
                return True
            continue
        a, b = sorted((a, b), key=lambda part: -np.ptp(part, axis=0).max())
        values = a[:, np.ptp(a, axis=0).argmax()]
        if values.min() == values.max():
            return True  # Both sets are single spots, and each is near the other's bounds.
        lower = values <= min(values.min() + np.ptp(values) / 2, np.nextafter(values.max(), -np.inf))
        pending += [(a[lower], b), (a[~lower], b)]
    return False


def _near_bounds(points: Array, others: Array, eps2: float) -> Array:
    gaps = points - np.clip(points, others.min(axis=0), others.max(axis=0))
    return points[np.square(gaps).sum(axis=1) <= eps2]


def _number_clusters(grid: Grid, cores: Array, parents: Array) -> Array:
    """Return each cell's cluster, or NOISE where it has no core point."""
    none = len(grid.order)
    earliest = np.full(len(cores), none, np.int64)
    _find_earliest(grid.order, grid.starts, cores, parents, earliest)
    roots = np.flatnonzero(earliest < none)
    numbers = np.full(len(cores), NOISE, np.int32)
    numbers[roots[np.argsort(earliest[roots])]] = np.arange(len(roots))
    return numbers.take(parents)


@njit(cache=True, nogil=True)
def _find_earliest(order: Array, starts: Array, cores: Array, parents: Array, earliest: Array) -> None:
    """Point every cell straight at its root, and give each root the input row of its cluster's first core point."""
    for cell in range(len(cores)):
        root = parents[cell] = parents[parents[cell]]
        if cores[cell] > starts[cell]:
            earliest[root] = min(earliest[root], np.int64(order[starts[cell]]))


@njit(cache=True, nogil=True)
def _label_points(
    points: Array, order: Array, starts: Array, cores: Array, pairs: Array, eps2: float, clusters: Array, labels: Array
) -> None:
    """Give each point its cell's cluster, then each border point the lowest cluster that reaches it."""
    for cell in range(len(cores)):
        for i in range(starts[cell], starts[cell + 1]):
            labels[order[i]] = clusters[cell]
    for pair in range(len(pairs)):
        for side in range(2):
            a, b = pairs[pair, side], pairs[pair, 1 - side]
            for i in range(cores[a], starts[a + 1]):
                if labels[order[i]] == NOISE or clusters[b] < labels[order[i]]:
                    for j in range(starts[b], cores[b]):
                        if _distance2(points, i, j) <= eps2:
                            labels[order[i]] = clusters[b]
                            break
