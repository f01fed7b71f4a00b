"""The paper's comparison: every method on the same frames of simulated scenes; and the tuning of the baselines."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from marine_perception.arrays import Array
from marine_perception.evaluation import runs
from marine_perception.evaluation.baselines import BASELINES, MIN_POINTS, Baseline, clusters, merge
from marine_perception.evaluation.detection import PROMPT_KINDS, delay_summary, delays_s
from marine_perception.evaluation.metrics import FIGURES, Figures, Line, score
from marine_perception.evaluation.tables import errors, markdown, mean, shown, values
from marine_perception.io.parameters import load_parameters
from marine_perception.io.results import result_line
from marine_perception.segment.paper import likely_solid
from marine_perception.settings import Settings
from marine_perception.simulation.outing import Outing, simulate
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario, varied_scenario

PAPER, ALONE, TOGETHER = "The paper's method", "Default, alone", "Default, together"
_FIRST_SEED = FIRST_SCORING_SEED + 300_000
_PAPER_GRID: dict[str, tuple[float, ...]] = {"eps_m": (1.5, 2.0, 3.0, 4.0), "min_points": (2, 3, 5)}
_TUNING_STRIDE = 7
"""Tuning looks at every seventh scan; an odd number takes both vessels in turn."""

_CONDITIONS: dict[str, Callable[[Scenario], bool]] = {
    "All": lambda it: True,
    "Sea state 0-1": lambda it: it.sea_state <= 1,
    "Sea state 2": lambda it: it.sea_state == 2,
    "Sea state 3": lambda it: it.sea_state == 3,
    "RTK": lambda it: it.gnss == "rtk",
    "Plain GNSS": lambda it: it.gnss == "plain",
    "Under 20 m apart": lambda it: it.distance_m < 20,
    "20-40 m apart": lambda it: 20 <= it.distance_m < 40,
    "Over 40 m apart": lambda it: it.distance_m >= 40,
}


@dataclass(frozen=True, eq=False)
class _View:
    """What the baselines get of one scan."""

    key: dict[str, object]
    own: Array
    merged: Array


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    scores: dict[str, Figures]
    """By method."""
    delays_s: list[float]


def compare(scenes: int, duration_s: float, mapper: runs.Mapper) -> str:
    scenarios = [varied_scenario(_FIRST_SEED + number, duration_s=duration_s) for number in range(scenes)]
    outcomes = mapper(compare_scene, scenarios)
    return "\n\n".join(
        [
            f"{scenes} simulated scenes of {duration_s:g} s, from seed {_FIRST_SEED}. Missed / false alarms:",
            _by_condition(outcomes),
            "The default, together, by scene:",
            _by_figure(outcomes),
            _harm(outcomes),
        ]
    )


def compare_scene(scenario: Scenario) -> Outcome:
    outing = simulate(scenario)
    views, paper = _paper_run(outing)
    lines = {
        name: _at_least(_detect(baseline, views, baseline.tuned), baseline.tuned["min_points"])
        for name, baseline in BASELINES.items()
    }
    lines |= {PAPER: paper, ALONE: runs.results(outing, solo=True), TOGETHER: runs.results(outing)}
    scores = {name: score(outing.truth, results) for name, results in lines.items()}
    return Outcome(scenario, scores, delays_s(outing.truth, lines[TOGETHER], PROMPT_KINDS))


def tune(scenes: int, duration_s: float, mapper: runs.Mapper) -> str:
    """Each method's setting with the least sum of missed and false alarms, on the tuning seeds."""
    outcomes = mapper(tune_scene, [varied_scenario(seed, duration_s=duration_s) for seed in range(scenes)])
    rows = []
    for name in outcomes[0]:
        scores = {setting: [outcome[name][setting] for outcome in outcomes] for setting in outcomes[0][name]}
        best = min(scores, key=lambda setting: fmean(map(errors, scores[setting])))
        rows.append((name, len(scores), best, _pair(scores[best])))
    title = f"{scenes} simulated scenes of {duration_s:g} s, from seed 0:\n\n"
    return title + markdown(("Method", "Settings tried", "Best", "Missed / false alarms"), rows)


