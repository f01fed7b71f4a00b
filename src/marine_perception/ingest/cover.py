"""Tells a covered LiDAR from one that looks out on calm, empty water, which returns nothing either."""

import statistics
from collections import deque

import numpy as np

from marine_perception.arrays import Array

_COVER_M = 1.0
_SAMPLE = 2000
_STRAYS = 3
_FULL_VIEW = 100
_SECTORS = 12


class Cover:
    """A cover gives returns close by and all round, or none at all. Then only its suddenness shows it.

    A view fades as things are left behind; it does not go from full to nothing between two scans.
    """

    def __init__(self) -> None:
        self._views: deque[int] = deque(maxlen=5)
        """The returns from beyond a cover's reach, in the last scans that were not covered."""

    def fault(self, xyz: Array) -> str:
        """Why this scan, in the sensor's frame, cannot be trusted; empty if it can."""
        sample = xyz[:: len(xyz) // _SAMPLE + 1]
        with np.errstate(over="ignore", invalid="ignore"):
            range2 = np.einsum("ij,ij->i", sample, sample)
        view = int(np.count_nonzero((range2 >= _COVER_M**2) & (range2 < np.inf)))
        if view <= _STRAYS and _is_shell(sample[range2 < _COVER_M**2]):
            return f"the LiDAR is covered: all its returns are within {_COVER_M:.0f} m"
        if view <= _STRAYS and self._views and statistics.median_low(self._views) >= _FULL_VIEW:
            return "the LiDAR is covered, or has failed: its whole view went at once"
        self._views.append(view)
        return ""


def _is_shell(near: Array) -> bool:
    """A deck lies below the LiDAR, and a mast to one side of it."""
    level = near[near[:, 2] >= 0]
    sectors = np.floor(np.arctan2(level[:, 1], level[:, 0]) / (2 * np.pi) * _SECTORS) % _SECTORS
    return len(np.unique(sectors)) > _SECTORS / 2
