"""MGNN-DANet. Equation numbers are those of the dual-USV paper."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from marine_perception.partner.sampling import CHANNELS, CONTEXT, EXTENTS
from marine_perception.training.pointnet import Backbone, Level, perceptron

MASKED = -1e4
"""The score of what is absent, which a softmax turns into 0."""
_DESCRIPTION = CHANNELS + 5 + 2 * 3 + CONTEXT + 1


@dataclass(frozen=True)
class Size:
    points: int
    levels: tuple[Level, ...]
    nodes: int = 2
    heads: int = 4

    @property
    def feature_shape(self) -> tuple[int, int]:
        """Of one cluster: a vector for each virtual node, or a single one where there are none."""
        return max(self.nodes, 1), self.levels[0].up[-1]


SLIM = Size(
    points=64,
    levels=(Level(18, 8, (32, 48), (96,)), Level(6, 6, (64, 96), (96,)), Level(0, 0, (128, 128), (128,))),
)
"""The shipped network."""

STANDARD = Size(
    points=128,
    levels=(
        Level(64, 32, (64, 64, 128), (256, 256)),
        Level(16, 32, (128, 128, 256), (256, 256)),
        Level(0, 0, (256, 256, 512), (256, 256)),
    ),
    nodes=3,
)
"""The paper's size: 256 features a point, on PointNet++'s usual widths."""


def place_nodes(relative: Tensor, points: Tensor) -> Tensor:
    """Equations 2 and 3: positions (B, k, 3) in [0, 1], scaled to the bounding box of `points` (B, N, 3)."""
    low, high = points.amin(1, keepdim=True), points.amax(1, keepdim=True)
    return low + relative * (high - low)


class Mgnn(nn.Module):
    """Feature extraction with movable virtual nodes."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self._nodes, width = size.nodes, size.feature_shape[1]
        self.backbone = Backbone(_DESCRIPTION, size.levels)
        self.pooled = perceptron((width, width, 3 * size.nodes or width))
        self.identity = nn.Parameter(torch.zeros(size.feature_shape))
        if size.nodes:  # nodes that start together get the same gradient and stay together
            nn.init.uniform_(self.pooled.get_parameter("2.bias"), -1.0, 1.0)

    def forward(self, points: Tensor, valid: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """Features (B, *feature_shape) and the nodes' positions (B, k, 3), from the arrays of `sample_clusters`."""
        xyz, k = points[..., :3], self._nodes
        features = _describe(points, context, virtual=0.0)
        everywhere = self.backbone(xyz, features, valid)
        pooled = self.pooled((valid / valid.sum(1, keepdim=True))[:, None] @ everywhere).float()
        if not k:
            return pooled + self.identity, xyz[:, :0]
        nodes = place_nodes(pooled.reshape(-1, k, 3).sigmoid(), xyz)  # equation 1
        # Virtual point sampling. The nodes go first, which makes them centres at every level.
        sampled = self.backbone(
            torch.cat([nodes, xyz], 1),
            torch.cat([_describe(nn.functional.pad(nodes, (0, CHANNELS - 3)), context, virtual=1.0), features], 1),
            nn.functional.pad(valid, (k, 0), value=1.0),
            first=k,
        )
        return sampled + self.identity, nodes


def _describe(points: Tensor, context: Tensor, virtual: float) -> Tensor:
    """The backbone's input: each point in metres, as a share of the extent and as waves; its context; its kind."""
    shares = points[..., :5] * (3 * torch.exp(-context[:, None, EXTENTS]))
    phases = 4 * points[..., 3:]
    shared = nn.functional.pad(context, (0, 1), value=virtual)[:, None].expand(-1, points.shape[1], -1)
    return torch.cat([points, shares, phases.sin(), phases.cos(), shared], 2)


class Attention(nn.Module):
    """Equation 7, with several heads and a softmax over the keys that are present."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads, self._depth = heads, width // heads
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))

    def forward(self, g: Tensor, h: Tensor, present: Tensor) -> Tensor:
        """(B, G, C) from `g` (B or 1, G, C), `h` (B, H, C) and `present` (B, H)."""
        q, k, v = (
            layer(x).unflatten(2, (self._heads, self._depth)).transpose(1, 2)
            for layer, x in ((self.query, g), (self.key, h), (self.value, h))
        )
        # Keys lie along the slow axis: they are few, and a softmax along a short fast axis is slow.
        scores = k @ q.transpose(2, 3) * self._depth**-0.5 + MASKED * (1 - present[:, None, :, None])
        return (scores.softmax(2).transpose(2, 3) @ v).transpose(1, 2).flatten(2)


class Danet(nn.Module):
    """Self-attention fuses a hull's templates; cross-attention compares each candidate with the result."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        tokens, width = size.feature_shape
        self.self_attention, self.cross_attention = Attention(width, size.heads), Attention(width, size.heads)
        self.fused = nn.Sequential(nn.LayerNorm(width), perceptron((width, 2 * width, width)))
        self.target = perceptron((width, 2 * width, width))
        self.norm = nn.LayerNorm(width)
        self.own = nn.Linear(width, width)
        self.agreement = nn.Linear(tokens * width, 64)
        self.prior = nn.Linear(tokens * width, 64, bias=False)
        self.verdict = perceptron((64, 32, 1))

    def forward(self, templates: Tensor, views: Tensor, candidates: Tensor) -> Tensor:
        """The logit of every candidate for every hull, (hulls, M).

        `templates` is (hulls, V, *feature_shape), `views` (hulls, V) is 0 for a missing view, and `candidates` is
        (M, *feature_shape).
        """
        tokens, width = candidates.shape[1:]
        present = views[:, :, None].expand(-1, -1, tokens).flatten(1)
        fused = templates.flatten(1, 2)
        fused = fused + self.self_attention(fused, fused, present)
        fused = self.norm(fused + self.fused(fused))
        targets = self.norm(candidates + self.target(candidates)).reshape(1, -1, width)
        # Where the hull's templates hold what the candidate shows, the attended feature is near the candidate's own.
        gap = self.cross_attention(targets, fused, present) - self.own(targets)
        hidden = self.agreement(gap.abs().reshape(gap.shape[0], -1, tokens * width))
        hidden = hidden + self.prior(targets.reshape(1, -1, tokens * width))
        return self.verdict(hidden.relu())[..., 0].float()


class MgnnDanet(nn.Module):
    def __init__(self, size: Size = SLIM) -> None:
        super().__init__()
        self.size = size
        self.mgnn, self.danet = Mgnn(size), Danet(size)

    def forward(self, points: Tensor, valid: Tensor, context: Tensor, templates: Tensor) -> tuple[Tensor, Tensor]:
        """The features of M clusters, and their logits (M,) against one hull's `templates` (V, *feature_shape).

        Those are features that an earlier call returned, so one graph both encodes templates and scores candidates.
        """
        features, _ = self.mgnn(points, valid, context)
        return features, self.danet(templates[None], torch.ones_like(templates[None, :, 0, 0]), features)[0]
