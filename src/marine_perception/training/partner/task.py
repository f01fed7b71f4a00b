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
from marine_perception.training.partner import losses, scoring
from marine_perception.training.partner.bank import VALIDATION_SEED, Bank, cached_bank
from marine_perception.training.partner.batches import make_batch
from marine_perception.training.partner.network import SLIM, MgnnDanet
from marine_perception.training.task import Graph
from marine_perception.training.trainer import as_tensors


class PartnerTask:
    def __init__(self, options: PartnerOptions, cache: Path) -> None:
        self._size, self._families, self._cache = replace(SLIM, nodes=options.nodes), options.families, cache

    @cached_property
    def _training(self) -> Bank:
        return cached_bank(range(self._families), self._cache)

    @cached_property
    def _validation(self) -> Bank:
        return cached_bank(range(VALIDATION_SEED, VALIDATION_SEED + min(self._families, 100)), self._cache)

    def build_model(self) -> MgnnDanet:
        return MgnnDanet(self._size)

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        return make_batch(self._training, self._size.points, rng)

    def losses(self, model: MgnnDanet, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        valid, slots = batch["valid"], batch["slots"]
        features, nodes = model.mgnn(batch["points"], valid, batch["context"])
        logits = model.danet(features[batch["templates"]], batch["views"], features[: batch["partner"].shape[1]])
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
