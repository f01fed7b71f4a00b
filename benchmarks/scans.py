"""A whole scan through `Fleet`, by stage, against a plain build of the same pipeline."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
import torch

from benchmarks.clustering import scikit_learn
from benchmarks.scenes import VESSEL, outing_of, scans_of, templates_of
from benchmarks.tables import print_table, timed
from marine_perception import Fleet, Settings, Vessel, dbscan
from marine_perception.io.sources import Arrival
from marine_perception.io.templates import save_templates, template_path
from marine_perception.partner.matcher import MAX_CANDIDATES, MIN_POINTS, Matcher
from marine_perception.partner.sampling import sample_clusters
from marine_perception.settings import Partner, Perception
from marine_perception.simulation.outing import Outing
from marine_perception.training.partner.network import STANDARD, MgnnDanet
from marine_perception.training.trainer import as_tensors

SIZES = (3_000, 25_000, 200_000)
METHODS = ("default", "paper")
FLOOR_MS, FLOOR_RATIO = 8.0, 10.0
WARM_UP_SCANS = 15
READINGS_PER_TURN = 150
TOTAL, NETWORK, EIGHT = "**Whole scan**", "Of which, the network", "Whole scan, were the network run on eight"


@dataclass
class Build:
    """One way to run the fleet, and what the timed vessel spent on each scan."""

    settings: Settings
    cluster: Callable[..., Any]
    network: Callable[[list[Any]], Any]
    """Scores eight candidates. It is timed on every scan, apart from what the pipeline asks of its own network."""
    rows: list[dict[str, float]] = field(default_factory=list)
    _pending: dict[str, float] = field(default_factory=lambda: {TOTAL: 0.0, NETWORK: 0.0})
    _inside: bool = False

    def start(self, outing: Outing) -> None:
        self._fleet = Fleet(dict.fromkeys(outing.scenario.vessels, self.settings))

    def play(self, arrivals: list[Arrival]) -> None:
        with self._instrumented():
            for vessel, arrival_ns, reading in arrivals:
                for frame in self._fleet.push(vessel, reading, arrival_ns):
                    if vessel == VESSEL:
                        self._note(frame)

    def medians(self) -> dict[str, float]:
        return {key: float(np.median(self.column(key))) for key in self.rows[0]}

    def column(self, key: str) -> list[float]:
        return [row[key] for row in self.rows[WARM_UP_SCANS:]]

    def _note(self, frame: Any) -> None:
        labels, xyz = frame.messages["segments"].labels, frame.messages["level_points"].xyz
        usable = np.flatnonzero(np.bincount(labels[labels >= 0]) >= MIN_POINTS)
        eight_ms = timed(self.network, [xyz[labels == label] for label in np.resize(usable, MAX_CANDIDATES)])[1]
        spent, self._pending = self._pending, dict.fromkeys(self._pending, 0.0)
        stages = {stage: seconds * 1e3 for stage, seconds in frame.seconds.items()}
        self.rows.append(stages | spent | {EIGHT: spent[TOTAL] - spent[NETWORK] + eight_ms})

    def _instrumented(self) -> ExitStack:
        """Puts the stages on the CPU clock, charges the timed vessel's calls, and swaps in this build's DBSCAN."""
        users = [module for name, module in list(sys.modules.items()) if name.startswith("marine_perception.")]
        patches = [
            mock.patch.object(user, "dbscan", self.cluster) for user in users if vars(user).get("dbscan") is dbscan
        ]
        patches += [
            mock.patch("marine_perception.fleet.time", SimpleNamespace(perf_counter=time.process_time)),
            mock.patch.object(Vessel, "push", self._charged(Vessel.push, TOTAL)),
            mock.patch.object(Vessel, "receive", self._charged(Vessel.receive, TOTAL)),
            mock.patch.object(Matcher, "logits", self._charged(Matcher.logits, NETWORK)),
        ]
        stack = ExitStack()
        for patch in patches:
            stack.enter_context(patch)
        return stack

    def _charged(self, method: Callable[..., Any], key: str) -> Callable[..., Any]:
        def call(owner: Any, *args: Any) -> Any:
            outside = self._inside
            self._inside = owner.name == VESSEL if isinstance(owner, Vessel) else outside
            result, spent_ms = timed(method, owner, *args)
            self._pending[key] += spent_ms * self._inside
            self._inside = outside
            return result

        return call


def paper_size_network() -> Callable[[list[Any]], Any]:
    """In torch, with random weights and the templates' features given."""
    torch.set_num_threads(1)
    network, templates = MgnnDanet(STANDARD).eval(), torch.zeros(4, *STANDARD.feature_shape)

    @torch.no_grad()
    def score(clusters: list[Any]) -> Any:
        return network(**as_tensors(sample_clusters(clusters, STANDARD.points)), templates=templates)

    return score


def measure(outing: Outing, folder: Path, with_plain: bool) -> dict[str, Build]:
    paths = tuple(str(template_path(folder, rig.name)) for rig in outing.rigs)
    for path, rig in zip(paths, outing.rigs, strict=True):
        save_templates(path, templates_of(rig))
    matcher = Matcher()
    encoded = matcher.encode(templates_of(outing.rigs[1]))
    builds = {}
    for method in METHODS:
        settings = Settings(perception=Perception(method=method), partner=Partner(templates=paths))
        builds[method] = Build(settings, dbscan, lambda clusters: matcher.logits(encoded, clusters))
        if with_plain:
            builds[f"{method}, plain build"] = Build(settings, scikit_learn, paper_size_network())
    for build in builds.values():
        build.start(outing)
    for first in range(0, len(outing.stream), READINGS_PER_TURN):
        for build in builds.values():
            build.play(outing.stream[first : first + READINGS_PER_TURN])
    return builds


def tabulate(builds: dict[str, Build]) -> list[dict[str, str]]:
    columns = {}
    for name, build in builds.items():
        cells = {key: f"{ms:.2f}" for key, ms in build.medians().items()}
        cells["Whole scan, 95th percentile"] = f"{np.percentile(build.column(TOTAL), 95):.2f}"
        cells["Scans that ran the network"] = f"{np.mean(np.array(build.column(NETWORK)) > 0):.0%}"
        columns[name] = cells
    keys = columns[METHODS[0]]
    return [{"": key} | {name: cells[key] for name, cells in columns.items()} for key in keys]


def run(quick: bool) -> list[str]:
    unmet = []
    for returns in SIZES[:1] if quick else SIZES:
        outing = outing_of(returns)
        with TemporaryDirectory() as folder:
            builds = measure(outing, Path(folder), with_plain=returns == SIZES[0])
        ours = {method: builds[method] for method in METHODS}
        counts = [len(scan.xyz) for scan in scans_of(outing)]
        rows = tabulate(ours)
        if returns == SIZES[0]:
            rows.append(compare(builds, unmet))
        print_table(
            f"A scan of {np.median(counts):,.0f} returns, median ms of {len(ours['paper'].column(TOTAL))}", rows
        )
    return unmet


def compare(builds: dict[str, Build], unmet: list[str]) -> dict[str, str]:
    row = {"": "Plain build"}
    for method in METHODS:
        ms, plain_ms = builds[method].medians()[TOTAL], builds[f"{method}, plain build"].medians()[EIGHT]
        row[method] = f"{plain_ms:.1f} ({plain_ms / ms:.1f}x)"
        unmet += [f"{FLOOR_MS} ms a scan with {method}"] * (ms > FLOOR_MS)
        unmet += [f"{FLOOR_RATIO}x the plain build with {method}"] * (plain_ms < FLOOR_RATIO * ms)
    return row
