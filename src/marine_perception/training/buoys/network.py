"""The buoy segmenter: PointNet++ with a SphereFormer block after each local set abstraction."""

from functools import partial

import torch
from torch import Tensor, nn

from marine_perception.buoys.sampling import CONTEXT
from marine_perception.buoys.scans import CLASSES
from marine_perception.buoys.views import CHANNELS
from marine_perception.training.buoys.sphereformer import SphereFormerBlock, Windows
from marine_perception.training.pointnet import Backbone, Level, perceptron

LEVELS = (Level(16, 8, (32, 32), (32, 32)), Level(6, 5, (48, 48), (48,)), Level(0, 0, (96, 96), (64,)))
WINDOWS = (Windows(1.2, 6.0), Windows(2.4, 9.0))
"""SphereFormer's own 2 degrees would hold one ring of a VLP-16."""
_FEATURES = len(CHANNELS) - 3
_HISTORY = 64
_WINDOW_MIDDLE_M = 0.5


class BuoyNet(nn.Module):
    def __init__(self, sphereformer: bool = True) -> None:
        super().__init__()
        self.history = perceptron((CONTEXT, 96, _HISTORY))
        self.hint = nn.Linear(_HISTORY, 10)
        self.backbone = Backbone(_FEATURES + self.hint.out_features, LEVELS)
        blocks = (SphereFormerBlock(level.down[-1], windows) for level, windows in zip(LEVELS, WINDOWS, strict=False))
        self.blocks = nn.ModuleList(blocks if sphereformer else ())
        self.prior = nn.Linear(_HISTORY, LEVELS[0].up[-1])
        self.head = perceptron((LEVELS[0].up[-1], 32, len(CLASSES)))

    def logits(self, points: Tensor, valid: Tensor, context: Tensor) -> Tensor:
        """(B, N, classes) from the inputs that `buoys.sampling` makes."""
        features, history = _compressed(points[..., :_FEATURES]), self.history(_compressed(context)).relu()
        hint = self.hint(history)[:, None].expand(-1, points.shape[1], -1)
        xyz = torch.cat([points[..., :2], points[..., 2:3] - _WINDOW_MIDDLE_M], 2)
        between = [partial(block, xyz=xyz, spherical=points[..., _FEATURES:], valid=valid) for block in self.blocks]
        found = self.backbone(features[..., :3], torch.cat([features, hint], 2), valid, between=between)
        return self.head(found + self.prior(history)[:, None])

    def forward(self, points: Tensor, valid: Tensor, context: Tensor) -> Tensor:
        return self.logits(points, valid, context).softmax(2)


def _compressed(values: Tensor) -> Tensor:
    """Centimetres matter on a buoy, and a neighbour tens of metres off must not swamp them."""
    return 3 * values / (1 + 0.6 * values.abs())
