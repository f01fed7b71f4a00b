"""An outing through a field of buoys and look-alikes, with the paper's randomisation of the LiDAR."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.readings import Scan
from marine_perception.simulation.buoys.designs import draw_shape
from marine_perception.simulation.layout import clearance, lay_out
from marine_perception.simulation.lidar import LIDARS, Lidar
from marine_perception.simulation.motion import Body, at_rest, cruise, steered, timeline, unit
from marine_perception.simulation.outing import Outing, record
from marine_perception.simulation.rig import Rig, fit_out
from marine_perception.simulation.scenario import Scenario, varied_scenario
from marine_perception.simulation.world import World

DURATION_S = 9.0
_UNDER_WAY = {"dinghy": 0.4, "kayak": 0.5, "swimmer": 0.5}
"""The chance that a thing of the field moves."""


def buoy_world(seed: int, domain: str, things: int, duration_s: float = DURATION_S) -> World:
    """`domain` is a key of `DESIGNS`. Only `training` also has the ordinary outings' traffic, with its buoys."""
    scenario = varied_scenario(seed, duration_s=duration_s, objects=6 * (domain == "training"))
    scenario = replace(scenario, distance_m=min(scenario.distance_m, 45.0))
    if domain == "shifted":
        scenario = replace(scenario, water="carpet", intensity=False)
    times, rng = timeline(duration_s), scenario.rng("buoy field")
    rigs = [_refit(fit_out(scenario, index), rng, domain) for index in range(len(scenario.vessels))]
    bodies = lay_out(scenario, rigs, times)
    for number in range(things):
        bodies += _place(rng, f"thing{number}", domain, bodies[: len(rigs)], bodies, times)
    return World(scenario, rigs, bodies)


def buoy_outing(world: World) -> Outing:
    """What the fleet records there, less blocked sectors and dropped returns."""
    outing = record(world)
    masks = {name: _Mask(world.scenario, name) for name in world.scenario.vessels}
    stream, sources = [], {}
    for vessel, arrival_ns, reading in outing.stream:
        if isinstance(reading, Scan):
            kept = masks[vessel].kept(reading.xyz)
            sources[vessel, reading.stamp_ns] = outing.sources[vessel, reading.stamp_ns][kept]
            columns = {name: getattr(reading, name) for name in ("xyz", "intensity", "time_s", "ring")}
            reading = replace(reading, **{name: values[kept] for name, values in columns.items() if values is not None})
        stream.append((vessel, arrival_ns, reading))
    return replace(outing, stream=stream, sources=sources)


def random_lidar(rng: Generator) -> Lidar:
    """A vertical field of view of 20 to 35 degrees, and any resolution. A third are the VLP-16 as it is."""
    lidar = replace(LIDARS["VLP-16"], noise_m=rng.uniform(0.008, 0.03), range_m=rng.uniform(120, 260))
    if rng.random() < 1 / 3:
        return lidar
    rings, columns = rng.choice([16, 32, 64], p=[0.7, 0.24, 0.06]), rng.choice([900, 1024, 1800, 2048])
    elevations = rng.uniform(20, 35) * np.linspace(-0.5, 0.5, rings) + rng.uniform(-3, 1)
    return replace(lidar, elevations_deg=tuple(elevations.tolist()), columns=int(min(columns, 65536 // rings)))


def _refit(rig: Rig, rng: Generator, domain: str) -> Rig:
    if domain == "shifted":
        lidar = replace(LIDARS["VLP-16"], noise_m=0.06, columns=1200, range_m=110.0)
        return replace(rig, lidar=lidar, lidar_xyz=rig.lidar_xyz + np.array([0, 0, 1.0]))
    mast_m = rng.uniform(0, 1.0) * (rng.random() < 0.15)
    return replace(rig, lidar=random_lidar(rng), lidar_xyz=rig.lidar_xyz + np.array([0, 0, mast_m]))


class _Mask:
    """Up to three blocked sectors of up to 60 degrees each, and dropout of up to 30%."""

    def __init__(self, scenario: Scenario, vessel: str) -> None:
        self._rng = rng = scenario.rng(f"mask {vessel}")
        sectors = rng.integers(4)
        self._middles, self._halves = unit(rng.uniform(-np.pi, np.pi, sectors)), np.radians(rng.uniform(2, 30, sectors))
        self._dropout = 0.3 * rng.random() ** 3

    def kept(self, xyz: Array) -> Array:
        blocked = xyz[:, :2] @ self._middles.T > np.hypot(xyz[:, 0], xyz[:, 1])[:, None] * np.cos(self._halves)
        return ~blocked.any(axis=1) & (self._rng.random(len(xyz)) >= self._dropout)


def _place(
    rng: Generator, name: str, domain: str, fleet: Sequence[Body], bodies: Sequence[Body], times: Array
) -> list[Body]:
    """One more thing, if there is room for it."""
    shape, course = draw_shape(rng, domain), rng.uniform(-np.pi, np.pi)
    route = at_rest(times, np.zeros(2), course)
    if rng.random() < _UNDER_WAY.get(shape.kind, 0.0):
        speed, turn = cruise(rng, times, rng.uniform(0.2, 0.8 if shape.kind == "swimmer" else 2.0))
        route = steered(speed, course + turn, 0.0)
    paths = np.array([body.route.xy[::25] for body in bodies])
    reach_m = np.array([body.shape.length + body.shape.width for body in bodies]) / 2 + shape.length + 3
    for _ in range(20):
        instant = int(rng.integers(np.searchsorted(times, 0.0), len(times)))
        offset = rng.triangular(3, 24, 55) * unit(rng.uniform(-np.pi, np.pi))
        vessel = fleet[int(rng.integers(len(fleet)))]
        body = Body(name, shape, route.through(vessel.route.xy[instant] + offset, instant))
        near = np.flatnonzero(np.linalg.norm(paths - body.route.xy[::25], axis=2).min(axis=1) < reach_m)
        if all(clearance(body, bodies[other]) > 1.5 for other in near.tolist()):
            return [body]
    return []
