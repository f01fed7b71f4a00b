"""Scores clusters against a partner's templates with MGNN-DANet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.messages import Templates
from marine_perception.partner import sampling
from marine_perception.resources import resource

VIEWS = ("bow", "port", "stern", "starboard")
MIN_POINTS = 5
"""The smallest cluster that the network is trained on."""
MAX_CANDIDATES = 8
"""The paper's limit for one scan. Each candidate is scored alone, so more cost only time."""


class Matcher:
    """The shipped network, or the one at `model_path`. It keeps no state between calls."""

    def __init__(self, model_path: str | Path | None = None) -> None:
        path = model_path or resource("models/partner.onnx")
        self._model = Model(path, "partner")
        settings = self._model.preprocessing
        if settings.get("sampling_version") != sampling.VERSION:
            raise InputError(f"{path} was trained on another release's preprocessing; train it again")
        self._size = settings["points"]
        self._no_templates = np.zeros((1, *settings["feature_shape"]), np.float32)
        self._run(self._no_templates, [np.eye(3)])  # so that the first scan does not wait for compiled code to load

    def encode(self, templates: Templates) -> Array:
        """The features of the one to four views in `templates`. Keep them for as long as the templates stand."""
        views = [templates.xyz[templates.view == view] for view in range(len(VIEWS))]
        views = [view for view in views if len(view)]
        if not views:
            raise InputError(f"the templates of '{templates.vessel}' hold no points")
        return self._run(self._no_templates, views)[0]

    def logits(self, encoded: Array, candidates: Sequence[Array]) -> Array:
        """For each (n, 3) cluster, the log-likelihood ratio of "this partner" to "something else".

        Clusters are in the level frame, with the observer near its origin. One of under `MIN_POINTS` points gets 0,
        which is no evidence either way.
        """
        logits = np.zeros(len(candidates), np.float32)
        usable = [index for index, cluster in enumerate(candidates) if len(cluster) >= MIN_POINTS]
        if usable:
            logits[usable] = self._run(encoded, [candidates[index] for index in usable])[1]
        return logits

    def _run(self, encoded: Array, clusters: Sequence[Array]) -> list[Array]:
        if not all(np.isfinite(cluster).all() for cluster in clusters):
            raise InputError("a cluster or template holds a coordinate that is not a finite number")
        return self._model.run({**sampling.sample_clusters(clusters, self._size), "templates": encoded})
