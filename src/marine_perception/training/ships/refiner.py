"""The default network's second stage: a PointNet whose patches hear of the whole ship between its rounds."""

import torch
from torch import Tensor, nn

from marine_perception.ships.refining import PATCHES
from marine_perception.training.ships.layers import greatest

_PATCH, _WIDE, _SHIP, _ROUNDS = 64, 128, 192, 3


class Refiner(nn.Module):
    def __init__(self, columns: int, voxel_m: float) -> None:
        super().__init__()
        self._voxel_m = voxel_m
        self.patch, self.frame = nn.Linear(16, _PATCH), nn.Linear(8, _SHIP)
        self.embed = nn.Linear(_PATCH, _PATCH)
        self.tell = nn.ModuleList(nn.Linear(_SHIP, _PATCH) for _ in range(_ROUNDS))
        self.widen = nn.ModuleList(nn.Linear(_PATCH, _WIDE) for _ in range(_ROUNDS))
        self.narrow = nn.ModuleList(nn.Linear(_WIDE, _PATCH) for _ in range(_ROUNDS - 1))
        self.hear = nn.ModuleList(_two_layers(_WIDE + _SHIP) for _ in range(_ROUNDS))
        self.think, self.box = _two_layers(_SHIP), nn.Linear(_SHIP, columns)

    def forward(self, patches: Tensor, frames: Tensor) -> Tensor:
        """From `ships.refining.crops`, to rows as `VotingNetwork.votes` gives them."""
        length, width = frames[:, :1], frames[:, 1:2]
        units = torch.cat([length / 4, width / 2, (length * width).sqrt() / 4], dim=1)
        ship = self.frame(self._frame_features(frames))
        stream = self.embed(self.patch(self._patch_features(patches, units[:, None]).flatten(0, 1)).relu())
        for turn in range(_ROUNDS):
            stream = (stream.view(-1, PATCHES, _PATCH) + self.tell[turn](ship)[:, None]).flatten(0, 1)
            wide = self.widen[turn](stream.relu()).relu()
            ship = ship + self.hear[turn](torch.cat([greatest(wide, PATCHES), ship], dim=1))
            if turn < _ROUNDS - 1:
                stream = stream + self.narrow[turn](wide)
        ship = ship + self.think(ship)
        with torch.autocast(ship.device.type, enabled=False):
            raw = self.box(ship.float())
        centre, sizes = raw[:, :3] * units / 4, (raw[:, 3:6] / 4).clamp(-3, 3).exp()
        height = sizes[:, 2:] * units[:, 2:] * 1.5
        plan = sizes[:, :2] * frames[:, :2]
        return torch.cat([centre[:, :2], centre[:, 2:] + height / 2, plan, height, raw[:, 6:]], dim=1)

    def _frame_features(self, frames: Tensor) -> Tensor:
        sizes, lidar = (frames[:, :2] / self._voxel_m).log(), frames[:, 2:4]
        range_m = lidar.square().sum(dim=1, keepdim=True).sqrt() + self._voxel_m
        logs = [sizes - 2.5, 2 * (sizes[:, :1] - sizes[:, 1:]) - 3, (range_m / self._voxel_m).log() - 5]
        near = (frames[:, :1] / range_m).clamp(max=3)
        return torch.cat([*logs, 2 * lidar / range_m, near, (frames[:, 4:] + 1).log() / 2 - 2.5], dim=1)

    def _patch_features(self, patches: Tensor, units: Tensor) -> Tensor:
        point, least, most = patches[:, :, :3], patches[:, :, 3:6] / units, patches[:, :, 6:9] / units
        height = (point[:, :, 2:].clamp(min=0) / self._voxel_m + 0.25).log()
        across, weight = (point[:, :, 1:2] / units[:, :, 1:2]).abs(), (patches[:, :, 9:] + 1).log() - 1
        return torch.cat(
            [point / units, least, most, 4 * (most - least), height, across, weight, weight.clamp(max=0) * 4], 2
        )


def _two_layers(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _SHIP), nn.ReLU(), nn.Linear(_SHIP, _SHIP))
