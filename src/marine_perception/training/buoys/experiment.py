"""The paper's experiment: fine-tuning on a little data from another domain, mixed with r times as much simulation.

No real labelled data is at hand, so the `shifted` simulation stands in for it.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from marine_perception.evaluation.buoys_passages import cached_passages
from marine_perception.training.buoys.options import FINE_TUNING, BuoyOptions
from marine_perception.training.buoys.task import BuoyTask, plain_samples
from marine_perception.training.export import load_weights
from marine_perception.training.trainer import Trainer

RATIOS = range(6)
_BATCH = 48
_SHIFTED_SEEDS = range(890_000, 890_002)
Row = dict[str, float]
"""`r`, which is -1 for no fine-tuning, and the mean IoU of the candidates' points in each domain."""


def run_experiment(model: Path, out: Path, cache: Path, scored: range, workers: int, device: str) -> list[Row]:
    """Writes `experiment.json` and `experiment.png` in `out`. Both domains are scored on the seeds `scored`."""
    rows = []
    for row in _rows(model, out, cache, scored, workers, device):
        rows.append(row)
        out.mkdir(parents=True, exist_ok=True)
        (out / "experiment.json").write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")
    plot(rows, out / "experiment.png")
    return rows


def _rows(model: Path, out: Path, cache: Path, scored: range, workers: int, device: str) -> Iterator[Row]:
    data = cached_passages(cache / "stand-in", "shifted", _SHIFTED_SEEDS, workers)[0].parent
    task = BuoyTask(BuoyOptions(workers=workers, batch=_BATCH, data=str(data)), cache)
    domains = ("shifted", "held-out")
    task.validation = {name: plain_samples(cached_passages(cache, name, scored, workers)) for name in domains}
    network = task.build_model()
    load_weights(network, model, "buoys")
    yield {"r": -1, **task.validate(network)}
    for ratio in RATIOS:
        task.mix(ratio)
        trainer = Trainer(
            task, FINE_TUNING, out / f"r{ratio}", {"task": "buoys", "model": str(model.resolve())}, device
        )
        trainer.start_from(model)
        trainer.run()
        yield {"r": ratio, **{name: trainer.history[-1][name] for name in domains}}


def plot(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes, ratios = figure.add_subplot(xlabel="r: simulation in the mix", ylabel="Mean IoU"), [row["r"] for row in rows]
    for name, label in ("shifted", "Shifted simulation, standing in for real data"), ("held-out", "Usual simulation"):
        axes.plot(ratios, [row[name] for row in rows], marker="o", label=label)
    axes.set_xticks(ratios, ["no fine-tuning" if ratio < 0 else str(ratio) for ratio in ratios])
    axes.set_ylim(top=1.0)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
