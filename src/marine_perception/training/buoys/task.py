"""The buoy segmenter's data and loss, for the trainer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from marine_perception.arrays import Array
from marine_perception.buoys.data_set import passage_files
from marine_perception.buoys.sampling import VERSION
from marine_perception.buoys.scans import CLASSES
from marine_perception.errors import InputError
from marine_perception.evaluation.buoys import mean_iou
from marine_perception.evaluation.buoys_passages import cached_passages
from marine_perception.training.buoys.network import BuoyNet
from marine_perception.training.buoys.options import BuoyOptions
from marine_perception.training.buoys.samples import Samples, joined, passage_samples, rows_of
from marine_perception.training.task import Graph
from marine_perception.training.trainer import as_tensors

INPUTS = ("points", "valid", "context")
_VALIDATION_SEED = 900_000
_MIXED_SCENES = 16
_SHARE, _REPLAYS = 0.12, 4
_WHOLE_PASSAGES = 8
"""Of a data set with more, a share of each passage is sampled, so that memory stays bounded."""
_MOST_VALIDATED = 6000
_CONTEXT_NOISE = 0.015


class BuoyTask:
    def __init__(self, options: BuoyOptions, cache: Path) -> None:
        self._options = options
        self._own: Samples = {}
        self.held_out_tracks = 0
        """Of buoys."""
        self.validation: dict[str, Samples] = {}
        """By the name of its figure."""
        if options.data:
            self._own, self.validation["held_out_iou"] = own_samples(passage_files(Path(options.data)))
            held = self.validation["held_out_iou"]
            self.held_out_tracks = len(np.unique(held["track"][_labels(held) > 0]))
        scenes = min(options.scenes, _MIXED_SCENES) if options.data else options.scenes
        seeds = range(options.first_seed, options.first_seed + scenes)
        paths = cached_passages(cache, "training", seeds, options.workers)
        self._simulated = joined([passage_samples(path, _SHARE, _REPLAYS) for path in paths])
        self.pools = [(self._simulated, 1.0)]
        """Samples, and their share of each batch."""
        if options.data:
            self.mix(options.ratio)
        seeds = range(_VALIDATION_SEED, _VALIDATION_SEED + min(scenes // 16 + 1, 6))
        self.validation["simulated_iou"] = plain_samples(cached_passages(cache, "training", seeds, options.workers))

    def mix(self, ratio: float) -> None:
        """The paper's mix: all of one's own data, and `ratio` times as much simulation."""
        count = max(round(ratio * len(self._own["track"])), 1)
        drawn = np.random.default_rng(0).permutation(len(self._simulated["track"]))[:count]
        self.pools = [(self._own, 1 / (1 + ratio)), (rows_of(self._simulated, drawn), ratio / (1 + ratio))]

    def build_model(self) -> BuoyNet:
        return BuoyNet(self._options.sphereformer)

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        sizes = rng.multinomial(self._options.batch, [share for _, share in self.pools])
        picks = (rng.integers(len(pool["track"]), size=size) for (pool, _), size in zip(self.pools, sizes, strict=True))
        return joined([rows_of(pool, rows) for (pool, _), rows in zip(self.pools, picks, strict=True)])

    def losses(self, model: BuoyNet, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """Cross-entropy over each candidate's points of this scan."""
        points, valid, context, counts = (batch[name].float() for name in (*INPUTS, "counts"))
        logits = model.logits(points, valid, context + _CONTEXT_NOISE * torch.randn_like(context))
        weights = counts / counts.sum((1, 2), keepdim=True)
        return {"loss": -(weights * logits.float().log_softmax(2)).sum() / len(weights)}

    def validate(self, model: BuoyNet) -> Mapping[str, float]:
        return {name: mean_iou(confusion(model, samples)) for name, samples in self.validation.items()}

    def graph(self, model: BuoyNet) -> Graph:
        pool = self.pools[0][0]
        examples = [_inputs(rows_of(pool, np.arange(count) * 97 % len(pool["track"]))) for count in (5, 1, 12)]
        axes = {name: {0: "candidates"} for name in INPUTS}
        return Graph(model, examples, axes, ["probabilities"], {"sampling_version": VERSION, "classes": list(CLASSES)})


def own_samples(paths: Sequence[Path]) -> tuple[Samples, Samples]:
    """Samples to train on, and those of the tracks held out: every fourth of each class, from the second."""
    share = min(_WHOLE_PASSAGES / len(paths), 1.0)
    plain = joined([passage_samples(path, share, 0) for path in paths])
    labels, tracks = _labels(plain), plain["track"]
    by_class = [np.unique(tracks[(labels == k) & (tracks != 0)])[1::4] for k in range(len(CLASSES))]
    if not any(map(len, by_class[1:])):
        raise InputError(f"{paths[0].parent} needs two labelled buoys of one class, so that one can be held out")
    held, varied = np.concatenate(by_class), joined([plain, *(passage_samples(path, share / 2, 2) for path in paths)])
    return rows_of(varied, ~np.isin(varied["track"], held)), _thinned(rows_of(plain, np.isin(tracks, held)))


def plain_samples(paths: Sequence[Path]) -> Samples:
    return _thinned(joined([passage_samples(path, 0.3, 0) for path in paths]))


def confusion(model: BuoyNet, samples: Samples) -> Array:
    """Points by true class and by the class that they are given."""
    matrix = np.zeros((len(CLASSES), len(CLASSES)))
    for first in range(0, len(samples["track"]), 256):
        part = rows_of(samples, np.arange(first, min(first + 256, len(samples["track"]))))
        with torch.no_grad():
            called = model(*as_tensors(_inputs(part)).values()).argmax(2).numpy()
        matrix += np.einsum("bnt,bnc->tc", part["counts"].astype(float), np.eye(len(CLASSES))[called])
    return matrix


def _labels(samples: Samples) -> Array:
    """The commonest in each."""
    return samples["counts"].sum(axis=1, dtype=float).argmax(axis=1)


def _inputs(samples: Samples) -> dict[str, Array]:
    return {name: samples[name].astype(np.float32) for name in INPUTS}


def _thinned(samples: Samples) -> Samples:
    return rows_of(samples, np.random.default_rng(0).permutation(len(samples["track"]))[:_MOST_VALIDATED])
