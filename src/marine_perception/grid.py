"""A sparse grid over the water's plane, whose cost follows the points and not the area."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

_ROW = 1 << 31


@njit(cache=True)
def grid_cells(xyz: Array, side_m: float) -> tuple[Array, Array]:
    """The cell of each point; and for each cell the 3 x 3 cells round it, itself included, with -1 for empty ones."""
    cell, table, keys = cell_numbers(xyz, side_m)
    neighbours = np.full((len(keys), 9), -1, np.int32)
    for c in range(len(keys)):
        neighbours[c, 4] = c
        for n in range(4):
            other = neighbours[c, n] = table[_slot(table, keys, keys[c] + (n // 3 - 1) * _ROW + n % 3 - 1)]
            if other >= 0:
                neighbours[other, 8 - n] = c
    return cell, neighbours


@njit(cache=True)
def cell_numbers(xyz: Array, side_m: float) -> tuple[Array, Array, Array]:
    """The cell of each point, numbered in order of first use; and the hash table and keys that find them."""
    size = 16
    while size < 3 * len(xyz):
        size *= 2
    table, keys = np.full(size, -1, np.int32), np.empty(len(xyz), np.int64)
    cell, count = np.empty(len(xyz), np.int32), 0
    for i in range(len(xyz)):
        key = math.floor(xyz[i, 0] / side_m) * _ROW + math.floor(xyz[i, 1] / side_m)
        slot = _slot(table, keys, key)
        if table[slot] < 0:
            table[slot], keys[count] = count, key
            count += 1
        cell[i] = table[slot]
    return cell, table, keys[:count]


@njit(cache=True)
def by_label(labels: Array, count: int) -> tuple[Array, Array]:
    """The points of label `k` are `order[starts[k] : starts[k + 1]]`. Negative labels are left out."""
    starts, order = np.zeros(count + 2, np.int64), np.empty(len(labels), np.int64)
    for label in labels:
        starts[label + 2] += label >= 0
    for label in range(count):
        starts[label + 2] += starts[label + 1]
    for i in range(len(labels)):
        if labels[i] >= 0:
            order[starts[labels[i] + 1]] = i
            starts[labels[i] + 1] += 1
    return order, starts[:-1]


@njit(cache=True, inline="always")
def _slot(table: Array, keys: Array, key: int) -> int:
    slot = (key * 0x2545F4914F6CDD1D >> 33) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot
