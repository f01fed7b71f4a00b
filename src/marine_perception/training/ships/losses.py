"""The losses of both kinds of head. None reads a value back from the device."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from marine_perception.ships.voting import AXIS, BOW, CLASSES, QUALITY
from marine_perception.training.ships.anchor_batches import IGNORED


def anchor_losses(rows: Tensor, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """SECOND's: focal, smooth L1 with the sine of the yaw's error, and direction; weighted 1, 2 and 0.2."""
    labels, logits, matched = batch["labels"][:, None], rows[:, :-9].float(), rows[batch["matched"]].float()
    wanted = (labels == torch.arange(1, logits.shape[1] + 1, device=rows.device)).float()
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    focal = (0.75 - 0.5 * wanted) * (wanted - logits.sigmoid()).square() * entropy * (labels != IGNORED)
    errors = matched[:, -9:-2] - batch["residuals"]
    errors = torch.cat([errors[:, :6], errors[:, 6:].sin()], dim=1)
    sums = {
        "class_loss": focal.sum(),
        "box_loss": 2 * functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="sum", beta=1 / 9),
        "direction_loss": 0.2 * functional.cross_entropy(matched[:, -2:], batch["backward"], reduction="sum"),
    }
    parts = {name: value / max(len(matched), 1) for name, value in sums.items()}
    return {"loss": torch.stack(list(parts.values())).sum(), **parts}


def voting_losses(votes: Tensor, looks: Tensor, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    weights, ships = batch["cell_weights"], (batch["look_kinds"] < looks[:, CLASSES].shape[1] - 1).float()
    voters = weights[batch["voters"]]
    entropy = functional.cross_entropy(votes[:, CLASSES], batch["cell_kinds"], reduction="none", label_smoothing=0.01)
    vote_loss, vote_iou = _box_loss(votes.index_select(0, batch["voters"]), batch["vote_boxes"])
    look_loss, look_iou = _box_loss(looks, batch["look_boxes"])
    ahead = (batch["look_boxes"][:, 6].cos() > 0).float()
    bow = functional.binary_cross_entropy_with_logits(looks[:, BOW], ahead, reduction="none")
    kinds = functional.cross_entropy(looks[:, CLASSES], batch["look_kinds"], reduction="none", label_smoothing=0.02)
    parts = {
        "cell_class_loss": 6 * _mean(entropy, weights),
        "vote_box_loss": _mean(vote_loss, voters),
        "look_class_loss": 2 * _mean(kinds, torch.ones_like(kinds)),
        "look_box_loss": _mean(look_loss + 0.3 * bow, ships),
    }
    figures = {"vote_iou": _mean(vote_iou, voters), "look_iou": _mean(look_iou, ships)}
    return {"loss": torch.stack(list(parts.values())).sum(), **parts, **figures}


def _box_loss(rows: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Each error counts by what it costs in IoU. Also an estimate of that IoU, which the row's quality learns.

    The estimate is the IoU with both yaws equal, times the first-order loss of a box that turns about its centre.
    """
    cos, sin, sizes = boxes[:, 6].cos(), boxes[:, 6].sin(), boxes[:, 3:6]
    dx, dy, dz = (rows[:, :3] - boxes[:, :3]).unbind(1)
    apart = torch.stack([dx * cos + dy * sin, dy * cos - dx * sin, dz], dim=1).abs()
    shared = torch.minimum((rows[:, 3:6] + sizes) / 2 - apart, torch.minimum(rows[:, 3:6], sizes)).clamp(min=0)
    axis = torch.stack([cos * cos - sin * sin, 2 * cos * sin], dim=1)
    turn = ((functional.normalize(rows[:, AXIS], eps=0.1) - axis).square().sum(1) + 1e-6).sqrt() / 2
    turn = turn * (sizes[:, 0] / sizes[:, 1] + sizes[:, 1] / sizes[:, 0]) / 2
    iou = _volume(shared) / (_volume(rows[:, 3:6]) + _volume(sizes) - _volume(shared)) * (-turn).exp()
    misfit = (1.5 * apart / sizes + (rows[:, 3:6] / sizes).log().abs()).sum(1) + turn
    quality = functional.binary_cross_entropy_with_logits(rows[:, QUALITY], iou.detach(), reduction="none")
    return 2 * misfit.log1p() + 2 * (1 - iou) + (rows[:, AXIS] - axis).abs().sum(1) / 2 + 2 * quality, iou


def _volume(sizes: Tensor) -> Tensor:
    """Not `prod`, whose gradient asks the device whether any factor is 0."""
    return sizes[:, 0] * sizes[:, 1] * sizes[:, 2]


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
