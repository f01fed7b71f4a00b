"""Trains networks of the Ship Detector's family on the same scans for the same time, and scores them alike.

    python -m benchmarks.ship_networks runs/compared --device cuda --minutes 1

Other flags go to `train ships`. A network that is scored already in the folder is not trained again.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from marine_perception.cli.main import main as command
from marine_perception.evaluation.precision import average_precision, mean_precision
from marine_perception.evaluation.ships import NEAR_M, WEATHERS, near, play
from marine_perception.evaluation.tables import markdown
from marine_perception.ships.design import NETWORKS
from marine_perception.simulation.ships import TEST_SEEDS, VALIDATION_SEEDS, ship_scan
from marine_perception.training.ships.scoring import TorchDetector

ROWS = {name: ["--network", name] for name in NETWORKS} | {"default-no-weather": ["--no-weather"]}
RANGE_M = NEAR_M + 140
"""So that a long ship whose centre is in range is seen whole."""


def scored(run: Path, seeds: range, device: str) -> dict[str, float]:
    detector, last = TorchDetector(run / "checkpoint.pt", device), json.loads((run / "history.json").read_text())
    scores = play(
        lambda scan: detector.detect(scan.xyz, 0, scan.intensity), map(ship_scan, seeds), weathers=WEATHERS[:3]
    )
    row = {"Scans seen": last["history"][-1]["step"] * last["recipe"]["batch"]}
    row["Any class, BEV at 0.25"] = average_precision(scores.plain, near(0.25, "bev"))
    for kind, iou in (("cargo_ship", 0.7), *((kind, 0.5) for kind in scores.kinds)):
        row[f"{kind} at {iou}"] = average_precision(scores.plain, replace(near(iou), kind=kind))
    for weather, matches in scores.by_weather.items():
        row[f"Mean at 0.5, {weather}"] = mean_precision(matches, scores.kinds, near())
    return {name: round(value, 1) for name, value in row.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--scans", type=int, default=200, help="how many test scenes are scored")
    parser.add_argument("--tuning", action="store_true", help="score validation scenes, not the test scenes")
    args, flags = parser.parse_known_args()
    seeds = (VALIDATION_SEEDS if args.tuning else TEST_SEEDS["ship"])[: args.scans]
    shared = ["--cache", args.out / "data", "--range-m", RANGE_M, "--device", args.device, "--validation-scans", 0]
    rows = {}
    for name in args.rows:
        run, path = args.out / name, args.out / f"{name}.json"
        if not path.exists():
            if command([str(word) for word in ("train", "ships", "--out", run, *shared, *ROWS[name], *flags)]):
                raise SystemExit(1)
            path.write_text(json.dumps(scored(run, seeds, args.device)))
        rows[name] = json.loads(path.read_text())
    print(markdown(["Network", *rows[args.rows[0]]], [[name, *row.values()] for name, row in rows.items()]))


if __name__ == "__main__":
    main()
