"""The training loop of every model: progress, curves, checkpoints and resuming."""

import copy
import json
import pickle
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from marine_perception.arrays import Array
from marine_perception.errors import InputError, SettingsError, SetupError
from marine_perception.training.curves import plot_curves
from marine_perception.training.schedule import Schedule
from marine_perception.training.task import Task

FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.pt"


def as_tensors(arrays: Mapping[str, Array], device: str = "cpu") -> dict[str, Tensor]:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


class Trainer:
    """Trains `task` in the folder `out`, going on from the checkpoint there if there is one.

    `recipe` holds whatever else defines the run, such as the task's options. A checkpoint made with another recipe
    or schedule is refused.
    """

    def __init__(
        self, task: Task, schedule: Schedule, out: Path, recipe: Mapping[str, Any] | None = None, device: str = "cpu"
    ) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise SetupError("torch finds no CUDA device here; use --device cpu")
        self._task, self._schedule, self._out, self._device = task, schedule, out, device
        self._recipe = {**(recipe or {}), **asdict(schedule)}
        torch.manual_seed(schedule.seed)
        self._model = task.build_model().to(device)
        self._optimisers = _optimisers(self._model, schedule)
        self.history: list[dict[str, float]] = []
        """At each checkpoint: `step`, `cpu_s` so far, the mean of each loss since the last, and validation figures."""
        if (out / CHECKPOINT).exists():
            self._restore(out / CHECKPOINT)

    def start_from(self, checkpoint: Path) -> None:
        """Takes the first weights from another run, to fine-tune them. A run that is being resumed keeps its own."""
        if self.history:
            return
        try:
            self._model.load_state_dict(_read_checkpoint(checkpoint)["model"])
        except RuntimeError as error:
            raise InputError(f"{checkpoint} holds another network; give the task and options that made it") from error

    def run(self) -> nn.Module:
        """Trains to the end of the schedule, and returns the model on the CPU, in evaluation mode."""
        self._out.mkdir(parents=True, exist_ok=True)
        total, done = self._schedule.steps, int(self.history[-1]["step"]) if self.history else 0
        with tqdm(total=total, initial=done, desc="training", unit="step", disable=None) as bar:
            for first in range(done, total, self._schedule.checkpoint_every):
                self._stretch(range(first, min(first + self._schedule.checkpoint_every, total)), bar)
                self._save()
        return self._snapshot()

    def _stretch(self, steps: range, bar: tqdm) -> None:
        started = time.process_time() - (self.history[-1]["cpu_s"] if self.history else 0.0)
        means: dict[str, float] = defaultdict(float)
        for step in steps:
            losses = self._step(step)
            for name, value in losses.items():
                means[name] += value / len(steps)
            bar.set_postfix(loss=f"{losses['loss']:.3f}", refresh=False)
            bar.update()
        with torch.no_grad():
            figures = {name: float(value) for name, value in self._task.validate(self._snapshot()).items()}
        self.history.append({"step": steps.stop, "cpu_s": time.process_time() - started, **means, **figures})

    def _step(self, step: int) -> dict[str, float]:
        rng = np.random.default_rng([self._schedule.seed, step])
        torch.manual_seed(int(rng.integers(2**63)))
        batch = as_tensors(self._task.batch(rng), self._device)
        with torch.autocast(self._device, torch.bfloat16, enabled=self._schedule.precision == "bf16"):
            losses = self._task.losses(self._model, batch)
        self._model.zero_grad()
        losses["loss"].backward()
        if not torch.isfinite(nn.utils.clip_grad_norm_(self._model.parameters(), 1.0, foreach=True)):
            raise SettingsError(f"training diverged at step {step + 1}; start again with a lower --learning-rate")
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate(self._schedule, step)
            optimiser.step()
        return {name: value.item() for name, value in losses.items()}

    def _snapshot(self) -> nn.Module:
        return copy.deepcopy(self._model).cpu().eval()

    def _save(self) -> None:
        record = {"format_version": FORMAT_VERSION, "recipe": self._recipe, "history": self.history}
        optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
        partial = self._out / f"{CHECKPOINT}.partial"
        torch.save({**record, "model": self._model.state_dict(), "optimisers": optimisers}, partial)
        partial.replace(self._out / CHECKPOINT)
        (self._out / "history.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        plot_curves(self.history, self._out / "curves.png")

    def _restore(self, path: Path) -> None:
        state = _read_checkpoint(path)
        changed = [f"{name} {value}" for name, value in state["recipe"].items() if self._recipe.get(name) != value]
        if changed:
            raise SettingsError(f"{path} was made with {', '.join(changed)}; give the same, or choose another --out")
        self._model.load_state_dict(state["model"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.history = state["history"]


def _read_checkpoint(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no checkpoint file {path}")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise InputError(f"{path} is damaged or is not a checkpoint") from error
    if not isinstance(state, dict) or state.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} is not a checkpoint of format {FORMAT_VERSION}")
    return state


def learning_rate(schedule: Schedule, step: int) -> float:
    """Rises over the first 2% of the steps, holds, and falls to nothing over the last 70%."""
    rise, fall = (step + 1) / (0.02 * schedule.steps), (1 - step / schedule.steps) / 0.7
    return schedule.learning_rate * min(rise, 1.0, fall)


def _optimisers(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon for the inner weight matrices, and Adam for the rest."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for parameter in model.parameters():
        (matrices if parameter.ndim == 2 and min(parameter.shape) >= 16 else others).append(parameter)
    optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)]
    if matrices:
        optimisers.append(
            torch.optim.Muon(matrices, weight_decay=schedule.weight_decay, adjust_lr_fn="match_rms_adamw")
        )
    return optimisers
