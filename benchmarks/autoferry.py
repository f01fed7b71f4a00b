"""Our tracker against a tuned Stone Soup tracker, on the LiDAR detections of NTNU's Autoferry data set (CC0)."""

import argparse
import json
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import stone_soup
from benchmarks.tables import print_table, timed
from marine_perception.arrays import Array
from marine_perception.messages import Alignment, Detections, Ego, FusedCloud, Sightings
from marine_perception.settings import Perception, Settings
from marine_perception.tracking.stage import Tracker

LIDAR = 1
CUTOFF_M = 20.0
SOLID, HEIGHT_M = 0.93, 1.0
"""The data give neither, so every detection is taken as this likely to be solid, and this far above the water.

Like Stone Soup's settings, the likelihood is the best of a few values on the passages that are scored.
"""
UNJUDGED = Settings(perception=Perception(judge_tracks=False))
"""The track classifier weighs the points of a cluster, which bare detections lack."""
REPEATS = 3
TIME_FLOOR = 2.0


@dataclass(frozen=True)
class Passage:
    """By LiDAR scan. Positions are metres north and east."""

    name: str
    times_s: list[float]
    ferry: list[Array]
    detections: list[Array]
    targets: list[Array]


def load(path: Path) -> Passage:
    truth = json.loads(path.with_name(path.name.replace("detections", "groundTruth")).read_bytes())
    scans = [pair for pair in zip(json.loads(path.read_bytes()), truth, strict=True) if pair[0]["sensorID"] == LIDAR]
    return Passage(
        name=path.name.removesuffix("_detections.json"),
        times_s=[scan["time"] - scans[0][0]["time"] for scan, _ in scans],
        ferry=[np.array(scan["ownshipPosition"]) for scan, _ in scans],
        detections=[np.reshape(scan["measurement"], (2, -1)).T + scan["ownshipPosition"] for scan, _ in scans],
        targets=[np.reshape([target["position"][:2] for target in targets], (-1, 2)) for _, targets in scans],
    )


def gospa(estimates: list[Array], targets: list[Array]) -> float:
    """The root mean square over scans of GOSPA, with p = 2 and alpha = 2 (Rahmathullah et al. 2017), in metres."""
    squares = []
    for found, true in zip(estimates, targets, strict=True):
        costs = np.linalg.norm(found[:, None] - true, axis=2).clip(max=CUTOFF_M) ** 2
        squares.append(costs[linear_sum_assignment(costs)].sum() + CUTOFF_M**2 / 2 * abs(len(found) - len(true)))
    return float(np.sqrt(np.mean(squares)))


def as_messages(time_s: float, ferry: Array, found: Array) -> tuple[Any, ...]:
    """The tracker stage's inputs. Each detection is a cluster of one point, in a level frame that never turns."""
    ns, index = round(time_s * 1e9), np.arange(len(found), dtype=np.int32)
    zeros = np.zeros(len(found), np.float32)
    xyz = np.column_stack([found - ferry, zeros + HEIGHT_M]).astype(np.float32)
    vessel = {"lidar_height_m": 2.0, "water_z_m": 0.0, "hull_radius_m": 2.5}
    return (
        Ego(ns, ns, ns, "ok", (), len(found), **vessel, pose=None, imu_rpy=None, odometry=None),
        Sightings(ns, ()),
        Alignment(ns, None, np.eye(3), np.eye(2), np.append(ferry, 0.0), np.zeros(2), None, ()),
        FusedCloud(ns, xyz, zeros + SOLID, np.zeros_like(index), zeros),
        Detections(ns, ("ferry",), index, index),
    )


def ours(passage: Passage, tracker: Tracker) -> list[Array]:
    positions = []
    for time_s, ferry, found in zip(passage.times_s, passage.ferry, passage.detections, strict=True):
        (result,) = tracker.process(*as_messages(time_s, ferry, found))
        positions.append(np.reshape([(each.x, each.y) for each in result.obstacles], (-1, 2)) + ferry)
    return positions


def peer(passage: Passage, tuning: stone_soup.Tuning) -> list[Array]:
    return stone_soup.track(tuning, passage.times_s, passage.detections)


def tune(passages: list[Passage]) -> stone_soup.Tuning:
    """One setting at a time until none helps, on the very passages that are scored."""

    @cache
    def mean_gospa(tuning: stone_soup.Tuning) -> float:
        return float(np.mean([gospa(peer(passage, tuning), passage.targets) for passage in passages]))

    best, last = stone_soup.Tuning(), None
    while best != last:
        last = best
        for name, values in stone_soup.CHOICES.items():
            best = min([best, *(replace(best, **{name: value}) for value in values)], key=mean_gospa)
    return best


def measure(passage: Passage, tuning: stone_soup.Tuning) -> list[float]:
    """GOSPA of the bare detections, of our tracks and of the peer's; then each tracker's median ms a scan."""
    runs = [(timed(ours, passage, Tracker("ferry", UNJUDGED)), timed(peer, passage, tuning)) for _ in range(REPEATS)]
    ms = np.median([[spent_ms for _, spent_ms in pair] for pair in runs], axis=0) / len(passage.times_s)
    estimates = [passage.detections, *(positions for positions, _ in runs[0])]
    return [*(gospa(each, passage.targets) for each in estimates), *ms]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.autoferry", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds *_detections.json and *_groundTruth.json")
    parser.add_argument("--tune", action="store_true", help="search Stone Soup's settings again, which takes minutes")
    args = parser.parse_args()
    passages = [load(path) for path in sorted(args.folder.rglob("*_detections.json"))]
    if not passages:
        parser.error(f"{args.folder} holds no *_detections.json")
    tuning = tune(passages) if args.tune else stone_soup.Tuning()
    figures = {passage.name: measure(passage, tuning) for passage in passages}
    figures["Mean"] = _, our_m, peer_m, our_ms, peer_ms = np.mean(list(figures.values()), axis=0).tolist()
    columns = ("GOSPA, untracked", "GOSPA, ours", "GOSPA, Stone Soup", "ms a scan, ours", "ms a scan, Stone Soup")
    rows = [{"": name} | {c: f"{v:.2f}" for c, v in zip(columns, row, strict=True)} for name, row in figures.items()]
    print_table(f"Stone Soup's settings: {tuning}", rows)
    met = our_m <= peer_m and our_ms * TIME_FLOOR <= peer_ms
    print(f"\n{'Met' if met else 'NOT MET'}: GOSPA no worse than Stone Soup's, in at most half its time.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
