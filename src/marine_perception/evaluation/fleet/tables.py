"""The scores as the paper's Tables 3 to 5, in one; and the same under pose errors and delay."""

import math

from marine_perception.evaluation.fleet.moments import Errors
from marine_perception.evaluation.fleet.scoring import IOUS, RADII_M, Run, Scores, Tally
from marine_perception.evaluation.tables import markdown

METHODS = {
    "none": "No fusion",
    "late": "Late fusion",
    "early": "Early fusion",
    "paper": "Regional clustering",
    "ours": "Ours",
}
_RADII = [f"{radius_m / 1000:g} km" for radius_m in RADII_M]


def tables(scores: Scores, errors: Errors) -> str:
    runs = sorted(scores, key=lambda run: (list(METHODS).index(run.method), -(run.budget_kbps or 0)))
    alone, ious = scores[Run("none")], " / ".join(map(str, IOUS))
    exact = [
        [_name(run), *_precisions(scores[run]), _joined(scores[run].kilobytes().tolist()), _hidden(scores[run])]
        for run in runs
        if not run.disturbed
    ]
    disturbed = [
        [_name(run), *_precisions(scores[run]), _gain_kept(scores, run), _hidden(scores[run])]
        for run in runs
        if run.disturbed
    ]
    return "\n\n".join(
        [
            f"{len(alone.outcomes)} scans, {alone.ships()} ships, {alone.hidden()[1]} of them hidden from the ego. "
            f"3D AP40 at IoU {ious}.",
            markdown(["Method", *_RADII, f"kB a scan, at {' / '.join(_RADII)}", "Hidden found"], exact),
            f"With errors of {errors.position_m:g} m and {errors.heading_deg:g} deg, and {errors.delay_s:g} s late:",
            markdown(["Method", *_RADII, f"% of gain kept, at {_RADII[-1]}", "Hidden found"], disturbed),
        ]
    )


def _name(run: Run) -> str:
    return METHODS[run.method] + (f", {run.budget_kbps:g} kbit/s" if run.budget_kbps else "")


def _precisions(tally: Tally) -> list[str]:
    return [_joined([tally.ap(iou, radius_m) for iou in IOUS]) for radius_m in RADII_M]


def _hidden(tally: Tally) -> str:
    found, count = tally.hidden()
    return f"{found / count:.0%}" if count else "n/a"


def _gain_kept(scores: Scores, run: Run) -> str:
    """Of what the method gains over no fusion without errors."""
    shares = []
    for iou in IOUS:
        alone, exact, now = (scores[each].ap(iou) for each in (Run("none"), run._replace(disturbed=False), run))
        shares.append(100 * (now - alone) / (exact - alone) if exact > alone else math.nan)
    return _joined(shares, 0)


def _joined(values: list[float], digits: int = 1) -> str:
    return " / ".join("n/a" if math.isnan(value) else f"{value:.{digits}f}" for value in values)
