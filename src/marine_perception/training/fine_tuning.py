"""What `train` does differently when it goes on from trained weights on a user's data. This imports no torch."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from marine_perception.errors import InputError
from marine_perception.resources import resource
from marine_perception.training.buoys.options import FINE_TUNING

SHIPPED = Path("shipped")
"""As `--start-from`."""
RATIO = 4.0
"""The buoy paper's r."""
DEFAULTS: dict[str, dict[str, Any]] = {
    "buoys": {"ratio": RATIO, **asdict(FINE_TUNING)},
    "ships": {"ratio": RATIO, "scenes": 600, "steps": 300, "learning_rate": 3e-4, "weight_decay": 0.0},
    "partner": {"ratio": RATIO, "families": 300, "steps": 400, "learning_rate": 2e-4, "weight_decay": 0.0},
}
"""By task, the flags whose defaults change. Each run takes a few minutes on two cores."""
_ENOUGH_TRACKS = 5


@dataclass(frozen=True)
class Plan:
    flags: dict[str, Any]
    """Those that do not take the task's own default."""
    start: Path | None
    is_fine_tuning: bool = False
    recipe: dict[str, Any] = field(default_factory=dict)
    """What else a run must share with its checkpoint."""
    held_out_tracks: int = 0
    """0 for a data set that is split by scans."""


def plan(task: str, given: Mapping[str, Any], start: Path | None) -> Plan:
    """A folder that `label` made stands for its data set for this task, and implies the shipped weights."""
    flags, recipe, tracks = dict(given), {}, 0
    if data := given.get("data"):
        from marine_perception.labelling.folder import Folder

        if not Path(data).is_dir():
            raise InputError(f"there is no folder {data}; --data takes a data set, or the --out of `label`")
        if (folder := Folder(Path(data))).has_tracks:
            about, start = folder.about(task), start or SHIPPED
            flags = {"view": about["view"]} | flags | {"data": str(folder.data / task)}
            recipe, tracks = {"labels": about["digest"]}, about["summary"].held_out
    elif "ratio" in given:
        raise InputError("--ratio mixes simulation into the data set of --data; give one")
    if start == SHIPPED:
        start = _shipped(task, flags.get("view"))
    if not (data and start):
        return Plan(flags, start)
    if not start.is_file():
        raise InputError(f"there is no file {start} to start from")
    return Plan(DEFAULTS[task] | flags, start, True, recipe | {"start_from": str(start.resolve())}, tracks)


def _shipped(task: str, view: str | None) -> Path:
    from marine_perception.ships.detector import shipped

    if task == "ships":
        return shipped(view or "ship")
    return resource("models/water_ship.onnx" if (task, view) == ("water", "ship") else f"models/{task}.onnx")


def comparison(before: Mapping[str, float], after: Mapping[str, float], tracks: int) -> str:
    """The figures whose names do not start with `simulated` are of the user's held-out data."""
    lines = [f"Whole tracks held out of training: {tracks}." if tracks else "Held out of training: the split `val`."]
    if 0 < tracks < _ENOUGH_TRACKS:
        lines[0] += " That is too few for a sure comparison; name more, or compare on another recording."
    lines.append(f"{'':<28}{'before':>8}{'after':>8}")
    lines += [f"{name.replace('_', ' '):<28}{value:>8.3f}{after[name]:>8.3f}" for name, value in before.items()]
    if sum(after[name] - value for name, value in before.items() if not name.startswith("simulated")) <= 0:
        lines.append("On the held-out data the new model is no better than the one that it started from.")
    return "\n".join(lines)


def write_parameters(task: str, model: Path) -> tuple[str, Path | None]:
    """The setting that puts the model to use, and a new parameter file that holds it; None if that name is taken."""
    setting, path = f"{task}.model: {json.dumps(str(model.resolve()), ensure_ascii=False)}", model.with_suffix(".yaml")
    if path.exists():
        return setting, None
    path.write_text(f"/**:\n  ros__parameters:\n    format_version: 1\n    {setting}\n", encoding="utf-8")
    return setting, path
