"""Some seconds in a seaway, as the sensors of one or more ships under way record them."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.errors import SettingsError
from marine_perception.simulation.motion import Body, Route, timeline, unit
from marine_perception.simulation.outing import Outing, Progress, record
from marine_perception.simulation.rig import Rig
from marine_perception.simulation.scenario import CLEAR, FIRST_SCORING_SEED, Scenario
from marine_perception.simulation.ships.designs import build_ship
from marine_perception.simulation.ships.lidars import SHIP_LIDARS
from marine_perception.simulation.ships.model import SHORE, Model
from marine_perception.simulation.ships.ports import Port, seaway
from marine_perception.simulation.ships.scene import Placed
from marine_perception.simulation.world import World
from marine_perception.weather import Weather

VESSELS = ("ship_a", "ship_b", "ship_c", "ship_d", "ship_e")
_SURVEY_GRADE = 0.1
_POST_M = 2.0
_CUT_M = np.array([-np.inf, -np.inf, -0.1], np.float32)


def passage(
    seed: int, ships: int = 1, duration_s: float = 10.0, weather: Weather = CLEAR, progress: Progress = iter
) -> Outing:
    """Readings and truth, in which a ship's `class` is its kind and its `height` that of its solid structure."""
    if not 1 <= ships <= len(VESSELS):
        raise SettingsError(f"a passage has 1 to {len(VESSELS)} ships with a LiDAR, not {ships}")
    scenario = Scenario(seed, duration_s, vessels=VESSELS[:ships], imu_hz=100.0, weather=weather)
    rng, times = scenario.rng("passage"), timeline(duration_s)
    port = seaway(rng, seed >= FIRST_SCORING_SEED)
    others = list(port.placed)
    own = [_join(port, duration_s) for _ in range(ships)]
    sailing = own + [(it, _speed(port, it, index, duration_s)) for index, it in enumerate(others)]
    names = [*scenario.vessels, *(f"{it.model.design} {index}".replace(" ", "_") for index, it in enumerate(others))]
    bodies = [_body(name, it, speed, times) for name, (it, speed) in zip(names, sailing, strict=True)]
    rigs = [_rig(rng, body, it.model) for body, (it, _) in zip(bodies, own, strict=False)]
    outing = record(World(scenario, rigs, bodies), progress)
    heights = {name: round(it.model.height_m, 3) for name, (it, _) in zip(names, sailing, strict=True)}
    for thing in (thing for line in outing.truth for thing in line["objects"]):
        thing["height"] = heights[thing["id"]]
    return outing


def hull_outline_m(rig: Rig) -> list[float]:
    """The ship's `mounting.hull_outline_m`."""
    (stern, starboard, _), (bow, port, _) = (rig.shape.bounds - rig.base_xyz + [[-0.5], [0.5]]).round(1).tolist()
    return [bow, port, stern, port, stern, starboard, bow, starboard]


def _join(port: Port, duration_s: float) -> tuple[Placed, float]:
    """A ship of the fleet and its speed, at the first place from the middle outward that has room for its run."""
    rng = port.rng
    while not 6 <= (model := build_ship(rng.choice(["cargo_ship", "engineering_ship"]), rng)).height_m <= 30:
        pass
    speed, reach_m = rng.uniform(2, 6), 50.0
    while True:
        x, y, yaw = rng.uniform(-1, 1, 3) * (reach_m, reach_m, math.pi)
        if port.reserve(x, y, model.shape.length / 2 + speed * duration_s + 20, model.shape.width / 2 + 30, yaw):
            return Placed(model, x, y, yaw), speed
        reach_m += 10


def _speed(port: Port, it: Placed, index: int, duration_s: float) -> float:
    """Most ships that are not moored, and have clear water ahead, are under way."""
    if it.model.kind == SHORE or index not in port.scattered or port.rng.random() < 0.25:
        return 0.0
    speed = port.rng.uniform(5, 14) if it.model.kind == "speedboat" else port.rng.uniform(2, 7)
    run_m, shape = speed * duration_s, it.model.shape
    x, y = (it.x, it.y) + (shape.length / 2 + 0.1 + run_m / 2) * unit(it.yaw)
    return speed * port.reserve(x, y, run_m / 2, shape.width / 2 + 2, it.yaw)


def _body(name: str, it: Placed, speed: float, times: Array) -> Body:
    """The sea hides what is under it only near the LiDAR, so the mesh is cut off at the waterline."""
    shape = replace(it.model.shape, vertices=np.maximum(it.model.shape.vertices, _CUT_M))
    xy = np.outer(speed * times, unit(it.yaw)) + np.array([it.x, it.y])
    return Body(name, shape, Route(xy, np.full(len(times), it.yaw)))


def _rig(rng: Generator, body: Body, model: Model) -> Rig:
    """The LiDAR stands on a post at the front of the highest roof, and `base_link` is amidships on the waterline."""
    vertices = body.shape.vertices
    front_m = float(vertices[np.abs(vertices[:, 2] - model.height_m) < 0.01, 0].max())
    lidar_xyz = np.array([front_m + 0.5, 0.0, model.height_m + _POST_M])
    return Rig(
        name=body.name,
        shape=body.shape,
        lidar=list(SHIP_LIDARS.values())[rng.integers(len(SHIP_LIDARS))],
        base_xyz=np.zeros(3),
        lidar_xyz=lidar_xyz,
        antenna_xyz=lidar_xyz + np.array([-3.0, 1.5, 0.0]),
        imu_xyz=np.zeros(3),
        base_from_lidar=np.eye(3),
        base_from_imu=np.eye(3),
        start_s=rng.uniform(0, 0.1),
        stamps_at_start=False,
        intensity_gain=1.0,
        clock_offset_ns=0,
        imu_error=_SURVEY_GRADE,
    )
