"""MGNN-DANet as a task of the trainer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn.functional import nll_loss

from marine_perception.arrays import Array
from marine_perception.partner import sampling
from marine_perception.training.catalogue import PartnerOptions
from marine_perception.training.partner import losses, own, scoring
from marine_perception.training.partner.bank import VALIDATION_SEED, Bank, cached_bank
from marine_perception.training.partner.batches import make_batch
from marine_perception.training.partner.network import SLIM, MgnnDanet
from marine_perception.training.partner.weights import exported_weights
from marine_perception.training.task import Graph
from marine_perception.training.trainer import as_tensors, read_checkpoint

_OWN = "own_"
"""Before the names of a batch's arrays that hold the user's data."""


class PartnerTask:
    def __init__(self, options: PartnerOptions, cache: Path) -> None:
        self._size, self._families, self._cache = replace(SLIM, nodes=options.nodes), options.families, cache
        self._own = own.own_tracks(Path(options.data)) if options.data else None
        self.held_out_tracks = len(self._own[1].partners) if self._own else 0
        self._own_share = 1 / (1 + options.ratio)

    @cached_property
    def _training(self) -> Bank:
        return cached_bank(range(self._families), self._cache)

    @cached_property
    def _validation(self) -> Bank:
        return cached_bank(range(VALIDATION_SEED, VALIDATION_SEED + min(self._families, 100)), self._cache)

    def adopt(self, path: Path) -> Mapping[str, Tensor]:
        return exported_weights(path, self.build_model()) if path.suffix == ".onnx" else read_checkpoint(path)["model"]

    def build_model(self) -> MgnnDanet:
        return MgnnDanet(self._size)

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        batch = make_batch(self._training, self._size.points, rng)
        mine = own.own_batch(self._own[0], self._training, self._size.points, rng) if self._own else {}
        return batch | {_OWN + name: values for name, values in mine.items()}

    def losses(self, model: MgnnDanet, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """A batch can hold a hull only once, so the ratio weighs the two losses in place of counting clusters."""
        parts = self._simulated_losses(model, batch)
        if not self._own:
            return parts
        mine = {name.removeprefix(_OWN): values for name, values in batch.items() if name.startswith(_OWN)}
        error = losses.pair_error(_logits(model, mine)[0], mine["partner"], mine["other"])
        return parts | {"loss": parts["loss"].lerp(error, self._own_share), "own_error": error}

    def _simulated_losses(self, model: MgnnDanet, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        valid, slots, (logits, nodes) = batch["valid"], batch["slots"], _logits(model, batch)
        frames = losses.frame_log_probabilities(logits.gather(1, slots.flatten(1)).view_as(slots), batch["present"])
        frame_error = nll_loss(frames.flatten(0, 1), batch["answers"].flatten())
        pair_error = losses.pair_error(logits, batch["partner"], batch["other"])
        variances = losses.vnd(nodes, batch["points"][..., :3], valid, losses.relative(batch["distances"], valid))
        parts = {"pair_error": pair_error, "frame_error": frame_error, "mean_vnd": variances.mean().nan_to_num()}
        return {"loss": losses.total_loss(pair_error + frame_error, variances), **parts}

    def validate(self, model: MgnnDanet) -> Mapping[str, float]:
        def score(views: Sequence[Array], candidates: Sequence[Array]) -> Array:
            features, _ = model.mgnn(**as_tensors(sampling.sample_clusters([*views, *candidates], self._size.points)))
            templates = features[None, : len(views)]
            return model.danet(templates, features.new_ones(1, len(views)), features[len(views) :])[0].numpy()

        outcomes = scoring.play(self._validation, score)
        if self._own:
            overall = outcomes.precision(outcomes.within(0, np.inf))
            return own.held_out_figures(self._own[1], self._validation, score) | {"simulated_precision": overall}
        figures = {
            f"precision_{name}": outcomes.precision(outcomes.within(*band)) for name, band in scoring.BANDS.items()
        }
        return {**figures, "precision_look-alike": outcomes.precision(outcomes.look_alike)}

    def graph(self, model: MgnnDanet) -> Graph:
        bank, shape, rng = self._validation, self._size.feature_shape, np.random.default_rng(0)
        examples = [
            {
                **sampling.sample_clusters(
                    [bank.cluster(n) for n in rng.choice(bank.hulls.ravel(), count)], self._size.points
                ),
                "templates": rng.normal(size=(views, *shape)).astype(np.float32),
            }
            for count, views in ((5, 3), (1, 1), (8, 4), (2, 4), (20, 2))
        ]
        axes = {name: {0: "views" if name == "templates" else "clusters"} for name in examples[0]}
        preprocessing = {"sampling_version": sampling.VERSION, "points": self._size.points, "feature_shape": shape}
        return Graph(model, examples, axes, ("features", "logits"), preprocessing)


def _logits(model: MgnnDanet, batch: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Of every candidate for every set of templates; and the nodes of every cluster."""
    features, nodes = model.mgnn(batch["points"], batch["valid"], batch["context"])
    return model.danet(features[batch["templates"]], batch["views"], features[: batch["partner"].shape[1]]), nodes
