"""A fleet vessel: its hull, where its sensors sit on it, and when they run."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from marine_perception.arrays import Array
from marine_perception.geometry import rotation
from marine_perception.readings import StaticTransform
from marine_perception.simulation.lidar import LIDARS, Lidar
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.scenario import Scenario
from marine_perception.simulation.shapes import Shape, make_shape
from marine_perception.simulation.shapes.mesh import assemble, lathe


@dataclass(frozen=True, eq=False)
class Rig:
    """Positions are in the shape's frame, whose axes `base_link` shares."""

    name: str
    shape: Shape
    lidar: Lidar
    base_xyz: Array
    lidar_xyz: Array
    antenna_xyz: Array
    imu_xyz: Array
    base_from_lidar: Array
    base_from_imu: Array
    start_s: float
    """When its IMU and GNSS start; the LiDAR follows."""
    stamps_at_start: bool
    """Whether a scan's stamp is that of its first column, not of its last."""
    intensity_gain: float
    clock_offset_ns: int
    imu_error: float = 1.0
    """The errors of its IMU, as a share of a low-cost one's."""

    def transforms(self) -> list[StaticTransform]:
        mountings = {
            "lidar": (self.lidar_xyz, self.base_from_lidar),
            "imu": (self.imu_xyz, self.base_from_imu),
            "gnss": (self.antenna_xyz, np.eye(3)),
        }
        return [
            StaticTransform(
                self.frame("base_link"), self.frame(sensor), xyz - self.base_xyz, Rotation.from_matrix(turn).as_quat()
            )
            for sensor, (xyz, turn) in mountings.items()
        ]

    def frame(self, name: str) -> str:
        return f"{self.name}/{name}"


def fit_out(scenario: Scenario, index: int) -> Rig:
    rng = scenario.rng(f"rig {index}")
    hull, lidar = make_shape("usv", rng), LIDARS[scenario.lidars[index % len(scenario.lidars)]]
    size = np.array([hull.length, hull.width, 1.0])
    lidar_xyz = _lookout(rng, hull)
    antenna_xyz = size * rng.uniform((-0.45, -0.25, 0), (-0.25, 0.25, 0))
    antenna_xyz[2] = lidar_xyz[2] + rng.uniform(-0.35, 0.35)
    base_xyz = size * rng.uniform((-0.15, 0, -0.1), (0.15, 0, 0.6)) * (rng.random() < 0.6)
    tilt = rng.uniform(-0.05, 0.05, 2) * (rng.random() < 0.3)
    imu_turn = rng.integers(4, size=2) * (np.pi, np.pi / 2) * (rng.random() < 0.3)
    return Rig(
        name=scenario.vessels[index],
        shape=_with_posts(hull, lidar_xyz, antenna_xyz),
        lidar=lidar,
        base_xyz=base_xyz,
        lidar_xyz=lidar_xyz,
        antenna_xyz=antenna_xyz,
        imu_xyz=base_xyz + rng.uniform(-0.2, 0.2, 3) * (rng.random() < 0.5),
        base_from_lidar=rotation(tilt[0], tilt[1], rng.uniform(-np.pi, np.pi) * (rng.random() < 0.4)),
        base_from_imu=rotation(imu_turn[0], 0, imu_turn[1]),
        start_s=rng.uniform(0, 0.1),
        stamps_at_start=rng.random() < 0.3 or lidar.name.startswith("OS"),
        intensity_gain=rng.uniform(0.6, 1.4),
        clock_offset_ns=37 * 10**9 * int(rng.choice([-1, 1])) * (scenario.fault == "clock_offset" and index == 1),
    )


def _lookout(rng: Generator, hull: Shape) -> Array:
    """A place for the LiDAR: the lowest from which fittings hide under a tenth of the horizon, and a little more."""
    xyz = np.array([hull.length * rng.uniform(-0.1, 0.3), hull.width * rng.normal(0, 0.04), rng.uniform(0.7, 1.3)])
    target, horizon = Target(hull), LIDARS["VLP-16"].directions[::10, 5:8].reshape(-1, 3)
    for more_m in (0.0, rng.exponential(0.15)):  # the little more may end inside an arch or a dome
        xyz[2] += more_m
        while len(target.cast(np.broadcast_to(xyz, horizon.shape), horizon)[0]) > 0.1 * len(horizon):
            xyz[2] += 0.1
    return xyz


def _with_posts(hull: Shape, lidar_xyz: Array, antenna_xyz: Array) -> Shape:
    posts = [lathe((x, y, 0), (0.1, z - 0.08), (0.025, 0.025), corners=8) for x, y, z in (lidar_xyz, antenna_xyz)]
    rigged = assemble(hull.kind, [(hull.vertices, hull.faces), *posts], 0.4)
    return replace(rigged, reflectivity=np.concatenate([hull.reflectivity, rigged.reflectivity[len(hull.faces) :]]))
