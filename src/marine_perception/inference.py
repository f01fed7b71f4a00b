"""Opens the ONNX models that `train` exports."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.resources import resource

FORMAT_VERSION = 1
METADATA_KEY = "marine_perception"
"""Its value is a JSON object with `format_version`, `task` and `preprocessing`."""
PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}
"""Each falls back on those after it."""
_BATCH = 4096


class Model:
    """A network on one thread that sleeps between scans, with the `preprocessing` settings that it was trained on."""

    def __init__(self, path: str | Path, task: str, provider: str = "cpu") -> None:
        self._session = _open_session(Path(path), provider)
        try:
            metadata = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
            version, found = metadata["format_version"], metadata["task"]
            self.preprocessing: dict[str, Any] = metadata["preprocessing"]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} was not exported by `marine-perception train`: it lacks its settings") from error
        if version != FORMAT_VERSION:
            raise InputError(f"{path} has model format {version}; this release reads format {FORMAT_VERSION}")
        if found != task:
            raise InputError(f"{path} is a model for the task '{found}', not '{task}'")

    @property
    def provider(self) -> str:
        """Which of `PROVIDERS` really runs it. ONNX Runtime falls back when it starts, and when a run fails."""
        return next(name for name, long in PROVIDERS.items() if long in self._session.get_providers())

    def run(self, inputs: Mapping[str, Array]) -> list[Array]:
        """All outputs, in the order of export."""
        return self._session.run(None, inputs)


class RowModel:
    """A yes-or-no network over rows of named features: the shipped one for `task`, or the one at `path`."""

    def __init__(self, task: str, names: Sequence[str], path: str = "", variant: str = "") -> None:
        source = path or resource(f"models/{task}{variant}.onnx")
        self._model = Model(source, task)
        if self._model.preprocessing.get("features") != list(names):
            raise InputError(f"{source} was trained on another release's features; train it again")

    def probabilities(self, features: Array) -> Array:
        """In batches, whose activations stay small and in the cache."""
        batches = (features[first : first + _BATCH] for first in range(0, len(features), _BATCH))
        return np.concatenate([np.zeros(0, np.float32), *(self._model.run({"features": rows})[0] for rows in batches)])


def _open_session(path: Path, provider: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime would otherwise report to its makers.
    import onnxruntime

    if not path.is_file():
        raise InputError(f"there is no model file {path}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    wanted = list(PROVIDERS.values())[list(PROVIDERS).index(provider) :]
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise InputError(f"{path} is not a usable ONNX model: {error}") from error
