"""SphereFormer (Lai et al., 2023): self-attention in which half the heads see a radial window and half a cubic one.

A candidate has few points, so each pair is scored and those in different windows are masked.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from marine_perception.training.pointnet import perceptron

STEPS = 24
"""Of relative position across a window; twice as many table entries hold both signs."""
FIRST_SPLIT_M = 0.0125
_ENTRIES = 2 * STEPS
_MASKED = -1e4


@dataclass(frozen=True)
class Windows:
    cubic_m: float
    radial_deg: float
    """In azimuth and in elevation."""
    radial_m: float = 80.0


def exponential_split(offset_m: Tensor) -> Tensor:
    """Table entries for differences of range. The bins widen as a, a, 2a, 2a, 4a, 4a..., and mirror below zero."""
    widths = FIRST_SPLIT_M * 2.0 ** (torch.arange(STEPS - 1, device=offset_m.device) // 2)
    bins = (offset_m.abs()[..., None] >= widths.cumsum(0)).to(offset_m.dtype).sum(-1)
    return torch.where(offset_m >= 0, STEPS + bins, STEPS - 1 - bins)


class Pairs(nn.Module):
    """Which points share a window, and the table entries for their relative position. Windows centre on the origin."""

    def __init__(self, windows: Windows) -> None:
        super().__init__()
        sizes = [[windows.cubic_m] * 3, [windows.radial_deg, windows.radial_deg, windows.radial_m]]
        self.register_buffer("per_unit", 1 / torch.tensor(sizes)[:, :, None], persistent=False)

    def forward(self, xyz: Tensor, spherical: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
        """From (B, N, 3) twice and (B, N): a bias (B, 2, N, N) and entries (B, 2, 3, N, N), the cubic head first."""
        places = torch.stack([xyz, spherical], 1).transpose(2, 3)
        steps = (places * self.get_buffer("per_unit") * STEPS + STEPS // 2).floor()
        window = (steps / STEPS).floor()
        apart = (window[..., None] - window[..., None, :]).abs().sum(2) + (1 - valid[:, None, None, :])
        uniform = (steps[..., None] - steps[..., None, :] + STEPS).clamp(0, _ENTRIES - 1).flatten(1, 2)
        split = exponential_split(spherical[:, None, :, None, 2] - spherical[:, None, None, :, 2])
        entries = torch.cat([uniform[:, :5], split], 1).unflatten(1, (2, 3))
        return _MASKED * apart.clamp(max=1), entries.long()


class SphereFormerBlock(nn.Module):
    def __init__(self, channels: int, windows: Windows) -> None:
        super().__init__()
        self.pairs = Pairs(windows)
        self.norm, self.second_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.qkv, self.out = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)
        self.mlp = perceptron((channels, 2 * channels, channels))
        # By head and axis, an embedding of each relative position, for the query, the key and the value.
        self.query_table = nn.Parameter(0.02 * torch.randn(2, 3, channels // 2, _ENTRIES))
        self.key_table = nn.Parameter(0.02 * torch.randn(2, 3, channels // 2, _ENTRIES))
        self.value_table = nn.Parameter(0.02 * torch.randn(2, 3, _ENTRIES, channels // 2))

    def forward(self, features: Tensor, xyz: Tensor, spherical: Tensor, valid: Tensor) -> Tensor:
        """(B, N, C) from the same, for the first N of the points at `xyz`, or azimuth, elevation and range."""
        count = features.shape[1]
        bias, entries = self.pairs(xyz[:, :count], spherical[:, :count], valid[:, :count])
        features = features + self.out(self.attend(self.norm(features), bias, entries))
        return features + self.mlp(self.second_norm(features))

    def attend(self, features: Tensor, bias: Tensor, entries: Tensor) -> Tensor:
        """Each point is multiplied with the whole of a table, and pairs pick from that: no embedding is made a pair."""
        query, key, value = self.qkv(features).unflatten(2, (3, 2, -1)).permute(2, 0, 3, 1, 4).unbind(0)
        by_query = _by_axis(query, self.query_table).gather(4, entries)
        by_key = _by_axis(key, self.key_table).transpose(3, 4).gather(3, entries)
        scores = query @ key.transpose(2, 3) + (by_query + by_key).sum(2)
        weights = (scores * query.shape[3] ** -0.5 + bias).softmax(3)
        binned = weights.new_zeros(*entries.shape[:4], _ENTRIES)
        binned = binned.scatter_add(4, entries, weights[:, :, None].expand(entries.shape))
        placed = torch.einsum("bhane,haec->bhnc", binned, self.value_table)
        return (weights @ value + placed).transpose(1, 2).flatten(2)


def _by_axis(vectors: Tensor, table: Tensor) -> Tensor:
    """(B, 2, 3, N, entries) from (B, 2, N, C)."""
    return torch.einsum("bhnc,hace->bhane", vectors, table)
