"""Points sorted into cells so small that any two points of a cell are within `eps` of each other."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from marine_perception.arrays import Array

REACH = 2
"""Points within `eps` of each other are at most this many cells apart on each axis."""
ROUNDING_MARGIN = 1e-6


class Grid(NamedTuple):
    order: Array
    """The input row of each sorted point."""
    points: Array
    starts: Array
    """Cell c holds points[starts[c]:starts[c + 1]]."""
    bounds: Array
    """Each cell's least x, y, z and greatest x, y, z."""
    pairs: Array
    """Each pair of cells whose bounds come within `eps`, once."""


def build_grid(axes: Array, eps: float, dimensions: int) -> Grid:
    """Index finite float64 coordinates of shape (3, N), N > 0."""
    count = axes.shape[1]
    side = eps / math.sqrt(dimensions) * (1 - ROUNDING_MARGIN)
    index = np.empty((3, count), np.uint32)
    order, spare = np.arange(count, dtype=np.uint32), np.empty(count, np.uint32)
    for axis in (2, 1, 0):
        size = _number_cells(axes[axis], side, index[axis])
        _counting_sort(index[axis], order, np.zeros(size + 1, np.uint32), spare)
        order, spare = spare, order

    points, bounds = np.empty((count, 3)), np.empty((count, 6))
    starts, levels = np.empty(count + 1, np.uint32), np.empty(count, np.int64)
    keys, columns = np.empty(count + 1, np.int64), np.empty(count + 1, np.uint32)
    row = int(index[1].max()) + 2 * REACH + 1
    cells, width = _fill_cells(axes, index, order, row, points, starts, bounds, levels, keys, columns)
    pairs = np.empty((8 * cells, 2), np.uint32)
    while (found := _pair_cells(keys[: width + 1], columns, row, levels, bounds, eps * eps, pairs)) >= len(pairs):
        pairs = np.empty((found + 1, 2), np.uint32)
    return Grid(order, points, starts[: cells + 1], bounds, pairs[:found])


def _number_cells(values: Array, side: float, out: Array) -> int:
    """Write each value's cell along one axis, and return the number of cells, which is linear in N."""
    low, high = float(values.min()), float(values.max())
    if (high - low) / side < 4 * len(values) + 4096:
        _quantise(values, low, 1 / side, out)
        return int((high - low) / side) + 2
    # Close up the gaps that no neighbours span, so that no extent can overflow a key or cost precision.
    order = np.argsort(values)
    ordered = values[order]
    with np.errstate(over="ignore"):
        opens = np.concatenate(([True], np.diff(ordered) > REACH * side))
    run = np.cumsum(opens) - 1
    within = ((ordered - ordered[opens][run]) / side).astype(np.int64)
    lengths = np.maximum.reduceat(within, np.flatnonzero(opens)) + REACH + 1
    out[order] = within + (np.cumsum(lengths) - lengths)[run]
    return int(lengths.sum())


@njit(cache=True, nogil=True)
def _quantise(values: Array, low: float, scale: float, out: Array) -> None:
    for i in range(len(values)):
        out[i] = np.uint32((values[i] - low) * scale)


@njit(cache=True, nogil=True)
def _counting_sort(key: Array, order: Array, slots: Array, out: Array) -> None:
    for value in key:
        slots[value] += 1
    total = 0
    for value in range(len(slots)):
        slots[value], total = total, total + slots[value]
    for i in order:
        slot = slots[key[i]]
        out[slot] = i
        slots[key[i]] = slot + 1


@njit(cache=True, nogil=True)
def _fill_cells(
    axes: Array,
    index: Array,
    order: Array,
    row: int,
    points: Array,
    starts: Array,
    bounds: Array,
    levels: Array,
    keys: Array,
    columns: Array,
) -> tuple[int, int]:
    """Group sorted points into cells and cells into upright columns, and return how many there are of each."""
    cell = column = last_key = last_level = -1
    for slot in range(len(order)):
        i = order[slot]
        key, level = np.int64(index[0, i]) * row + index[1, i], np.int64(index[2, i])
        if key != last_key or level != last_level:
            cell += 1
            starts[cell], levels[cell] = slot, level
            for axis in range(3):
                bounds[cell, axis] = bounds[cell, axis + 3] = axes[axis, i]
            if key != last_key:
                column += 1
                keys[column], columns[column] = key, cell
            last_key, last_level = key, level  # type: ignore[assignment]
        for axis in range(3):
            value = points[slot, axis] = axes[axis, i]
            bounds[cell, axis] = min(bounds[cell, axis], value)
            bounds[cell, axis + 3] = max(bounds[cell, axis + 3], value)
    starts[cell + 1], columns[column + 1], keys[column + 1] = len(order), cell + 1, 2**63 - 1
    return cell + 1, column + 1


@njit(cache=True, nogil=True)
def _pair_cells(keys: Array, columns: Array, row: int, levels: Array, bounds: Array, eps2: float, pairs: Array) -> int:
    """Count the pairs of close cells, and write as many as fit. One sweep for each row of columns ahead."""
    found, last = 0, len(pairs) - 1
    for ahead in range(REACH + 1):
        first = 0
        for column in range(len(keys) - 1):
            centre = keys[column] + ahead * row
            while keys[first] < centre - (REACH if ahead else 0):
                first += 1
            other = first
            while keys[other] <= centre + REACH:
                lowest, end = np.int64(columns[other]), np.int64(columns[other + 1])
                for a in range(columns[column], columns[column + 1]):
                    while lowest < end and levels[lowest] < levels[a] - REACH:
                        lowest += 1
                    b = a + 1 if other == column else lowest
                    while b < end and levels[b] <= levels[a] + REACH:
                        gap2 = 0.0
                        for axis in range(3):
                            gap = max(bounds[a, axis] - bounds[b, axis + 3], bounds[b, axis] - bounds[a, axis + 3], 0.0)
                            gap2 += gap * gap
                        pairs[min(found, last), 0], pairs[min(found, last), 1] = a, b
                        found += gap2 <= eps2
                        b += 1
                other += 1
    return found
