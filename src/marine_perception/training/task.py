"""What the trainer and the exporter need to know of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from torch import Tensor, nn

from marine_perception.arrays import Array


@dataclass(frozen=True)
class Graph:
    """The part of a model that runs on the vessel."""

    module: nn.Module
    examples: Sequence[Mapping[str, Array]]
    """Inputs of several sizes, named and ordered as in `module.forward`. The first is traced, so none of its variable
    axes may have length 0 or 1; all are checked for parity."""
    variable_axes: Mapping[str, Mapping[int, str]]
    """By input and axis, a name for each length that may vary."""
    outputs: Sequence[str]
    preprocessing: Mapping[str, Any]
    """JSON values, which come back as `inference.Model.preprocessing`."""


class Task(Protocol):
    """A model with its data and its loss.

    The command line builds one as `Class(options, cache)`: `options` is the task's dataclass from `catalogue.py`, and
    `cache` a folder for generated data.
    """

    def build_model(self) -> nn.Module: ...

    def batch(self, rng: np.random.Generator) -> Mapping[str, Array]:
        """One training batch. It must depend on `rng` alone, so that a resumed run repeats an unbroken one."""
        ...

    def losses(self, model: Any, batch: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        """Scalars for the curves. The one named `loss` is minimised."""
        ...

    def validate(self, model: Any) -> Mapping[str, float]:
        """Figures on data that is not trained on. The model is on the CPU, in evaluation mode, without gradients."""
        ...

    def graph(self, model: Any) -> Graph: ...


@runtime_checkable
class Adopter(Protocol):
    """A task whose model takes its shape from the file that `--start-from` names."""

    def adopt(self, path: Path) -> Mapping[str, Any]:
        """Called before `build_model`. Returns the weights to start from."""
        ...
