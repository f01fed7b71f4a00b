"""The default network. It has no normalisation layers, so its exported weights are the trained ones, by name."""

import math
from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn

from marine_perception.ships import voting
from marine_perception.ships.design import Design
from marine_perception.training.ships.layers import Network, SparseConv
from marine_perception.training.ships.refiner import Refiner

_PAIRS, _BLOCKS, _HEAD = 16, 48, 96
_PLANE = (64, 80, 96, 96, 96)
"""Channels at each scale."""


class VotingNetwork(Network):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.backbone, self.pyramid = _Backbone(), _Pyramid()
        columns = voting.CLASSES.start + len(design.classes) + 1
        self.head = nn.Sequential(nn.Linear(3 * _PLANE[0], _HEAD), nn.ReLU(), nn.Linear(_HEAD, _HEAD), nn.ReLU())
        self.vote, self.refiner = nn.Linear(_HEAD, columns), Refiner(columns, design.voxel_m[0])

    def votes(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """A row for each cell, as `ships.voting` describes it, but with logits for the quality and the classes."""
        hidden = self.head(self.pyramid(self.backbone(inputs), inputs))
        with torch.autocast(hidden.device.type, enabled=False):
            raw, voxel_m = self.vote(hidden.float()), self.design.voxel_m[0]
        sizes = raw[:, 3:6].clamp(-5, 5).exp()
        length, width, height = (
            sizes[:, :1] * (25 * voxel_m),
            sizes[:, 1:2] * (5 * voxel_m),
            sizes[:, 2:] * (4 * voxel_m),
        )
        centre = raw[:, :2] * (length.detach() / 4 + 2 * voxel_m)
        return torch.cat([centre, raw[:, 2:3] * voxel_m + height / 2, length, width, height, raw[:, 6:]], dim=1)

    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        return _activated(self.votes(inputs)), _activated(self.refiner(inputs["patches"], inputs["frames"]))


def _activated(rows: Tensor) -> Tensor:
    quality, bow = rows[:, voting.QUALITY, None].sigmoid(), rows[:, voting.BOW, None]
    return torch.cat([rows[:, : voting.QUALITY], quality, bow, rows[:, voting.CLASSES].softmax(dim=1)], dim=1)


def _conv(taps: int, inputs: int, outputs: int, gain: float) -> SparseConv:
    """Scaled for the taps that a surface fills, which is about the two-thirds power of them all."""
    conv = SparseConv(taps, inputs, outputs)
    nn.init.normal_(conv.weight, std=gain / math.sqrt(inputs * taps ** (2 / 3)))
    return conv


class _Residual(nn.Module):
    def __init__(self, taps: int, width: int) -> None:
        super().__init__()
        self.conv = _conv(taps, width, width, 0.3)

    def forward(self, features: Tensor, rules: Tensor) -> Tensor:
        return (features + self.conv(features, rules)).relu()


class _Backbone(nn.Module):
    """The paper's two branches: one halves the grid step by step, the other gets there at once. Then height goes."""

    def __init__(self) -> None:
        super().__init__()
        self.to_pairs, self.among_pairs = _conv(8, voting.FINE_FEATURES, _PAIRS, 1.4), _Residual(27, _PAIRS)
        self.to_blocks, self.among_blocks = _conv(8, _PAIRS, _BLOCKS, 1.0), _Residual(27, _BLOCKS)
        self.leap = nn.Sequential(nn.Linear(voting.COARSE_FEATURES, _BLOCKS), nn.ReLU(), nn.Linear(_BLOCKS, _BLOCKS))
        self.to_plane = _conv(voting.FLOORS, _BLOCKS, _PLANE[0], 1.4)

    def forward(self, inputs: Mapping[str, Tensor]) -> Tensor:
        pairs = self.among_pairs(self.to_pairs(inputs["fine"], inputs["to_pairs"]).relu(), inputs["among_pairs"])
        blocks = (self.to_blocks(pairs, inputs["to_blocks"]) + self.leap(inputs["coarse"])).relu()
        return self.to_plane(self.among_blocks(blocks, inputs["among_blocks"]), inputs["to_plane"]).relu()


class _Pyramid(nn.Module):
    """The paper's three branches, on occupied cells only: as it came, encoded once, and encoded deeply and decoded."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(_PLANE))
        self.encode = nn.ModuleList(_Residual(9, width) for width in _PLANE)
        self.down = nn.ModuleList(_conv(4, finer, coarser, 1.0) for finer, coarser in steps)
        self.decode = nn.ModuleList(_Residual(9, width) for width in _PLANE)
        self.up = nn.ModuleList(nn.Linear(coarser, 4 * finer) for finer, coarser in steps)

    def forward(self, plane: Tensor, rules: Mapping[str, Tensor]) -> Tensor:
        encoded = [self.encode[0](plane, rules["among_0"])]
        for scale in range(1, voting.SCALES):
            features = self.down[scale - 1](encoded[-1], rules[f"down_{scale}"]).relu()
            encoded.append(self.encode[scale](features, rules[f"among_{scale}"]))
        features = encoded[-1]
        for scale in range(voting.SCALES - 1, 0, -1):
            quarters = self.up[scale - 1](self.decode[scale](features, rules[f"among_{scale}"]))
            features = encoded[scale - 1] + quarters.reshape(-1, _PLANE[scale - 1]).index_select(
                0, rules[f"up_{scale}"]
            )
        return torch.cat([plane, encoded[0], self.decode[0](features, rules["among_0"])], dim=1)
