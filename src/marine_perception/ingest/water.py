"""The probability that each return is of something solid, by a small network over `water_features`."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.ingest.sweep import Sweep
from marine_perception.ingest.water_features import NAMES, WaterFeatures
from marine_perception.resources import resource


class WaterClassifier:
    def __init__(self, model_path: str = "") -> None:
        path = model_path or resource("models/water.onnx")
        self._model = Model(path, "water")
        if self._model.preprocessing.get("features") != list(NAMES):
            raise InputError(f"{path} was trained on another release's features; train it again")
        self.features = WaterFeatures()

    def solid(self, sweep: Sweep) -> Array:
        if not len(sweep.kept):
            return np.zeros(0, np.float32)
        return self._model.run({"features": self.features.compute(sweep)})[0]
