"""One turn of a LiDAR on a moving vessel: each column leaves from where the sensor is at its own instant."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.geometry import rotation
from marine_perception.readings import Scan
from marine_perception.simulation.lidar import SWEEP_S
from marine_perception.simulation.raycast import columns_towards
from marine_perception.simulation.scenario import CLEAR
from marine_perception.simulation.water import Source
from marine_perception.simulation.world import World
from marine_perception.weather import disturb

_WARM_UP_S = 0.2
_MIRROR_BRIGHTNESS = 0.3
_STEP_M = 2.0**-8
"""About a real sensor's resolution; as a power of two, it also lets bags compress."""


@dataclass(frozen=True, eq=False)
class _Rays:
    """In the world, column by column; and the nearest thing that each has met so far."""

    origins: Array
    directions: Array
    time_s: Array
    range_m: Array
    brightness: Array
    source: Array

    def meet(self, ray: Array, range_m: Array, brightness: Array, source: int) -> None:
        nearer = range_m < self.range_m[ray]
        ray = ray[nearer]
        self.range_m[ray], self.brightness[ray], self.source[ray] = range_m[nearer], brightness[nearer], source


class Scanner:
    """The LiDAR of one vessel."""

    def __init__(self, world: World, vessel: int) -> None:
        self._world, self._vessel, self._rig = world, vessel, world.rigs[vessel]
        self._rng, self._lidar = world.scenario.rng(f"lidar {vessel}"), self._rig.lidar
        self._air_rng = world.scenario.rng(f"weather {vessel}")
        self._starts_s = np.arange(self._rig.start_s + _WARM_UP_S, world.scenario.duration_s - _WARM_UP_S, SWEEP_S)
        self.stamps_s = self._starts_s + (0.0 if self._rig.stamps_at_start else SWEEP_S)
        self._rings = len(self._lidar.elevations_deg)
        self._offsets_s = np.repeat(np.arange(self._lidar.columns) * SWEEP_S / self._lidar.columns, self._rings)
        self._beams = self._lidar.directions.reshape(-1, 3)
        aboard = self._beams @ self._rig.base_from_lidar.T
        self._own_hull = world.targets[vessel].cast(np.broadcast_to(self._rig.lidar_xyz, aboard.shape), aboard)
        middles_s = self._starts_s + SWEEP_S / 2
        self._poses = np.stack([pose(middles_s) for pose in world.poses], axis=1)
        self._velocities = np.stack([pose(middles_s, 1)[:, :3] for pose in world.poses], axis=1)
        share = np.arange(self._lidar.columns) / self._lidar.columns
        self._parabola = np.vander(share, 3) @ np.linalg.inv(np.vander([0, 0.5, 1]))

    def scan(self, number: int) -> tuple[int, Scan, Array]:
        """When the scan arrives, the scan, and the source of each point: a body's index or a `Source`."""
        rays, lidar_xyz, world_from_lidar = self._emit(self._starts_s[number])
        water_m, grazing = self._world.sea.cast(rays.origins, rays.directions, rays.time_s)
        rays.range_m[:] = water_m
        rays.meet(*self._own_hull, Source.OWN_HULL)
        candidates = self._candidates(number, lidar_xyz, world_from_lidar)
        for body, candidate in candidates.items():
            overhead = self._world.bodies[body].shape.kind == "bridge"
            rays.meet(*self._cast(number, body, rays, candidate), Source.OVERHEAD if overhead else body)
        wet = np.flatnonzero((rays.source == Source.WATER) & np.isfinite(water_m))
        self._splash(rays, wet, grazing[wet], lidar_xyz)
        if self._world.water.mirroring:
            self._mirror(number, rays, wet[rays.brightness[wet] == 0], candidates)
        return self._report(number, rays)

    def _emit(self, start_s: float) -> tuple[_Rays, Array, Array]:
        """The rays, and the sensor's position and rotation halfway through."""
        xyz, turn = self._world.follow(self._vessel, self._rig.lidar_xyz, start_s + SWEEP_S * np.array([0, 0.5, 1]))
        world_from_lidar, count = turn.as_matrix() @ self._rig.base_from_lidar, len(self._beams)
        by_column = (self._parabola @ world_from_lidar.transpose(0, 2, 1).reshape(3, 9)).reshape(-1, 3, 3)
        rays = _Rays(
            origins=np.repeat(self._parabola @ xyz, self._rings, axis=0),
            directions=(self._lidar.directions @ by_column).reshape(-1, 3),
            time_s=start_s + self._offsets_s,
            range_m=np.empty(count),
            brightness=np.zeros(count),
            source=np.full(count, Source.WATER, np.int16),
        )
        return rays, xyz[1], world_from_lidar[1]

    def _candidates(self, number: int, lidar_xyz: Array, world_from_lidar: Array) -> dict[int, Array]:
        """By body, the rays that point its way."""
        found = {}
        for body, centre in enumerate((self._poses[number, :, :3] - lidar_xyz) @ world_from_lidar):
            if body != self._vessel:
                target = self._world.targets[body]
                radius_m = target.radius_m + 0.4 * target.shape.height + 0.3 + 0.03 * np.hypot(*centre[:2])
                columns = columns_towards(self._lidar, centre, radius_m)
                found[body] = (columns[:, None] * self._rings + np.arange(self._rings)).ravel()
        return found

    def _cast(self, number: int, body: int, rays: _Rays, candidates: Array) -> tuple[Array, Array, Array]:
        target, pose, velocity = self._world.targets[body], self._poses[number, body], self._velocities[number, body]
        at_zero = pose[:3] - velocity * (self._starts_s[number] + SWEEP_S / 2)
        placing = (at_zero, velocity, rotation(*pose[3:]), target.shape.bounds)
        ray, local = _into_box(rays.origins, rays.directions, rays.time_s, rays.range_m, candidates, *placing)
        if not len(ray):
            return ray, np.empty(0), np.empty(0)
        hit, range_m, brightness = target.cast(local[:, 0], local[:, 1])
        return ray[hit], range_m, brightness

    def _splash(self, rays: _Rays, wet: Array, grazing: Array, lidar_xyz: Array) -> None:
        water, range_m = self._world.water, rays.range_m[wet]
        xy = rays.origins[wet, :2] + rays.directions[wet, :2] * range_m[:, None]
        back, *echo = water.echoes(self._rng, rays.time_s[0], lidar_xyz[:2], xy, range_m, grazing)
        ray = wet[back]
        rays.range_m[ray], rays.brightness[ray], rays.source[ray] = echo
        foam = ray[rays.source[ray] == Source.FOAM]
        rays.meet(*water.spray(self._rng, len(self._beams), foam, rays.range_m[foam]), Source.SPRAY)
        for burst in water.bursts(self._rng, rays.time_s[0], rays.origins, rays.directions):
            rays.meet(*burst, Source.SPRAY)

    def _mirror(self, number: int, rays: _Rays, lost: Array, candidates: dict[int, Array]) -> None:
        """Some of the rays that the water did not return bounce on, as if from the sensor's image under it."""
        ray = lost[self._rng.random(len(lost)) < self._world.water.mirroring]
        bounced, bounce_m = np.zeros(len(self._beams), bool), rays.range_m.copy()
        bounced[ray] = True
        rays.origins[ray, 2] += 2 * rays.directions[ray, 2] * bounce_m[ray]
        rays.directions[ray, 2] *= -1
        rays.range_m[ray] = np.inf
        for body, candidate in candidates.items():
            hit, range_m, brightness = self._cast(number, body, rays, candidate[bounced[candidate]])
            beyond = range_m > bounce_m[hit]
            rays.meet(hit[beyond], range_m[beyond], _MIRROR_BRIGHTNESS * brightness[beyond], Source.MIRROR)

    def _report(self, number: int, rays: _Rays) -> tuple[int, Scan, Array]:
        ray = np.flatnonzero(rays.brightness)
        detected, range_m, intensity = self._lidar.measure(self._rng, rays.range_m[ray], rays.brightness[ray])
        ray, xyz = ray[detected], self._beams[ray[detected]] * range_m[detected, None]
        ray, xyz, intensity = self._through_weather(rays, ray, xyz, intensity[detected])
        intensity = np.minimum(intensity * self._rig.intensity_gain, 255).round()
        arrival_ns = self._world.time_ns(self._starts_s[number] + SWEEP_S + self._rng.uniform(0.002, 0.008))
        scan = Scan(
            stamp_ns=self._world.time_ns(self.stamps_s[number]) + self._rig.clock_offset_ns,
            xyz=(np.rint(xyz / _STEP_M) * _STEP_M).astype(np.float32),
            intensity=intensity.astype(np.float32) if self._world.scenario.intensity else None,
            time_s=(self._offsets_s[ray] - (0.0 if self._rig.stamps_at_start else SWEEP_S)).astype(np.float32),
            ring=(ray % self._rings).astype(np.uint16),
            frame_id=self._rig.frame("lidar"),
            received_ns=arrival_ns + self._rig.clock_offset_ns,
        )
        return arrival_ns, scan, rays.source[ray]

    def _through_weather(self, rays: _Rays, ray: Array, xyz: Array, intensity: Array) -> tuple[Array, Array, Array]:
        """The rays that still return, with their points and intensities."""
        if (weather := self._world.scenario.weather) == CLEAR:
            return ray, xyz, intensity
        xyz, dimmed, kept, foggy = disturb(
            weather, xyz, intensity / 100, np.zeros(3), self._air_rng, self._lidar.range_m
        )
        rays.source[ray[foggy]] = Source.FOG
        return ray[kept], xyz[kept], 100 * dimmed[kept]


@njit(cache=True)
def _into_box(
    origins: Array,
    directions: Array,
    time_s: Array,
    range_m: Array,
    candidates: Array,
    position: Array,
    velocity: Array,
    world_from_shape: Array,
    bounds: Array,
) -> tuple[Array, Array]:
    """The candidates that enter a moving shape's bounds within `range_m`; and their origins and directions in it."""
    kept, local, count = np.empty(len(candidates), np.int64), np.empty((len(candidates), 2, 3), np.float32), 0
    for ray in candidates:
        enter, leave = 0.0, range_m[ray]
        for axis in range(3):
            origin, direction = 0.0, 1e-12
            for k in range(3):
                origin += (origins[ray, k] - position[k] - velocity[k] * time_s[ray]) * world_from_shape[k, axis]
                direction += directions[ray, k] * world_from_shape[k, axis]
            low, high = (bounds[0, axis] - origin) / direction, (bounds[1, axis] - origin) / direction
            enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            local[count, 0, axis], local[count, 1, axis] = origin, direction
        if enter <= leave:
            kept[count] = ray
            count += 1
    return kept[:count], local[:count]
