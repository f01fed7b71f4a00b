"""Rays against one mesh, through Embree."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from marine_perception.arrays import Array
from marine_perception.errors import SetupError
from marine_perception.geometry import rotation
from marine_perception.simulation.lidar import Lidar
from marine_perception.simulation.shapes import Shape

try:
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene
except ImportError as error:
    raise SetupError("simulating needs the `sim` extra: pip install 'marine-perception[sim]'") from error


class Target:
    """A shape made ready for rays. Build it once, and scan it in any number of poses."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.radius_m = float(np.linalg.norm(shape.vertices[:, :2], axis=1).max())
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, shape.vertices, shape.faces)
        corners = shape.vertices[shape.faces].astype(float)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)

    def cast(self, origins: Array, directions: Array) -> tuple[Array, Array, Array]:
        """For (N, 3) rays in the shape's frame: the indices of those that hit, their ranges and their brightness."""
        found = self._scene.run(*(np.ascontiguousarray(a, np.float32) for a in (origins, directions)), output=1)
        hit = np.flatnonzero(found["primID"] >= 0)
        face = found["primID"][hit]
        incidence = np.abs(np.einsum("ij,ij->i", self._normals[face], directions[hit]))
        return hit, found["tfar"][hit], self.shape.reflectivity[face] * (0.3 + 0.7 * incidence)

    def scan(
        self,
        lidar: Lidar,
        rng: Generator,
        position: ArrayLike,
        rpy: tuple[float, float, float],
        sensor_tilt: tuple[float, float] = (0.0, 0.0),
    ) -> tuple[Array, Array]:
        """Points (N, 3) and intensities of the shape on flat water, in a level frame with the LiDAR at its origin.

        `position` is that of the shape's origin, so its z is minus the LiDAR's height. `rpy` is the shape's roll,
        pitch and yaw, and `sensor_tilt` the LiDAR's roll and pitch, in radians.
        """
        centre, level_from_shape = np.asarray(position, float), rotation(*rpy)
        level_from_lidar = rotation(*sensor_tilt) @ rotation(0, 0, rng.uniform(0, 2 * np.pi / lidar.columns))
        columns = columns_towards(lidar, centre @ level_from_lidar, self.radius_m + 0.3 * self.shape.height)
        rays = lidar.directions[columns].reshape(-1, 3) @ level_from_lidar.T
        hit, range_m, brightness = self.cast(
            np.broadcast_to(-centre @ level_from_shape, rays.shape), rays @ level_from_shape
        )
        detected, noisy, intensity = lidar.measure(rng, range_m, brightness)
        keep = detected & (rays[hit, 2] * range_m > centre[2])
        return (rays[hit] * noisy[:, None])[keep].astype(np.float32), intensity[keep].astype(np.float32)


def columns_towards(lidar: Lidar, centre: Array, radius_m: float) -> Array:
    """The columns that can hit an upright cylinder round `centre`, which is in the LiDAR's frame."""
    distance, step = np.hypot(centre[0], centre[1]), 2 * np.pi / lidar.columns
    if distance <= 1.02 * radius_m:
        return np.arange(lidar.columns)
    middle = round((np.pi - np.arctan2(centre[1], centre[0])) / step)
    half = int(np.arcsin(radius_m / distance) / step) + 2
    return np.arange(middle - half, middle + half + 1) % lidar.columns
