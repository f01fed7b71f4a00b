"""The hull mask: what stands above the water and keeps its place on board while the vessel is under way."""

import numpy as np
from scipy.spatial import ConvexHull

from marine_perception.arrays import Array
from marine_perception.calibration.passage import Passage, voxel_centres
from marine_perception.calibration.trajectory import Trajectory
from marine_perception.ingest.hull import BARE_RADIUS_M
from marine_perception.ingest.mountings import Mount

_UNDER_WAY = 0.5
_FEWEST_SCANS = 80
_SHARE = 0.7
_CLEAR_OF_WATER_M = 0.2
"""On calm water a ring's returns keep their place too."""
_MARGIN_M = 0.15
_SIDES = np.radians(np.arange(0, 360, 30))
_NORMALS = np.column_stack([np.cos(_SIDES), np.sin(_SIDES)])


def own_returns(passage: Passage, trajectory: Trajectory, mount: Mount, height_m: float) -> Array | None:
    """In the sensor's frame. None if the vessel barely moved, since a quay then looks the same."""
    time_s = np.array([scan.time_ns - trajectory.start_ns for scan in passage.scans]) / 1e9
    moving = np.flatnonzero(trajectory.speed(time_s) > _UNDER_WAY)
    if len(moving) < _FEWEST_SCANS:
        return None
    hits = np.bincount(np.concatenate([passage.scans[index].near_voxels for index in moving]))
    xyz = voxel_centres(np.flatnonzero(hits > _SHARE * len(moving)))
    up = trajectory.at(time_s[moving])[1][:, 2].mean(axis=0)
    return xyz[xyz @ mount.rotation.T @ up > _CLEAR_OF_WATER_M - height_m]


def enclose(own_xy: Array, lidar_m: Array, given: Array | None) -> Array:
    """A convex outline round the returns and the mask in use, since a LiDAR sees only part of its own vessel."""
    if given is None:
        masked = np.maximum(_NORMALS @ lidar_m[:2], 0.0) + BARE_RADIUS_M
    else:
        masked = (given @ _NORMALS.T).max(axis=0)
    reach = np.maximum((own_xy @ _NORMALS.T).max(axis=0) + _MARGIN_M, masked)
    sides = np.stack([_NORMALS, np.roll(_NORMALS, -1, axis=0)], axis=1)
    corners = np.linalg.solve(sides, np.column_stack([reach, np.roll(reach, -1)])[..., None])[..., 0].round(2)
    return corners[ConvexHull(corners).vertices]
