"""A sparse grid over the water's plane, whose cost follows the points and not the area."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array

_ROW = 1 << 31


@njit(cache=True)
def grid_cells(xyz: Array, side_m: float) -> tuple[Array, Array]:
    """The cell of each point; and for each cell the 3 x 3 cells round it, itself included, with -1 for empty ones."""
    size = 16
    while size < 2 * len(xyz):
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
    neighbours = np.empty((count, 9), np.int32)
    for c in range(count):
        for n in range(9):
            neighbours[c, n] = table[_slot(table, keys, keys[c] + (n // 3 - 1) * _ROW + n % 3 - 1)]
    return cell, neighbours


@njit(cache=True, inline="always")
def _slot(table: Array, keys: Array, key: int) -> int:
    slot = (key * 0x2545F4914F6CDD1D >> 33) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot
