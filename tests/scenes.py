"""Scenes of blocks on still water, with known answers. They share no code with the product's simulator."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pymap3d import enu2geodetic, geodetic2enu
from scipy.spatial.transform import Rotation

from marine_perception.fleet import Fleet
from marine_perception.offline import replay
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.settings import Settings

EPOCH_NS = 1_790_000_000 * 10**9
ORIGIN = 47.3, -122.6, 0.0
COLUMNS, RINGS = 1800, 16
_AZIMUTH, _UP = np.linspace(np.pi, -np.pi, COLUMNS, endpoint=False)[:, None], np.radians(np.arange(-15, 16, 2))
_BEAMS = np.stack(np.broadcast_arrays(np.cos(_UP) * np.cos(_AZIMUTH), np.cos(_UP) * np.sin(_AZIMUTH), np.sin(_UP)), -1)


@dataclass(frozen=True)
class Block:
    """Its place at time 0, in metres east and north. It exists from `during_s[0]` to `during_s[1]`."""

    x: float
    y: float
    length: float = 0.8
    width: float = 0.8
    top: float = 1.4
    bottom: float = 0.0
    yaw_deg: float = 0.0
    velocity: tuple = (0.0, 0.0)
    during_s: tuple = (-math.inf, math.inf)

    def at(self, time_s):
        return np.array([self.x, self.y]) + np.multiply.outer(time_s, self.velocity)

    def gap_m(self, xy, time_s):
        """From (..., 2) places to its footprint."""
        local = np.abs((xy - self.at(time_s)) @ turn(yaw=self.yaw_deg)[:2, :2])
        return np.linalg.norm(np.maximum(local - (self.length / 2, self.width / 2), 0), axis=-1)


@dataclass(frozen=True)
class Boat:
    """A vessel with a VLP-16, a 50 Hz IMU at `base_link` and RTK. Its `base_link` is on the waterline."""

    name: str = "alpha"
    x: float = 0.0
    y: float = 0.0
    yaw_deg: float = 0.0
    velocity: tuple = (0.0, 0.0)
    spin_deg_s: float = 0.0
    sway_deg: float = 2.0
    lidar_xyz: tuple = (0.0, 0.0, 1.2)
    lidar_rpy_deg: tuple = (0.0, 0.0, 0.0)
    imu_rpy_deg: tuple = (0.0, 0.0, 0.0)
    antenna_xyz: tuple = (0.0, 0.0, 1.0)
    imu_error_deg: tuple = (0.0, 0.0, 0.0)
    """What its IMU adds to roll, pitch and yaw."""
    stamps_at_start: bool = False

    @property
    def hull(self):
        return Block(self.x, self.y, 2.2, 1.1, 1.0, 0.0, self.yaw_deg, self.velocity)

    def rpy_deg(self, time_s):
        roll, pitch = self.sway_deg * np.sin(2.6 * time_s + self.x), 0.6 * self.sway_deg * np.sin(3.3 * time_s + 1)
        return np.stack([roll, pitch, self.yaw_deg + self.spin_deg_s * time_s], axis=-1)

    def attitude(self, time_s, error_deg=0.0):
        return Rotation.from_euler("xyz", self.rpy_deg(time_s) + error_deg, degrees=True)

    def follow(self, xyz, time_s):
        """Where a point on board is at each of the times."""
        return np.column_stack([self.hull.at(time_s), np.zeros(len(time_s))]) + self.attitude(time_s).apply(xyz)

    def on_ground(self, level_xy, time_s):
        """East and north of (..., 2) places in its true level frame."""
        return self.hull.at(time_s) + np.asarray(level_xy) @ turn(yaw=self.rpy_deg(time_s)[2])[:2, :2].T


MARKS = tuple(Block(x, y) for x, y in [(12, 7), (19, -9), (-8, 13), (-14, -6), (3, -15), (24, 15), (-3, 29), (14, 31)])
"""Buoys in no regular pattern, clear of the origin and of (2, 20)."""


@dataclass(frozen=True)
class Scene:
    boats: tuple = (Boat(),)
    blocks: tuple = ()
    duration_s: float = 3.0

    @cached_property
    def stream(self):
        """Vessel, arrival and reading, in order of arrival."""
        rng, stream = np.random.default_rng(1), []
        for number, boat in enumerate(self.boats):
            others = [*self.blocks, *(other.hull for other in self.boats if other is not boat)]
            starts_s = np.arange(0.21 + 0.03 * number, self.duration_s - 0.15, 0.1)
            scans = [_scan(rng, boat, others, start_s) for start_s in starts_s]
            stream += [(boat.name, EPOCH_NS - 1, transform) for transform in _transforms(boat)]
            stream += [(boat.name, each.stamp_ns, each) for each in _navigation(rng, boat, self.duration_s)]
            stream += [(boat.name, scan.received_ns, scan) for scan in scans]
        return sorted(stream, key=lambda item: item[1])

    @cached_property
    def frames(self):
        """With default settings and a perfect link."""
        return run(self.stream)

    def reports(self, result, block, within_m=1.0):
        """The obstacles of a result that lie at a block."""
        boat, time_s = next(boat for boat in self.boats if boat.name == result.vessel), seconds(result.time_ns)
        return [o for o in result.obstacles if block.gap_m(boat.on_ground((o.x, o.y), time_s), time_s) < within_m]


def run(stream, settings=None, **link):
    names = dict.fromkeys(vessel for vessel, _, _ in stream)
    return list(replay(Fleet(dict.fromkeys(names, settings or Settings()), **link), stream))


def results(frames, after_s=0.0, until_s=math.inf, vessel="alpha"):
    """Those of one vessel in a span of time, which must hold some."""
    return [frame.result for frame in between(frames, after_s, until_s, vessel)]


def between(frames, after_s=0.0, until_s=math.inf, vessel="alpha"):
    chosen = [f for f in frames if f.vessel == vessel and after_s <= seconds(f.result.time_ns) < until_s]
    assert chosen
    return chosen


def edited(stream, kind, change, after_s=-math.inf, until_s=math.inf, vessel=None):
    """The stream with `change` applied to readings of one kind; those that it turns into None are left out."""
    edits = (
        (name, arrival_ns, change(reading))
        if isinstance(reading, kind) and after_s <= seconds(arrival_ns) < until_s and vessel in (None, name)
        else (name, arrival_ns, reading)
        for name, arrival_ns, reading in stream
    )
    return [item for item in edits if item[2] is not None]


def without(stream, kind, *span_s, vessel=None):
    return edited(stream, kind, lambda reading: None, *span_s, vessel=vessel)


def having(**fields):
    return lambda reading: replace(reading, **fields)


def scans(stream):
    return [reading for _, _, reading in stream if isinstance(reading, Scan)]


def seconds(time_ns):
    return (time_ns - EPOCH_NS) / 1e9


def turn(roll=0.0, pitch=0.0, yaw=0.0):
    return Rotation.from_euler("xyz", (roll, pitch, yaw), degrees=True).as_matrix()


def east_north(pose):
    return np.array(geodetic2enu(pose.latitude, pose.longitude, 0.0, *ORIGIN)[:2])


def attitude_error_deg(boat, result):
    """Of roll, pitch and yaw."""
    reported = np.degrees([result.pose.roll, result.pose.pitch, result.pose.yaw])
    return (reported - boat.rpy_deg(seconds(result.time_ns)) + 180) % 360 - 180


def assert_locked(scene, frames, after_s, vessel="alpha", within_m=0.5):
    """The vessel has every partner's view matched, names no wrong one, and reports everything once."""
    own = next(boat for boat in scene.boats if boat.name == vessel)
    others = {boat.name: boat for boat in scene.boats if boat is not own}
    for frame in between(frames, after_s, vessel=vessel):
        result, placements = frame.result, frame.messages["alignment"].partners
        time_s = seconds(result.time_ns)
        assert {each.vessel for each in placements if each.locked} == set(others), time_s
        for each in placements:
            other = others[each.vessel]
            assert math.dist(own.on_ground((each.x, each.y), time_s), other.hull.at(time_s)) < within_m, time_s
            true_deg = other.rpy_deg(time_s)[2] - own.rpy_deg(time_s)[2]
            assert abs(math.remainder(math.degrees(each.yaw) - true_deg, 360)) < 1.0, time_s
            assert [report.kind for report in scene.reports(result, other.hull)] == ["usv"], time_s
        for each in result.partners:
            assert others[each.vessel].hull.gap_m(own.on_ground((each.x, each.y), time_s), time_s) < 0.5, time_s
        counts = [len(scene.reports(result, block)) for block in scene.blocks]
        assert counts == [1] * len(scene.blocks), time_s
        assert len(result.obstacles) == len(scene.blocks) + len(others), time_s


