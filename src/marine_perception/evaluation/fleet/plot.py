"""The picture of AP against the radio's budget."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from marine_perception.evaluation.fleet.scoring import Run, Scores
from marine_perception.evaluation.fleet.tables import METHODS

_IOU = 0.5
_STYLES = {"early": "--", "paper": "-.", "late": (0, (1, 3)), "none": ":"}


def plot_budgets(scores: Mapping[str, Scores], path: Path) -> None:
    """A panel for each detector. The other methods have no budget, and are level lines."""
    figure = Figure(figsize=(5.6 * len(scores), 5.2), layout="constrained")
    panels = figure.subplots(1, len(scores), sharey=True, squeeze=False)[0]
    for axes, (name, runs) in zip(panels, scores.items(), strict=True):
        ours = sorted((run.budget_kbps, each) for run, each in runs.items() if run.budget_kbps and not run.disturbed)
        budgets = [budget for budget, _ in ours]
        axes.plot(budgets, [each.ap(_IOU) for _, each in ours], "o-", label=METHODS["ours"], linewidth=2)
        for colour, (method, style) in enumerate(_STYLES.items(), 1):
            tally = runs[Run(method)]
            label = METHODS[method] + (f", {tally.kilobytes()[-1]:.0f} kB" if method in ("early", "paper") else "")
            axes.axhline(tally.ap(_IOU), color=f"C{colour}", linestyle=style, label=label)
        axes.set(xscale="log", xlabel="each ship's budget in kbit/s, and what an ego receives a scan")
        axes.set_xticks(budgets, [f"{budget:g}\n{each.kilobytes()[-1]:.0f} kB" for budget, each in ours])
        axes.set_title(name.replace("_", " "), parse_math=False)
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"3D AP40 at IoU {_IOU}, within 2 km")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2 * len(scores) + 1)
    figure.savefig(path, dpi=90)
