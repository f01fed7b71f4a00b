"""Chooses the points that are worth the radio's bytes."""

import numpy as np

from marine_perception.arrays import Array


def thin(labels: Array, lengths_m: Array, count: int) -> Array:
    """The indices of at most `count` clustered points. A buoy keeps its few; a quay gives up most of its many."""
    order = np.argsort(labels, kind="stable")
    order = order[labels[order] >= 0]
    if len(order) <= count:
        return order
    sizes = np.bincount(labels[order], minlength=len(lengths_m))
    rank = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # The golden ratio spreads any number of first choices evenly through a cluster.
    turn = (rank * 0.6180339887 % 1.0) * np.repeat(sizes / (2 + np.sqrt(lengths_m) * 2), sizes)
    return order[np.sort(np.argpartition(turn, count)[:count])]
