"""Whether cooperation does harm when something is wrong: each fault, together against alone."""

from statistics import fmean

from marine_perception.evaluation import runs
from marine_perception.evaluation.metrics import Figures, score
from marine_perception.evaluation.tables import errors, markdown, mean, shown
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.scenario import FAULTS, FIRST_SCORING_SEED, Scenario, varied_scenario

_FIRST_SEED = FIRST_SCORING_SEED + 400_000
_DETAILS = ("partner_wrong", "partner_unreported", "heading_rms_deg")


def fault_table(scenes: int, duration_s: float, mapper: runs.Mapper) -> str:
    """Each fault has `scenes` scenes of its own."""
    scenarios = [
        varied_scenario(_FIRST_SEED + 1000 * index + number, duration_s=duration_s, fault=fault)
        for index, fault in enumerate(FAULTS)
        for number in range(scenes)
    ]
    outcomes, rows = mapper(alone_and_together, scenarios), []
    for index, fault in enumerate(FAULTS):
        alone, together = zip(*outcomes[index * scenes : (index + 1) * scenes], strict=True)
        harm = max(errors(both) - errors(solo) for solo, both in zip(alone, together, strict=True))
        sums = fmean(map(errors, alone)), fmean(map(errors, together)), max(map(errors, together))
        details = (shown(name, mean(together, name)) for name in _DETAILS)
        rows.append((f"`{fault}`", *(f"{value:.1%}" for value in sums), f"{100 * harm:+.1f}", *details))
    header = ("Fault", "Alone", "Together", "Together, worst", "Worst change, points", *(f"`{n}`" for n in _DETAILS))
    title = f"Missed plus false alarms in {scenes} simulated scenes of {duration_s:g} s for each fault:\n\n"
    return title + markdown(header, rows)


def alone_and_together(scenario: Scenario) -> tuple[Figures, Figures]:
    outing = simulate(scenario)
    return score(outing.truth, runs.results(outing, solo=True)), score(outing.truth, runs.results(outing))
