"""Simulated outings in which the first vessel's scans have about a given number of returns."""

from dataclasses import replace
from unittest import mock

import numpy as np

from marine_perception.messages import Templates
from marine_perception.readings import Scan
from marine_perception.simulation.lidar import LIDARS, Lidar
from marine_perception.simulation.outing import Outing, simulate
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.rig import Rig
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario

VESSEL = "usv_a"
DENSE = replace(LIDARS["VLP-32C"], name="128 beams", elevations_deg=tuple(np.linspace(-25, 15, 128)), columns=3600)
SCENES = {
    3_000: (LIDARS["VLP-16"], Scenario(FIRST_SCORING_SEED + 2, 12, objects=30)),
    25_000: (LIDARS["OS1-128"], Scenario(FIRST_SCORING_SEED, 6, place="harbour")),
    30_000: (LIDARS["OS1-128"], Scenario(FIRST_SCORING_SEED, 3, place="harbour")),
    200_000: (DENSE, Scenario(FIRST_SCORING_SEED, 4, place="harbour", water="carpet")),
}


def outing_of(returns: int) -> Outing:
    """Simulates twice: the second time with the LiDAR's columns scaled to give that median of returns."""
    lidar, scenario = SCENES[returns]
    first = np.median([len(scan.xyz) for scan in scans_of(_simulate(scenario, lidar))])
    return _simulate(scenario, replace(lidar, columns=round(lidar.columns * returns / first)))


def _simulate(scenario: Scenario, lidar: Lidar) -> Outing:
    with mock.patch.dict(LIDARS, timed=lidar):
        return simulate(replace(scenario, lidars=("timed", "VLP-16")))


def scans_of(outing: Outing) -> list[Scan]:
    return [reading for vessel, _, reading in outing.stream if vessel == VESSEL and isinstance(reading, Scan)]


def templates_of(rig: Rig) -> Templates:
    """Bow, port, stern and starboard, each from 12 m."""
    target, rng = Target(rig.shape), np.random.default_rng(0)
    yaws = np.radians([180, 90, 0, -90])
    views = [target.scan(LIDARS["VLP-16"], rng, position=(12, 0, -1.2), rpy=(0, 0, yaw))[0] for yaw in yaws]
    labels = np.repeat(np.arange(4, dtype=np.int32), [len(view) for view in views])
    return Templates(rig.name, np.concatenate(views), labels)
