"""PointNet++ (Qi et al., 2017): set abstraction, feature propagation, and the backbone made of them.

Clouds come in farthest-point order, so each level's centres are a prefix of the level below and no sampling runs in the
graph. A cloud with too few points is filled with repeats, which `valid` marks with 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

_FAR = 1e6
"""The squared distance, in square metres, at which a repeated point is taken to lie."""


@dataclass(frozen=True)
class Level:
    """One set abstraction, and the feature propagation that undoes it."""

    centres: int
    """0 pools the whole cloud into one feature."""
    neighbours: int
    down: tuple[int, ...]
    """Layer widths of the set abstraction."""
    up: tuple[int, ...]
    """Layer widths of the feature propagation."""


def perceptron(widths: Sequence[int]) -> nn.Sequential:
    """Linear layers from `widths[0]` to `widths[-1]`, with a ReLU between each two."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.ReLU(inplace=True), nn.Linear(*pair))]
    return nn.Sequential(*layers[1:])


def squared_distances(queries: Tensor, xyz: Tensor, valid: Tensor) -> Tensor:
    """(B, Q, N), from (B, Q, 3) to (B, N, 3), with the repeats far away."""
    a, b = queries.transpose(1, 2).contiguous(), xyz.transpose(1, 2).contiguous()
    offsets = a[:, :, :, None] - b[:, :, None, :]
    return (offsets * offsets).sum(1) + _FAR * (1 - valid[:, None, :])


def gather(values: Tensor, indices: Tensor) -> Tensor:
    """(B, Q, K, C): the rows of (B, N, C) that (B, Q, K) names."""
    batch, count, channels = values.shape
    rows = indices + count * torch.arange(batch, device=values.device)[:, None, None]
    return values.reshape(-1, channels).index_select(0, rows.reshape(-1)).reshape(*indices.shape, channels)


def max_pool(groups: Tensor) -> Tensor:
    """(B, Q, C) from (B, Q, K, C)."""
    if not groups.requires_grad or torch.compiler.is_exporting():
        return groups.amax(2)
    # The same maximum; this kernel and its gradient are several times faster on a CPU.
    return nn.functional.max_pool2d(groups.permute(0, 3, 1, 2), (1, groups.shape[2]))[..., 0].transpose(1, 2)


class SetAbstraction(nn.Module):
    """A PointNet over the nearest neighbours of each centre."""

    def __init__(self, channels: int, level: Level) -> None:
        super().__init__()
        self._level = level
        # The first layer is linear in feature and offset, so it runs once a point and not once a neighbour.
        self.feature = nn.Linear(channels, level.down[0])
        self.offset = nn.Linear(3, level.down[0], bias=False)
        self.layers = perceptron(level.down)
        self.norm = nn.LayerNorm(level.down[-1])

    def forward(self, xyz: Tensor, features: Tensor, valid: Tensor) -> Tensor:
        """(B, centres, C) from positions (B, N, 3), features (B, N, channels) and `valid` (B, N)."""
        place, centres = self.offset(xyz), self._level.centres
        hidden = self.feature(features) + place
        if centres:
            distances = squared_distances(xyz[:, :centres].detach(), xyz.detach(), valid)
            nearest = distances.topk(self._level.neighbours, largest=False).indices
            groups = gather(hidden, nearest) - place[:, :centres, None]
        else:
            groups = hidden[:, None]
        return self.norm(max_pool(self.layers(groups.relu())))


class FeaturePropagation(nn.Module):
    """Carries coarse features to finer points, by inverse-distance weights over the three nearest centres."""

    def __init__(self, coarse_channels: int, fine_channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        # Interpolation is linear too, so the first layer runs on the few centres.
        self.coarse = nn.Linear(coarse_channels, widths[0], bias=False)
        self.fine = nn.Linear(fine_channels, widths[0])
        self.layers = perceptron(widths)
        self.norm = nn.LayerNorm(widths[-1])

    def forward(self, xyz: Tensor, fine: Tensor, centres: Tensor, coarse: Tensor, valid: Tensor) -> Tensor:
        """(B, N, C) at `xyz` (B, N, 3), from features `coarse` at `centres` (B, M, 3), of which `valid` is (B, M)."""
        carried = self.coarse(coarse)
        if coarse.shape[1] > 1:
            carried = interpolation_weights(xyz, centres, valid) @ carried
        return self.norm(self.layers((self.fine(fine) + carried).relu()))


def interpolation_weights(xyz: Tensor, centres: Tensor, valid: Tensor) -> Tensor:
    """(B, N, M), with three weights in each row that add up to 1."""
    distances, nearest = squared_distances(xyz, centres, valid).topk(3, largest=False)
    weights = 1 / (distances + 1e-2)
    dense = weights.new_zeros(*xyz.shape[:2], centres.shape[1])
    return dense.scatter(2, nearest, weights / weights.sum(2, keepdim=True))


class Backbone(nn.Module):
    """A feature for each point, from its neighbourhood at every level."""

    def __init__(self, channels: int, levels: Sequence[Level]) -> None:
        super().__init__()
        fine = [channels, *(level.down[-1] for level in levels[:-1])]
        coarse = [*(level.up[-1] for level in levels[1:]), levels[-1].down[-1]]
        self.down = nn.ModuleList(map(SetAbstraction, fine, levels))
        self.up = nn.ModuleList(map(FeaturePropagation, coarse, fine, (level.up for level in levels)))

    def forward(
        self,
        xyz: Tensor,
        features: Tensor,
        valid: Tensor,
        first: int | None = None,
        between: Sequence[Callable[[Tensor], Tensor]] = (),
    ) -> Tensor:
        """(B, N, C) from (B, N, 3), (B, N, channels) and (B, N); with `first`, for that many points only.

        `between` are applied to the outputs of the first set abstractions, one each.
        """
        levels = [features]
        for depth, abstraction in enumerate(self.down):
            count = levels[-1].shape[1]
            pooled = abstraction(xyz[:, :count], levels[-1], valid[:, :count])
            levels.append(between[depth](pooled) if depth < len(between) else pooled)
        levels[0] = features[:, :first]
        coarse = levels.pop()
        for propagation, fine in zip(reversed(self.up), reversed(levels), strict=True):
            count = coarse.shape[1]
            coarse = propagation(xyz[:, : fine.shape[1]], fine, xyz[:, :count], coarse, valid[:, :count])
        return coarse