def tune_scene(scenario: Scenario) -> dict[str, dict[str, Figures]]:
    """By method and setting."""
    outing = simulate(scenario)
    truth = outing.truth[::_TUNING_STRIDE]
    wanted = [{"vessel": line["vessel"], "stamp_ns": line["stamp_ns"]} for line in truth]
    views = [view for view in _paper_run(outing)[0] if view.key in wanted]
    scores: dict[str, dict[str, Figures]] = defaultdict(dict)
    for name, baseline in BASELINES.items():
        for setting in _each(baseline.grid):
            lines = _detect(baseline, views, setting)
            for least in MIN_POINTS:
                scores[name][_named(setting | {"min_points": least})] = score(truth, _at_least(lines, least))
    for setting in _each(_PAPER_GRID):
        scores[PAPER][_named(setting)] = score(truth, runs.results(outing, _paper_settings(setting)))
    return scores


def _each(grid: dict[str, tuple[float, ...]]) -> Iterator[dict[str, float]]:
    return (dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values()))


def _named(setting: dict[str, float]) -> str:
    return ", ".join(f"{key} {value:g}" for key, value in setting.items())


def _paper_settings(changes: dict[str, float]) -> Settings:
    return load_parameters(["paper"]).override({f"paper.{key}": it for key, it in changes.items()}).settings("usv")


def _paper_run(outing: Outing) -> tuple[list[_View], list[Line]]:
    """The points that the paper's method starts from, and its results."""
    results: list[Line] = []
    views, latest = [], {}
    for frame in runs.frames(outing, _paper_settings({})):
        cloud = frame.messages["level_points"]
        merged = own = cloud.xyz[likely_solid(cloud)]
        if (pose := frame.messages["ego"].pose) is not None:
            latest[frame.vessel] = own, pose
            for partner in sorted(latest.keys() - {frame.vessel}):
                merged = merge(merged, pose, *latest[partner])
        views.append(_View({"vessel": frame.vessel, "stamp_ns": frame.result.stamp_ns}, own, merged))
        results.append(result_line(frame.result))
    return views, results


def _detect(baseline: Baseline, views: Sequence[_View], setting: dict[str, float]) -> list[Line]:
    return [v.key | {"obstacles": clusters(baseline, v.merged if baseline.merged else v.own, setting)} for v in views]


def _at_least(lines: Sequence[Line], points: float) -> list[Line]:
    return [{**line, "obstacles": [it for it in line["obstacles"] if it["points"] >= points]} for line in lines]


def _pair(scores: Sequence[Figures]) -> str:
    return " / ".join(shown(name, mean(scores, name)) for name in ("missed", "false_alarms"))


def _by_condition(outcomes: Sequence[Outcome]) -> str:
    methods, rows = list(outcomes[0].scores), []
    for label, holds in _CONDITIONS.items():
        if chosen := [outcome.scores for outcome in outcomes if holds(outcome.scenario)]:
            rows.append((label, len(chosen), *(_pair([scores[method] for scores in chosen]) for method in methods)))
    return markdown(("Conditions", "Scenes", *methods), rows)


def _by_figure(outcomes: Sequence[Outcome]) -> str:
    groups: dict[str, list[Figures]] = {"RTK, open water": [], "Plain GNSS or harbour": []}
    for outcome in outcomes:
        hard = outcome.scenario.gnss == "plain" or outcome.scenario.place != "open"
        list(groups.values())[hard].append(outcome.scores[TOGETHER])
    header, rows = ["Figure"], [[f"`{name}`"] for name in FIGURES]
    for label, scores in groups.items():
        header += [f"{label}: mean of {len(scores)}", "Worst"]
        for row, name in zip(rows, FIGURES, strict=True):
            row += [shown(name, mean(scores, name)), shown(name, max(values(scores, name), default=None))]
    return markdown(header, rows)


def _harm(outcomes: Sequence[Outcome]) -> str:
    worst, seed = max((errors(it.scores[TOGETHER]), it.scenario.seed) for it in outcomes)
    harm, at = max((errors(it.scores[TOGETHER]) - errors(it.scores[ALONE]), it.scenario.seed) for it in outcomes)
    return (
        f"Missed plus false alarms is at most {worst:.1%} (seed {seed}). "
        f"Together less alone, it is at most {100 * harm:+.1f} points (seed {at}).\n"
        f"Boats, rafts and kayaks within 30 m, from the first scan with five returns to a report: "
        f"{delay_summary([delay for it in outcomes for delay in it.delays_s])}."
    )
