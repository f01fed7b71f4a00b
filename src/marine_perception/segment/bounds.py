"""Axis-aligned boxes round clusters."""

import numpy as np

from marine_perception.arrays import Array, Labels


def bounds(xyz: Array, labels: Labels) -> tuple[Array, Array]:
    """The lowest and the highest corner for each label from 0 to the greatest. Negative labels are ignored."""
    count = labels.max(initial=-1) + 1
    # The last column takes the points that are labelled -1.
    low, high = np.full((3, count + 1), np.inf, xyz.dtype), np.full((3, count + 1), -np.inf, xyz.dtype)
    for axis in range(3):
        np.minimum.at(low[axis], labels, xyz[:, axis])
        np.maximum.at(high[axis], labels, xyz[:, axis])
    return low[:, :count].T, high[:, :count].T
