"""Sparse convolution from standard operators: gather each output's taps by a rulebook, then multiply once."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from marine_perception.ships.design import Design


class Network(nn.Module):
    """Keeps its design among its weights, so that a checkpoint says what it is."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design

    def get_extra_state(self) -> dict[str, Any]:
        return asdict(self.design)

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.design = Design.from_stored(state, "the checkpoint")


def gathered(features: Tensor, rules: Tensor) -> Tensor:
    """(outputs, taps x channels), with zeros where a rule is 0."""
    padded = functional.pad(features, (0, 0, 1, 0))
    return functional.embedding(rules, padded).flatten(1)


def greatest(rows: Tensor, group: int) -> Tensor:
    """Of each `group` rows in turn. As pooling its gradient is far cheaper on a CPU, but it exports worse."""
    grouped = rows.view(-1, group, rows.shape[1])
    if not (torch.is_grad_enabled() and rows.requires_grad) or torch.compiler.is_exporting():
        return grouped.amax(dim=1)
    return functional.max_pool2d(grouped[:, None].permute(0, 3, 1, 2), (1, group)).flatten(1)


class SparseConv(nn.Linear):
    """`weight` is (outputs, taps x inputs), with the taps in the order of `ships.sparse.taps`."""

    def __init__(self, taps: int, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(taps * inputs, outputs, bias)

    def forward(self, features: Tensor, rules: Tensor) -> Tensor:  # type: ignore[override]
        if not (self.training and features.requires_grad):
            return super().forward(gathered(features, rules))
        device = features.device.type
        kind = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else features.dtype
        bias = None if self.bias is None else self.bias.to(kind)
        return _Convolution.apply(features.to(kind), self.weight.to(kind), bias, rules)


class _Convolution(torch.autograd.Function):
    """Backward is a gather too, by the inverse rulebook. Scattering would make every empty tap wait for one row."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor | None, rules: Tensor) -> Tensor:
        ctx.save_for_backward(features, weight, rules)
        return functional.linear(gathered(features, rules), weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        features, weight, rules = ctx.saved_tensors
        (sites, taps), outputs = rules.shape, len(weight)
        numbers = torch.arange(1, sites + 1, dtype=rules.dtype, device=rules.device)[:, None].expand(-1, taps)
        inverse = rules.new_zeros(len(features) + 1, taps).scatter_(0, rules.long(), numbers)
        spread = gathered(gradient, inverse[1:])
        of_features = spread @ weight.view(outputs, taps, -1).transpose(0, 1).flatten(0, 1)
        of_weight = (spread.T @ features).view(taps, outputs, -1).transpose(0, 1).flatten(1)
        return of_features, of_weight, gradient.sum(0) if ctx.needs_input_grad[2] else None, None
