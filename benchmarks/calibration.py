"""How near `calibrate` comes to simulated mountings and delays: `python -m benchmarks.calibration`."""

import math
from collections import defaultdict

from marine_perception.calibration.estimate import TOLERANCES, UNITS, Estimate, calibrate
from marine_perception.settings import Settings
from marine_perception.simulation.misaligned import misaligned
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, varied_scenario

OUTINGS = {"figures of eight, 90 s": (True, 90.0, range(16)), "cruises, 20 s": (False, 20.0, range(100, 130))}


def main() -> None:
    print("| Outing | Quantity | Shown | Worst error | Rough | Worst error | No estimate | Outside its bound |")
    print("|---|---|---|---|---|---|---|---|")
    for outing, (turning, duration_s, seeds) in OUTINGS.items():
        results: dict[str, list[tuple[Estimate, float]]] = defaultdict(list)
        for seed in seeds:
            scenario = varied_scenario(FIRST_SCORING_SEED + seed, vessels=("usv",), duration_s=duration_s)
            readings, truth = misaligned(scenario, turning=turning)
            for name, estimate in calibrate(readings, Settings()).estimates.items():
                off = math.remainder(estimate.value - truth[name], 360 if name == "yaw" else math.inf)
                results[name].append((estimate, abs(off)))
        for name in TOLERANCES:
            print(f"| {len(seeds)} {outing} | {name} | {_row(results[name], UNITS[name])} |", flush=True)


def _row(results: list[tuple[Estimate, float]], unit: str) -> str:
    shown = [error for estimate, error in results if estimate.shown]
    rough = [error for estimate, error in results if estimate.usable and not estimate.shown]
    outside = sum(estimate.usable and error > estimate.bound for estimate, error in results)
    cells = [f"{len(errors)} | {max(errors):.2f} {unit}" if errors else "0 |" for errors in (shown, rough)]
    return " | ".join([*cells, str(len(results) - len(shown) - len(rough)), str(outside)])


if __name__ == "__main__":
    main()
