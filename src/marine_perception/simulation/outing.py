"""From a scenario to all that the fleet's sensors report, with the truth."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.readings import Reading
from marine_perception.simulation.layout import lay_out
from marine_perception.simulation.motion import Body, timeline
from marine_perception.simulation.navigation import fixes, imu_samples
from marine_perception.simulation.rig import Rig, fit_out
from marine_perception.simulation.scenario import Scenario
from marine_perception.simulation.sweep import Scanner
from marine_perception.simulation.truth import Line, truth_lines
from marine_perception.simulation.world import World

Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps the list of scans to be made, as `tqdm` does."""


@dataclass(frozen=True, eq=False)
class Outing:
    scenario: Scenario
    stream: list[tuple[str, int, Reading]]
    """Vessel, time of arrival on the common clock, and reading; in order of arrival, static transforms first."""
    truth: list[Line]
    sources: dict[tuple[str, int], Array]
    """By vessel and `stamp_ns`, what each point of the scan is of: an index into `bodies`, or a `water.Source`."""
    bodies: Sequence[Body]
    """The fleet first. A body's name is its `id` in the truth."""
    rigs: Sequence[Rig]


def simulate(scenario: Scenario, progress: Progress = iter) -> Outing:
    scenario = scenario.with_fault_conditions()
    rigs = [fit_out(scenario, index) for index in range(len(scenario.vessels))]
    return record(World(scenario, rigs, lay_out(scenario, rigs, timeline(scenario.duration_s))), progress)


def record(world: World, progress: Progress = iter) -> Outing:
    """Runs every vessel's sensors in a world."""
    stream: list[tuple[str, int, Reading]] = []
    for vessel, rig in enumerate(world.rigs):
        stream += [(rig.name, world.epoch_ns - 1000, transform) for transform in rig.transforms()]
        stream += [(rig.name, *timed) for timed in imu_samples(world, vessel)]
        stream += [(rig.name, *timed) for timed in fixes(world, vessel)]
    scanners = [Scanner(world, vessel) for vessel in range(len(world.rigs))]
    stamps_s, sources = [scanner.stamps_s for scanner in scanners], {}
    returns = [np.zeros((len(stamps), len(world.bodies)), int) for stamps in stamps_s]
    for vessel, number in progress([(v, n) for v, stamps in enumerate(stamps_s) for n in range(len(stamps))]):
        arrival_ns, scan, source = scanners[vessel].scan(number)
        stream.append((world.rigs[vessel].name, arrival_ns, scan))
        sources[world.rigs[vessel].name, scan.stamp_ns] = source
        returns[vessel][number] = np.bincount(source[source >= 0], minlength=len(world.bodies))
    stream.sort(key=lambda item: item[1])
    return Outing(world.scenario, stream, truth_lines(world, stamps_s, returns), sources, world.bodies, world.rigs)
