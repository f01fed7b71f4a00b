"""The 72 sectors round a vessel. Sector k is 5 degrees wide, and centred 5k degrees anticlockwise from the bow."""

import itertools
import math
from collections.abc import Collection

import numpy as np

from marine_perception.arrays import Array

SECTORS = 72
SECTOR_DEG = 360 / SECTORS
ALL_ROUND = tuple(range(SECTORS))


def sector_of(xy: Array, count: int = SECTORS) -> Array:
    """The sector of each point, out of `count` that are laid out alike."""
    return np.rint(np.arctan2(xy[:, 1], xy[:, 0]) * (count / math.tau)).astype(np.int64) % count


def arcs_deg(sectors: Collection[int]) -> list[tuple[float, float]]:
    """Each run of neighbouring sectors, from and to, anticlockwise. It starts between -180 and 180 degrees."""
    members = set(sectors)
    if len(members) == SECTORS:
        return [(-180.0, 180.0)]
    arcs = []
    for first in sorted(each for each in members if (each - 1) % SECTORS not in members):
        count = next(n for n in itertools.count() if (first + n) % SECTORS not in members)
        start = ((first - 0.5) * SECTOR_DEG + 180) % 360 - 180
        arcs.append((start, start + count * SECTOR_DEG))
    return arcs
