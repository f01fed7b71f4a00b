"""MGNN-DANet's loss: the matching error, and the variance in neighbourhood distance (VND) that moves the nodes."""

import math

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn.functional import softplus

from marine_perception.arrays import Array
from marine_perception.training.partner.network import MASKED

NEIGHBOURS = 8
ROI_SHARE = 0.15
MATCHING_WEIGHT = 0.98
"""The paper's lambda, for which it gives no value."""
_VND_FLOOR = 0.02
"""Keeps equation 9 finite on evenly spaced points, whose VND is 0."""


@njit(cache=True, fastmath=True)
def neighbour_distances(points: Array, valid: Array) -> Array:
    """Equation 5, (B, N): each point's mean distance to its eight nearest, or to all if there are fewer."""
    means = np.zeros(valid.shape, np.float32)
    for cloud in range(len(points)):
        xyz = points[cloud, : int(valid[cloud].sum())]
        nearest = np.empty((min(NEIGHBOURS + 1, len(xyz)), len(xyz)), np.float32)  # the first is the point itself
        nearest[:] = 1e30
        x, y, z = xyz[:, 0].copy(), xyz[:, 1].copy(), xyz[:, 2].copy()
        for other in range(len(xyz)):
            squared = (x - x[other]) ** 2 + (y - y[other]) ** 2 + (z - z[other]) ** 2
            for rank in nearest:  # an insertion sort, for all points at once
                for index in range(len(xyz)):
                    rank[index], squared[index] = min(rank[index], squared[index]), max(rank[index], squared[index])
        means[cloud, : len(xyz)] = np.sqrt(nearest).sum(0) / max(len(nearest) - 1, 1)
    return means


def vnd(nodes: Tensor, xyz: Tensor, valid: Tensor, distances: Tensor, softness: float = 0.03) -> Tensor:
    """Equations 4 and 6, (B, k): the variance of `distances` (B, N) in the region of interest of each node.

    The paper's region is a box, which gives a node no gradient. Here its faces fade over `softness` times the cloud's
    extent; as that goes to 0, this becomes the paper's value.
    """
    extent = (xyz.amax(1) - xyz.amin(1)).clamp(min=1e-3)[:, None, :, None]
    offsets = (xyz.transpose(1, 2).contiguous()[:, None] - nodes[..., None]).abs() / extent
    log_inside = -softplus((offsets - ROI_SHARE) / softness).sum(2).masked_fill(valid[:, None] == 0, torch.inf)
    weights = log_inside.softmax(2)
    mean = (weights * distances[:, None]).sum(2, keepdim=True)
    # A region of under two points has no variance. It fades slowly, so that a node in the air is drawn back.
    emptiness = (math.log(2) - log_inside.logsumexp(2)).relu()
    return (weights * (distances[:, None] - mean) ** 2).sum(2) / (1 + emptiness)


def relative(distances: Tensor, valid: Tensor) -> Tensor:
    """In units of each cloud's mean, so that a far, sparse cluster does not outweigh a near one."""
    return distances * valid.sum(1, keepdim=True) / (distances * valid).sum(1, keepdim=True).clamp(min=1e-6)


def pair_error(logits: Tensor, partner: Tensor, other: Tensor) -> Tensor:
    """Equation 8 over (hulls, candidates), with weights for the true pairs and for the false.

    Each row of either weight adds up to 1. At those even odds, the best logit is the log-likelihood ratio.
    """
    return (partner * softplus(-logits) + other * softplus(logits)).sum(1).mean() / 2


def frame_log_probabilities(logits: Tensor, present: Tensor) -> Tensor:
    """The masked softmax over a frame's (..., 8) slots, and a ninth answer, "not in sight", at even prior odds."""
    nobody = present.sum(-1, keepdim=True).clamp(min=1).log()
    return torch.cat([logits.masked_fill(present == 0, MASKED), nobody], -1).log_softmax(-1)


def total_loss(matching: Tensor, variances: Tensor) -> Tensor:
    """Equation 9, with the VND (B, k) added up over the nodes. With no nodes it is the matching error alone."""
    if not variances.shape[1]:
        return MATCHING_WEIGHT * matching
    return MATCHING_WEIGHT * matching + (1 - MATCHING_WEIGHT) * (1 / (variances.mean(1) + _VND_FLOOR)).mean()
