"""The training loop of every model: progress, curves, checkpoints and resuming."""

import copy
import json
import pickle
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from marine_perception.arrays import Array
from marine_perception.errors import InputError, SettingsError
from marine_perception.training import ranks
from marine_perception.training.curves import plot_curves
from marine_perception.training.loading import Batch, Batches
from marine_perception.training.schedule import Schedule
from marine_perception.training.task import Task

FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.pt"
_LOOK_EVERY = {"cpu": 1, "cuda": 50}
_NORM = "gradient_norm"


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
        ranks.check_device(device)
        self._task, self._schedule, self._out, self._device = task, schedule, out, device
        self._recipe = {**(recipe or {}), **asdict(schedule)}
        torch.manual_seed(schedule.seed)
        self._model = task.build_model().to(device)
        self._optimisers = _optimisers(self._model, schedule)
        self.history: list[dict[str, float]] = []
        """At each checkpoint: `step`, `cpu_s` and `wall_s` so far, the mean of each loss since the last, and validation
        figures."""
        path = out / CHECKPOINT
        if state := ranks.firsts(read_checkpoint(path) if ranks.rank() == 0 and path.exists() else None):
            self._restore(state, path)
        last = self.history[-1] if self.history else {}
        self._done, self._wall_s = int(last.get("step", 0)), last.get("wall_s", 0.0)

    def start_from(self, checkpoint: Path, weights: Mapping[str, Any] | None = None) -> None:
        """Takes the first weights from a checkpoint or an ONNX file, to fine-tune them. A resumed run keeps its own.

        `weights` stand for the file's, if the task has read them already.
        """
        if not self.history:
            load_start(self._model, checkpoint, self._recipe.get("task", ""), weights)

    def run(self, loaders: int = 0) -> nn.Module:
        """Trains to the end of the schedule, and returns the model on the CPU, in evaluation mode.

        `loaders` processes make the batches; with none, this process does. The batches are the same either way.
        """
        self._out.mkdir(parents=True, exist_ok=True)
        batches = Batches(self._task, self._schedule.seed, ranks.rank()).from_step(self._done, loaders, self._device)
        total, hidden = None if self._schedule.minutes else self._schedule.steps, ranks.rank() > 0 or None
        with tqdm(total=total, initial=self._done, desc="training", unit="step", disable=hidden) as bar:
            steps = self._timed(batches)
            while self._progress() < 1:
                self._stretch(steps, bar)
                if ranks.rank() == 0:
                    self._save()
        return self._snapshot()

    def _progress(self) -> float:
        minutes = self._schedule.minutes
        return self._wall_s / (60 * minutes) if minutes else self._done / self._schedule.steps

    def _timed(self, batches: Iterator[Batch]) -> Iterator[dict[str, Tensor]]:
        """Takes steps. The clock starts after the first, which compiles kernels and wakes the device."""
        started = None
        for seed, batch in batches:
            torch.manual_seed(seed)
            losses = self._step(batch)
            started = started or time.monotonic() - self._wall_s
            self._done, self._wall_s = self._done + 1, ranks.firsts(time.monotonic() - started)
            yield losses

    def _stretch(self, steps: Iterator[dict[str, Tensor]], bar: tqdm) -> None:
        """To the next checkpoint. Losses stay on the device between looks, because reading one stalls a GPU."""
        started = time.process_time() - (self.history[-1]["cpu_s"] if self.history else 0.0)
        rows: list[dict[str, float]] = []
        while not rows or (len(rows) < self._schedule.checkpoint_every and self._progress() < 1):
            unread: list[dict[str, Tensor]] = []
            wanted = min(_LOOK_EVERY[self._device], self._schedule.checkpoint_every - len(rows))
            while len(unread) < wanted and self._progress() < 1:
                unread.append(next(steps))
            rows += self._read(unread)
            bar.set_postfix(loss=f"{rows[-1]['loss']:.3f}", refresh=False)
            bar.update(len(unread))
        means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
        with torch.no_grad():
            figures = {} if ranks.rank() else self._task.validate(self._snapshot())
        times = {"step": self._done, "cpu_s": time.process_time() - started, "wall_s": self._wall_s}
        self.history.append({**times, **means, **{name: float(value) for name, value in figures.items()}})

    def _read(self, steps: list[dict[str, Tensor]]) -> list[dict[str, float]]:
        columns = {name: torch.stack([step[name] for step in steps]).tolist() for name in steps[0]}
        finite = np.isfinite(columns.pop(_NORM))
        if not finite.all():
            step = self._done - len(steps) + int(finite.argmin()) + 1
            raise SettingsError(f"training diverged at step {step}; start again with a lower --learning-rate")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _step(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        with torch.autocast(self._device, torch.bfloat16, enabled=self._schedule.precision == "bf16"):
            losses = self._task.losses(self._model, batch)
        parameters = [parameter for parameter in self._model.parameters() if parameter.requires_grad]
        self._model.zero_grad()
        losses["loss"].backward()
        ranks.average_gradients(parameters)
        norm = nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate(self._schedule, self._done, self._wall_s)
            optimiser.step()
        return {_NORM: norm, **{name: value.detach() for name, value in losses.items()}}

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

    def _restore(self, state: Mapping[str, Any], path: Path) -> None:
        recipe = {"minutes": 0.0, **state["recipe"]}  # Older checkpoints lack it.
        changed = [f"{name} {value}" for name, value in recipe.items() if self._recipe.get(name) != value]
        if changed:
            raise SettingsError(f"{path} was made with {', '.join(changed)}; give the same, or choose another --out")
        self._model.load_state_dict(state["model"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.history = state["history"]


def load_start(model: nn.Module, path: Path, task: str, weights: Mapping[str, Any] | None = None) -> None:
    if weights is None and path.suffix == ".onnx":
        from marine_perception.training.export import load_weights

        load_weights(model, path, task)
        return
    try:
        model.load_state_dict(weights or read_checkpoint(path)["model"])
    except RuntimeError as error:
        raise InputError(f"{path} holds another network; give the task and options that made it") from error


def figures_at_start(task: Task, path: Path, name: str, weights: Mapping[str, Any] | None) -> Mapping[str, float]:
    """The validation figures of the weights that `Trainer.start_from` takes."""
    model = task.build_model()
    load_start(model, path, name, weights)
    with torch.no_grad():
        return task.validate(model.eval())


def read_checkpoint(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no checkpoint file {path}")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise InputError(f"{path} is damaged or is not a checkpoint") from error
    if not isinstance(state, dict) or state.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} is not a checkpoint of format {FORMAT_VERSION}")
    return state


def learning_rate(schedule: Schedule, step: int, wall_s: float = 0.0) -> float:
    """Rises over the first 2% of the steps or minutes, holds, and falls to nothing over the last 70%."""
    rise, fall = (step + 1) / (0.02 * schedule.steps), (1 - step / schedule.steps) / 0.7
    if schedule.minutes:
        share = wall_s / (60 * schedule.minutes)
        rise, fall = share / 0.02, (1 - share) / 0.7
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
