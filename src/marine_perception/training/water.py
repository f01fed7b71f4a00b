"""The classifier of returns as solid or water: its simulated data, its network and its loss."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from marine_perception.arrays import Array
from marine_perception.grid import grid_cells
from marine_perception.ingest.leveller import Leveller
from marine_perception.ingest.water_features import NAMES, WaterFeatures
from marine_perception.readings import Reading, Scan
from marine_perception.settings import Settings
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.scenario import varied_scenario
from marine_perception.simulation.water import Source
from marine_perception.training.catalogue import WaterOptions
from marine_perception.training.task import Graph

_FIRST_SEED = 500_000
_POINTS_PER_SCAN = 120
_WIDTH = 48


class WaterNet(nn.Module):
    def __init__(self, mean: Array, spread: Array) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean))
        self.register_buffer("gain", torch.tensor(1 / spread))
        self.layers = nn.Sequential(
            nn.Linear(len(NAMES), _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _WIDTH // 2),
            nn.ReLU(),
            nn.Linear(_WIDTH // 2, 1),
        )

    def logits(self, features: Tensor) -> Tensor:
        return self.layers((features - self.get_buffer("mean")) * self.get_buffer("gain"))[:, 0]

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(features))


class WaterTask:
    def __init__(self, options: WaterOptions, cache: Path) -> None:
        path = cache / f"water-{options.scenes}.npz"
        if not path.exists():
            cache.mkdir(parents=True, exist_ok=True)
            scenes = [scene_rows(_FIRST_SEED + n) for n in tqdm(range(options.scenes), "Simulating", disable=None)]
            held = max(len(scenes) // 10, 1)
            np.savez(path, validation=np.concatenate(scenes[:held]), training=np.concatenate(scenes[held:]))
        with np.load(path) as data:
            self._training, self._validation = data["training"], data["validation"]

    def build_model(self) -> nn.Module:
        return WaterNet(self._training[:, :-1].mean(axis=0), self._training[:, :-1].std(axis=0) + 0.01)

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        rows = self._training[rng.integers(len(self._training), size=2048)]
        return {"features": rows[:, :-1], "solid": rows[:, -1]}

    def losses(self, model: WaterNet, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        return {"loss": nn.functional.binary_cross_entropy_with_logits(model.logits(batch["features"]), batch["solid"])}

    def validate(self, model: WaterNet) -> Mapping[str, float]:
        called = model(torch.from_numpy(self._validation[:, :-1])).numpy() > 0.5
        solid, lit = self._validation[:, -1] > 0.5, self._validation[:, NAMES.index("has_intensity")] > 0.5
        figures = {}
        for name, rows in (("", lit), ("_without_intensity", ~lit)):
            figures[f"solid_lost{name}"] = float((~called & solid & rows).sum() / max((solid & rows).sum(), 1))
            figures[f"water_kept{name}"] = float((called & ~solid & rows).sum() / max((~solid & rows).sum(), 1))
        return figures

    def graph(self, model: WaterNet) -> Graph:
        examples = [{"features": self._training[:count, :-1].copy()} for count in (7, 1, 3000)]
        return Graph(model, examples, {"features": {0: "points"}}, ["solid"], {"features": list(NAMES)})


def scene_rows(seed: int) -> Array:
    """Rows of features and then 1 for solid, from one short outing."""
    scenario = varied_scenario(seed, duration_s=3.0)
    outing, rng, rows = simulate(scenario), scenario.rng("water classifier"), []
    for vessel in scenario.vessels:
        leveller, features, spoiler = Leveller(Settings()), WaterFeatures(), _Spoiler(rng)
        sources = {}
        for reading in spoiler.readings([reading for name, _, reading in outing.stream if name == vessel]):
            if isinstance(reading, Scan):
                reading, kept = spoiler.scan(reading)
                sources[reading.stamp_ns] = outing.sources[vessel, reading.stamp_ns][kept]
            for due in leveller.push(reading):
                if len(due.sweep.kept):
                    source = sources[due.scan.stamp_ns][due.sweep.kept]
                    solid = (source >= 0) | np.isin(source, (Source.OVERHEAD, Source.OWN_HULL))
                    chosen = _sparse_first(due.sweep.level_xyz, rng)
                    rows.append(np.column_stack([features.compute(due.sweep), solid])[chosen])
    return np.concatenate(rows).astype(np.float32)


def _sparse_first(xyz: Array, rng: np.random.Generator) -> Array:
    """Favours lonely points, since a buoy's three matter more than a quay's thousand. It never looks at the label."""
    cell, _ = grid_cells(xyz, 1.5)
    weights = np.bincount(cell)[cell] ** -0.7
    return rng.choice(len(xyz), min(_POINTS_PER_SCAN, len(xyz) // 2 + 1), replace=False, p=weights / weights.sum())


class _Spoiler:
    """What one user's vessel lacks, or has different from the simulator's."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._navigation, self._intensity, self._ring = rng.random(3) > (0.1, 0.15, 0.1)
        self._gain = np.float32(np.exp(rng.normal(0, 0.35)))
        self._kept = (
            1.0 if rng.random() < 0.6 else rng.uniform(0.8, 1.0) if rng.random() < 0.8 else rng.uniform(0.3, 0.8)
        )

    def readings(self, readings: list[Reading]) -> Iterator[Reading]:
        return (reading for reading in readings if self._navigation or isinstance(reading, Scan))

    def scan(self, scan: Scan) -> tuple[Scan, Array]:
        kept = self._rng.random(len(scan.xyz)) < self._kept
        lit = self._intensity and scan.intensity is not None
        return replace(
            scan,
            xyz=scan.xyz[kept],
            intensity=np.rint(scan.intensity[kept] * self._gain).clip(0, 255)
            if lit and scan.intensity is not None
            else None,
            ring=scan.ring[kept] if self._ring and scan.ring is not None else None,
            time_s=None if scan.time_s is None else scan.time_s[kept],
        ), kept
