"""A small network that answers yes or no for each row of hand-made features, and its training on simulated outings."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from marine_perception.arrays import Array
from marine_perception.evaluation.runs import in_parallel
from marine_perception.training.catalogue import SceneOptions
from marine_perception.training.task import Graph

_WIDTH = 48
_BATCH = 2048


class RowNet(nn.Module):
    def __init__(self, features: Array) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(features.mean(axis=0)))
        self.register_buffer("gain", torch.tensor(1 / (features.std(axis=0) + 0.01)))
        self.layers = nn.Sequential(
            nn.Linear(features.shape[1], _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _WIDTH // 2),
            nn.ReLU(),
            nn.Linear(_WIDTH // 2, 1),
        )

    def logits(self, features: Tensor, noise: Tensor | float = 0.0) -> Tensor:
        return self.layers((features - self.get_buffer("mean")) * self.get_buffer("gain") + noise)[:, 0]

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(features))


class RowTask:
    """`scene_rows(seed)` gives rows of features, then the answer, then the row's weight. A tenth of scenes validate."""

    def __init__(
        self,
        names: Sequence[str],
        scene_rows: Callable[[int], Array],
        first_seed: int,
        noise: float,
        options: SceneOptions,
        cache: Path,
    ) -> None:
        self._names, self._noise = list(names), noise
        path = cache / f"rows-{first_seed}-{options.scenes}.npz"
        if not path.exists():
            cache.mkdir(parents=True, exist_ok=True)
            made = in_parallel(scene_rows, range(first_seed, first_seed + options.scenes), options.workers)
            scenes, held = list(tqdm(made, "Simulating", options.scenes, disable=None)), max(options.scenes // 10, 1)
            np.savez(path, validation=np.concatenate(scenes[:held]), training=np.concatenate(scenes[held:]))
        with np.load(path) as data:
            self._training, self._validation = data["training"], data["validation"]

    def build_model(self) -> nn.Module:
        return RowNet(self._training[:, :-2])

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        """Noise on the features keeps the network from leaning on the simulator's exact values."""
        rows = self._training[rng.integers(len(self._training), size=_BATCH)]
        noise = self._noise * rng.standard_normal((_BATCH, len(self._names)), np.float32)
        return {"features": rows[:, :-2], "noise": noise, "answer": rows[:, -2], "weight": rows[:, -1]}

    def losses(self, model: RowNet, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        logits = model.logits(batch["features"], batch["noise"])
        return {"loss": nn.functional.binary_cross_entropy_with_logits(logits, batch["answer"], batch["weight"])}

    def validate(self, model: RowNet) -> Mapping[str, float]:
        called = model(torch.from_numpy(self._validation[:, :-2])).numpy() > 0.5
        true, weight = self._validation[:, -2] > 0.5, self._validation[:, -1]
        return {
            "true_rejected": float(np.average(~called, weights=weight * true + 1e-9)),
            "false_accepted": float(np.average(called, weights=weight * ~true + 1e-9)),
        }

    def graph(self, model: RowNet) -> Graph:
        examples = [{"features": self._training[:count, :-2].copy()} for count in (7, 1, 3000)]
        return Graph(model, examples, {"features": {0: "rows"}}, ["probability"], {"features": self._names})
