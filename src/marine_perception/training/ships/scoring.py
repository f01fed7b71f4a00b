"""Runs a detector in torch: to validate it while it trains, and to score a dense network on a GPU."""

from collections.abc import Mapping
from pathlib import Path

import torch

from marine_perception.arrays import Array
from marine_perception.ships.detector import BaseDetector
from marine_perception.training.ships.layers import Network
from marine_perception.training.ships.weights import load
from marine_perception.training.trainer import as_tensors


class TorchDetector(BaseDetector):
    """`source` is a network, or a file that `weights.load` reads."""

    def __init__(self, source: Network | str | Path, device: str = "cpu") -> None:
        network = source if isinstance(source, Network) else load(Path(source))
        self._network, self._device = network.to(device).eval(), device
        super().__init__(network.design)

    @property
    def provider(self) -> str:
        return self._device

    @torch.no_grad()
    def _run(self, inputs: Mapping[str, Array]) -> list[Array]:
        return [output.cpu().numpy() for output in self._network(as_tensors(inputs, self._device))]
