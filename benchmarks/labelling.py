"""Times the way from a simulated bag to a fine-tuned model in use. The simulator's truth stands in for the user.

python -m benchmarks.labelling DIR [TASK ...]
"""

import csv
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from marine_perception.labelling.names import DAY_S, KINDS

SCENE = ("--seed", "1000003", "--place", "harbour", "--duration", "30", "--objects", "30")


def timed(*words: str | Path) -> None:
    before = os.times()
    subprocess.run([sys.executable, "-m", "marine_perception", *words], check=True)
    spent = [now - then for now, then in zip(os.times(), before, strict=True)]
    print(f"== {words[0]}: {sum(spent[2:4]):.0f} s of CPU, {spent[4]:.0f} s by the clock\n", flush=True)


def name_by_truth(names: Path, truth: Path) -> None:
    lines = [json.loads(line) for line in truth.read_text(encoding="utf-8").splitlines()]
    rows = list(csv.DictReader(names.read_text(encoding="utf-8").splitlines()))
    for row in rows:
        own = (line for line in lines if line["vessel"] == row["vessel"])
        line = min(own, key=lambda line: abs(line["stamp_ns"] / 1e9 % DAY_S - float(row["time_s"])))
        gap_m, kind = min((_gap_m(row, each), each["class"].replace("dinghy", "boat")) for each in line["objects"])
        row["class"] = "" if gap_m > 1.5 else kind if kind in KINDS else "other"
    with names.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def _gap_m(row: dict[str, str], thing: dict[str, Any]) -> float:
    offset = complex(float(row["x_m"]) - thing["x"], float(row["y_m"]) - thing["y"]) * math.e ** (-1j * thing["yaw"])
    return math.hypot(max(abs(offset.real) - thing["length"] / 2, 0), max(abs(offset.imag) - thing["width"] / 2, 0))


def main(folder: Path, tasks: list[str]) -> None:
    bag, site = folder / "scene" / "bag", folder / "site"
    timed("simulate", *SCENE, "--out", bag.parent)
    timed("label", bag, "--out", site)
    name_by_truth(site / "names.csv", bag.parent / "truth.jsonl")
    timed("label", "--out", site)
    for task in tasks:
        timed("train", task, "--data", site, "--out", folder / task)
        timed("run", bag, "--params", folder / task / f"{task}.yaml", "--out", folder / task / "run")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["buoys", "ships", "partner"])
