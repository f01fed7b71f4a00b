"""`train ships`: any network of the family, on simulated scans, a user's, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from marine_perception.arrays import Array
from marine_perception.errors import InputError, SettingsError
from marine_perception.evaluation.precision import Match, Question, mean_precision
from marine_perception.ships import anchors, refining, voting
from marine_perception.ships.design import Design
from marine_perception.ships.sparse import voxelise
from marine_perception.training.ships import weights
from marine_perception.training.ships.anchor_batches import anchor_batch, crop_shape
from marine_perception.training.ships.augment import augmented
from marine_perception.training.ships.derive import derive
from marine_perception.training.ships.layers import Network
from marine_perception.training.ships.losses import anchor_losses, voting_losses
from marine_perception.training.ships.options import ShipOptions
from marine_perception.training.ships.scoring import TorchDetector
from marine_perception.training.ships.sources import Sources
from marine_perception.training.ships.vote_batches import vote_batch
from marine_perception.training.task import Graph

_SAMPLE, _TRIES = 300, 100


class ShipTask:
    def __init__(self, options: ShipOptions, cache: Path) -> None:
        self._options, self._sources, self._device = options, Sources(options, cache), "cpu"
        self.design = derive(self._sources.sample(_SAMPLE), self._sources.classes, options)

    def adopt(self, path: Path) -> Mapping[str, Any]:
        """The weights in `path`. Its grid stays unless `--voxel-m` is given; its classes, unless there are new."""
        network, derived = weights.load(path), self.design
        known = network.design
        if known.network != derived.network:
            raise SettingsError(f"{path} holds the network {known.network}; give that as --network")
        self.design = replace(derived if self._options.voxel_m else known, classes=known.classes, anchors=known.anchors)
        if new := [kind for kind in derived.classes if kind not in known.classes]:
            if not known.switches.voting:
                raise InputError(f"{path} knows {', '.join(known.classes)}, but the data also has {', '.join(new)}")
            self.design = replace(self.design, classes=derived.classes, anchors=derived.anchors)
        return weights.adapted(network, self.design)

    def build_model(self) -> nn.Module:
        return weights.build(self.design)

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        """Drawn again if it has next to no points, on which batch normalisation fails."""
        design, options = self.design, self._options
        for _ in range(_TRIES):
            scans = (self._sources.draw(rng) for _ in range(options.batch))
            examples = [augmented(scan, design, rng, weathered=options.weather) for scan in scans]
            if design.switches.voting:
                return vote_batch(examples, design, rng)
            batch = anchor_batch(examples, design, crop_shape(design, options.crop), rng)
            if np.count_nonzero(batch["canvas"]) > 4:
                return batch
        raise InputError(f"{_TRIES} batches in a row had no points within {-design.low_m[0]:g} m; raise --range-m")

    def losses(self, model: Any, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        self._device = next(iter(batch.values())).device.type
        if self.design.switches.voting:
            return voting_losses(model.votes(batch), model.refiner(batch["patches"], batch["frames"]), batch)
        return anchor_losses(model.predictions(batch), batch)

    def validate(self, model: Network) -> Mapping[str, float]:
        """Mean 3D AP of the moderate ships in range. It runs where training does: a dense network is slow on a CPU."""
        detector, scans = TorchDetector(model, self._device), self._sources.validation
        matches = [Match(scan, detector.detect(scan.xyz, intensity=scan.intensity)) for scan in scans]
        questions = [Question(iou=iou, range_m=(0, -self.design.low_m[0])) for iou in (0.5, 0.7) if scans]
        figures = {f"ap_at_{each.iou}": mean_precision(matches, self.design.classes, each) for each in questions}
        return {name: float(np.nan_to_num(value)) for name, value in figures.items()}

    def graph(self, model: Network) -> Graph:
        examples = [example_inputs(self.design, points) for points in (600, 3, 2000)]
        axes = {name: {0: f"{name}_rows"} for name in examples[0] if name != "least_score"}
        if self.design.switches.voting:
            return Graph(_Positional(model, list(examples[0])), examples, axes, ["votes", "looks"], asdict(self.design))
        axes["canvas"] = {1: "x", 2: "y"}
        outputs = ["anchors", "scores", "residuals", "directions"]
        return Graph(_Positional(model, list(examples[0])), examples, axes, outputs, asdict(self.design))


def example_inputs(design: Design, points: int) -> dict[str, Array]:
    """Random points, on a small grid if the network is dense."""
    rng = np.random.default_rng(points)
    if design.switches.voting:
        xyz = rng.normal((0, 0, 3), (60, 30, 2), (points, 3)) * design.voxel_m
        voxels = voxelise(xyz, design.low_m, design.voxel_m, design.shape)
        boxes = np.array([[*xyz[index], 30, 8, 6, index] for index in range(1 + points // 200)])
        return voting.cells([voxels], design).inputs | refining.crops(voxels, boxes, design.voxel_m[0])
    side = 48 + 16 * (points // 500)
    shape = (side, side + 32, design.shape[2])
    low_m = (-side / 2 * design.voxel_m[0], -side / 2 * design.voxel_m[1], design.low_m[2])
    cloud = rng.random((points, 4)) * [*np.multiply(shape, design.voxel_m), 1] + [*low_m, 0]
    inputs = anchors.inputs([voxelise(cloud, low_m, design.voxel_m, shape)], replace(design, low_m=low_m), shape)
    return inputs | {"least_score": np.zeros(1, np.float32)}


class _Positional(nn.Module):
    """The exporter wants one argument for each input."""

    def __init__(self, network: Network, names: Sequence[str]) -> None:
        super().__init__()
        self.network, self._names = network, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.network(dict(zip(self._names, inputs, strict=True)))
