"""The true state of everything in an outing, at any time, and its place on earth."""

from collections.abc import Sequence

import numpy as np
from pymap3d import enu2geodetic
from scipy.spatial.transform import Rotation

from marine_perception.arrays import Array
from marine_perception.simulation.motion import Body, ride, timeline
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.rig import Rig
from marine_perception.simulation.scenario import Scenario
from marine_perception.simulation.sea import Sea
from marine_perception.simulation.water import Water


class World:
    """Coordinates are metres east, north and up from mean sea level; time is seconds from `epoch_ns`."""

    def __init__(self, scenario: Scenario, rigs: Sequence[Rig], bodies: Sequence[Body]) -> None:
        """`bodies` start with those of the `rigs`."""
        self.scenario, self.rigs, self.bodies = scenario, rigs, bodies
        self.times = timeline(scenario.duration_s)
        self.sea = Sea(scenario.rng("sea"), scenario.sea_state)
        self.water = Water(scenario, bodies, self.times)
        self.targets = [Target(body.shape) for body in bodies]
        rng = scenario.rng("world")
        self._origin = rng.uniform(-60, 68), rng.uniform(-180, 180)
        self.epoch_ns = int(rng.integers(1_700_000_000, 1_800_000_000)) * 10**9
        surge = rng.uniform(0, 0.4)
        self.poses = [ride(rng, body, self.sea, self.times, surge) for body in bodies]

    def follow(self, body: int, xyz: Array, time_s: Array) -> tuple[Array, Rotation]:
        """Where a point fixed in a body is at each time, and `world_from_body`."""
        pose = self.poses[body](time_s)
        world_from_body = Rotation.from_euler("xyz", pose[:, 3:])
        return pose[:, :3] + world_from_body.apply(xyz), world_from_body

    def geodetic(self, xy: Array) -> list[list[float]]:
        """Latitude and longitude of (N, 2) places."""
        return np.column_stack(enu2geodetic(xy[:, 0], xy[:, 1], 0.0, *self._origin, 0.0)[:2]).tolist()

    def time_ns(self, time_s: float) -> int:
        """On the fleet's common clock, to the microsecond."""
        return self.epoch_ns + 1000 * round(time_s * 1e6)