def transform(parent, child, xyz=(0, 0, 0), rpy_deg=(0, 0, 0)):
    return StaticTransform(parent, child, np.array(xyz, float), Rotation.from_matrix(turn(*rpy_deg)).as_quat())


def _nanoseconds(time_s):
    return EPOCH_NS + 1000 * round(time_s * 1e6)


def _transforms(boat):
    yield transform("base_link", "lidar", boat.lidar_xyz, boat.lidar_rpy_deg)
    yield transform("base_link", "imu", rpy_deg=boat.imu_rpy_deg)
    yield transform("base_link", "gnss", boat.antenna_xyz)


def _navigation(rng, boat, duration_s):
    times_s, mount = np.arange(0, duration_s, 0.02), Rotation.from_matrix(turn(*boat.imu_rpy_deg))
    before, now, after = (boat.attitude(times_s + step_s) * mount for step_s in (-1e-3, 0, 1e-3))
    rates = (before.inv() * after).as_rotvec() / 2e-3 + rng.normal(0, 1e-3, (len(times_s), 3))
    forces = now.inv().apply([0, 0, 9.81]) + rng.normal(0, 0.02, rates.shape)
    quats = (boat.attitude(times_s, boat.imu_error_deg) * mount).as_quat()
    for time_s, quat, rate, force in zip(times_s, quats, rates, forces, strict=True):
        yield ImuSample(_nanoseconds(time_s), quat, rate, force, frame_id="imu")
    times_s = times_s[::5] + 0.005
    east, north, _ = (boat.follow(boat.antenna_xyz, times_s) + rng.normal(0, 0.01, (len(times_s), 3))).T
    for time_s, latitude, longitude in zip(times_s, *enu2geodetic(east, north, 0.0, *ORIGIN)[:2], strict=True):
        yield Fix(_nanoseconds(time_s), float(latitude), float(longitude), 0.02, 2, "gnss")


