"""The paper's network, its ablations, SECOND and PointPillars, at their published widths."""

import math
from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from marine_perception.ships.anchors import PILLAR_POINTS
from marine_perception.ships.design import Design
from marine_perception.training.ships.layers import Network, SparseConv, greatest

_WIDTHS = (16, 32, 64, 64)
_SECOND_BLOCKS = ((128, 1, 5, 256), (256, 2, 5, 256))
_PILLAR_BLOCKS = ((64, 2, 3, 128), (128, 2, 5, 128), (256, 2, 5, 128))
"""Channels, stride, further layers, and channels once decoded."""


class AnchorNetwork(Network):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        switches = design.switches
        unit = round(64 * design.width)
        self.encoder = _Pillars(unit) if switches.pillars else _Backbone(switches.second_branch, 2 * unit)
        channels, blocks = (unit, _PILLAR_BLOCKS) if switches.pillars else (4 * unit, _SECOND_BLOCKS)
        narrowed = [(width * unit // 64, stride, layers, out * unit // 64) for width, stride, layers, out in blocks]
        self.neck = _Neck(channels, narrowed, switches.pass_through)
        self._columns = len(design.classes) + 7 + 2
        self.head = nn.Linear(self.neck.channels, 2 * len(design.classes) * self._columns)
        nn.init.normal_(self.head.weight, std=0.001)
        self.head.bias.data.zero_().view(-1, self._columns)[:, :-9] = -math.log(99)

    def predictions(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """For each anchor: class logits, seven residuals, and two direction logits."""
        features, canvas = self.encoder(inputs), inputs["canvas"]
        plane = functional.embedding(canvas, functional.pad(features, (0, 0, 1, 0)), padding_idx=0).flatten(3)
        return self.head(self.neck(plane.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)).reshape(-1, self._columns)

    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Of the anchors that reach `least_score`: their indices, scores, residuals and direction logits."""
        rows = self.predictions(inputs)
        indices = (rows[:, :-9].amax(dim=1).sigmoid() >= inputs["least_score"]).nonzero()[:, 0]
        rows = rows.index_select(0, indices)
        return indices, rows[:, :-9].sigmoid(), rows[:, -9:-2], rows[:, -2:]


class _SparseBlock(nn.Module):
    def __init__(self, taps: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv, self.norm = SparseConv(taps, inputs, outputs, bias=False), nn.BatchNorm1d(outputs, eps=1e-3)

    def forward(self, features: Tensor, rules: Tensor) -> Tensor:
        return self.norm(self.conv(features, rules)).relu()


class _Backbone(nn.Module):
    """Section 4.2. `layers` is SECOND's backbone, and `rules` names the rulebook of each."""

    def __init__(self, second_branch: bool, outputs: int) -> None:
        super().__init__()
        self.rules, widths = ["among_0", "among_0"], [4, 16, 16]
        for level in (1, 2, 3):
            self.rules += [f"down_{level}", f"among_{level}", f"among_{level}"]
            widths += [_WIDTHS[level]] * 3
        self.layers = nn.ModuleList(_SparseBlock(27, *pair) for pair in pairwise(widths))
        self.leap = _SparseBlock(8**3, 4, 16) if second_branch else None
        self.merge = nn.Sequential(nn.Linear(80, 64, False), nn.BatchNorm1d(64), nn.ReLU()) if second_branch else None
        self.compress = _SparseBlock(3, 64, outputs)

    def forward(self, inputs: Mapping[str, Tensor]) -> Tensor:
        features = inputs["means"]
        for layer, rules in zip(self.layers, self.rules, strict=True):
            features = layer(features, inputs[rules])
        if self.leap and self.merge:
            features = self.merge(torch.cat([features, self.leap(inputs["means"], inputs["leap"])], dim=1))
        return self.compress(features, inputs["compress"])


class _Pillars(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.layer = nn.Sequential(nn.Linear(10, outputs, bias=False), nn.BatchNorm1d(outputs, eps=1e-3), nn.ReLU())

    def forward(self, inputs: Mapping[str, Tensor]) -> Tensor:
        points = functional.embedding(inputs["members"], inputs["points"])
        offsets = [points[:, :, :3] - inputs[name][:, None, :3] for name in ("means", "centres")]
        return greatest(self.layer(torch.cat([points, *offsets], dim=2).flatten(0, 1)), PILLAR_POINTS)


class _DenseBlock(nn.Module):
    """A convolution, or one transposed, whose weight is a matrix: the trainer then treats it as any other network's."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, transposed: bool = False) -> None:
        super().__init__()
        self._stride, self._transposed = stride, transposed
        self._shape = (inputs, stride, stride, outputs) if transposed else (outputs, 3, 3, inputs)
        self.weight = nn.Parameter(nn.init.kaiming_uniform_(torch.empty(self._shape).flatten(1), math.sqrt(5)))
        self.norm = nn.BatchNorm2d(outputs, eps=1e-3)

    def forward(self, plane: Tensor) -> Tensor:
        weight = self.weight.view(self._shape).permute(0, 3, 1, 2)
        if self._transposed:
            return self.norm(functional.conv_transpose2d(plane, weight, stride=self._stride)).relu()
        return self.norm(functional.conv2d(plane, weight, stride=self._stride, padding=1)).relu()


class _Neck(nn.Module):
    """Section 4.3: each encoder's output is decoded to one size, and stacked, with the input if it passes through."""

    def __init__(self, inputs: int, blocks: list[tuple[int, int, int, int]], pass_through: bool) -> None:
        super().__init__()
        self._pass_through, self.channels = pass_through, inputs * pass_through + sum(block[3] for block in blocks)
        self.encoders, self.decoders = nn.ModuleList(), nn.ModuleList()
        for depth, (width, stride, layers, decoded) in enumerate(blocks):
            further = (_DenseBlock(width, width) for _ in range(layers))
            self.encoders.append(nn.Sequential(_DenseBlock(inputs, width, stride), *further))
            self.decoders.append(_DenseBlock(width, decoded, 2**depth, transposed=True))
            inputs = width

    def forward(self, plane: Tensor) -> Tensor:
        branches = [plane] * self._pass_through
        for encoder, decoder in zip(self.encoders, self.decoders, strict=True):
            plane = encoder(plane)
            branches.append(decoder(plane))
        return torch.cat(branches, dim=1)