def _scan(rng, boat, blocks, start_s):
    times_s = start_s + np.arange(COLUMNS) * 0.1 / COLUMNS
    knots_s, share = start_s + np.array([0, 0.05, 0.1]), np.arange(COLUMNS) / COLUMNS
    parabola = np.vander(share, 3) @ np.linalg.inv(np.vander([0, 0.5, 1]))
    origins = parabola @ boat.follow(boat.lidar_xyz, knots_s)
    turns = parabola @ (boat.attitude(knots_s).as_matrix() @ turn(*boat.lidar_rpy_deg)).reshape(3, 9)
    rays = _BEAMS @ turns.reshape(-1, 3, 3).transpose(0, 2, 1)
    range_m = np.full((COLUMNS, RINGS), np.inf)
    for block in blocks:
        if block.during_s[0] <= start_s < block.during_s[1]:
            _cast(range_m, origins, rays, times_s, block)
    column, ring = np.nonzero(range_m < 100)
    xyz = _BEAMS[column, ring] * (range_m[column, ring] + rng.normal(0, 0.015, len(ring)))[:, None]
    stamp_s = start_s + (0.0 if boat.stamps_at_start else 0.1)
    values = (xyz, (50 * rng.lognormal(0, 0.15, len(ring))).round(), times_s[column] - stamp_s)
    return Scan(
        _nanoseconds(stamp_s), *(v.astype(np.float32) for v in values), ring, received_ns=_nanoseconds(start_s + 0.105)
    )


def _cast(range_m, origins, rays, times_s, block):
    """The slab method, on the columns that point anywhere near the block."""
    offset = origins - np.column_stack([block.at(times_s), np.full(COLUMNS, (block.top + block.bottom) / 2)])
    half, axes = np.array([block.length, block.width, block.top - block.bottom]) / 2, turn(yaw=block.yaw_deg)
    ahead_m, distance_m = -(offset * rays[:, 8])[:, :2].sum(axis=1), np.hypot(*offset[:, :2].T)
    reach_m = math.hypot(*half) + 0.12 * distance_m
    near = np.flatnonzero((distance_m < reach_m) | ((ahead_m > 0) & (distance_m**2 - ahead_m**2 < reach_m**2)))
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = ((side - offset[near] @ axes)[:, None] / (rays[near] @ axes) for side in (-half, half))
    enter, leave = np.minimum(low, high).max(axis=2), np.maximum(low, high).min(axis=2)
    range_m[near] = np.minimum(range_m[near], np.where((enter > 0) & (enter < leave), enter, np.inf))


ALPHA = Boat(yaw_deg=20, velocity=(0.94, 0.34))
BRAVO = Boat("bravo", 2, 20, -10, (0.8, -0.14), lidar_xyz=(0.3, 0.0, 1.3), antenna_xyz=(-0.6, 0.2, 1.1))
ALONE = Scene((ALPHA,), MARKS[:4], 5.0)
PAIR = Scene((replace(ALPHA, imu_error_deg=(0, 0, 4)), replace(BRAVO, imu_error_deg=(0, 0, -3))), MARKS, 6.0)
"""Two vessels with biased compasses."""
