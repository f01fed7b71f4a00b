"""The detectors that the dual-USV paper compares itself with (its section 4.3), and merging with no correction.

Each labels the level points of one scan. The paper describes each in a sentence, which is what is built here.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from marine_perception.arrays import Array
from marine_perception.evaluation.metrics import Line
from marine_perception.geometry import LocalPlane
from marine_perception.messages import Pose
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.dbscan import dbscan

_FINE_CELL_M = 0.4
_OWN_HULL_M = 4.0


def grid_clustering(xyz: Array, cell_m: float) -> Array:
    """GC: occupied cells that touch, at a side or a corner."""
    centres, cell = _occupied(xyz, cell_m)
    return dbscan(centres, 1.5 * cell_m, 1)[cell]


def adaptive_radius(xyz: Array, radius_m: float, growth: float) -> Array:
    """ECANR: occupied cells within a radius that grows by `growth` metres for each metre of range."""
    centres, cell = _occupied(xyz, _FINE_CELL_M)
    reach = radius_m + growth * np.linalg.norm(centres, axis=1)
    pairs = cKDTree(centres).query_pairs(reach.max(), output_type="ndarray")
    near = np.linalg.norm(centres[pairs[:, 0]] - centres[pairs[:, 1]], axis=1) <= reach[pairs].min(axis=1)
    return _components(len(centres), pairs[near])[cell]


def euclidean(xyz: Array, tolerance_m: float) -> Array:
    """KDEC: points within a fixed distance. Its k-d tree changes only the speed, so the labels come from a grid."""
    return dbscan(xyz, tolerance_m, 1)


def point_distance(xyz: Array, angle_deg: float, step_m: float) -> Array:
    """PDBS: points that differ little in bearing from the observer, and little in range."""
    bearing, range_m = np.arctan2(xyz[:, 1], xyz[:, 0]) % (2 * np.pi), np.hypot(xyz[:, 0], xyz[:, 1])
    polar, cell = _occupied(np.column_stack([np.degrees(bearing) / angle_deg, range_m / step_m]), 0.2)
    turn = np.array([360 / angle_deg, 2 * polar[:, 1].max() + 2])
    pairs = cKDTree(polar % turn, boxsize=turn).query_pairs(1.001, p=np.inf, output_type="ndarray")
    return _components(len(polar), pairs)[cell]


def density(xyz: Array, eps_m: float, core_points: int) -> Array:
    """The DBSCAN of the paper's method, for the merged view."""
    return dbscan(xyz, eps_m, core_points)


@dataclass(frozen=True)
class Baseline:
    label: Callable[..., Array]
    grid: dict[str, tuple[float, ...]]
    """The values to try of each argument of `label`."""
    tuned: dict[str, float]
    """The best of those, with the fewest points of a cluster, as `evaluate --tune` finds them."""
    merged: bool = False
    """Whether it takes the partner's points too."""


MIN_POINTS = (1, 2, 3, 5, 8)
BASELINES = {
    "ECANR": Baseline(
        adaptive_radius,
        {"radius_m": (1.0, 1.5, 2.0, 3.0), "growth": (0.0, 0.005, 0.02, 0.05)},
        {"radius_m": 2.0, "growth": 0.005, "min_points": 2},
    ),
    "KDEC": Baseline(euclidean, {"tolerance_m": (1.0, 1.5, 2.0, 3.0, 4.0, 5.0)}, {"tolerance_m": 2.0, "min_points": 2}),
    "GC": Baseline(grid_clustering, {"cell_m": (0.5, 1.0, 1.5, 2.0, 3.0, 4.0)}, {"cell_m": 1.5, "min_points": 2}),
    "PDBS": Baseline(
        point_distance,
        {"angle_deg": (1.0, 2.0, 4.0, 8.0), "step_m": (1.0, 1.5, 2.0, 3.0)},
        {"angle_deg": 4.0, "step_m": 2.0, "min_points": 2},
    ),
    "Uncorrected": Baseline(
        density,
        {"eps_m": (1.0, 2.0, 3.0, 4.0, 5.0), "core_points": (1, 3)},
        {"eps_m": 3.0, "core_points": 1, "min_points": 2},
        merged=True,
    ),
}


def clusters(baseline: Baseline, xyz: Array, parameters: dict[str, float]) -> list[Line]:
    """The centre of each cluster's box, and its number of points."""
    if not len(xyz):
        return []
    labels = baseline.label(xyz, **{name: parameters[name] for name in baseline.grid}).astype(np.int32)
    found = zip(fit_boxes(xyz, labels).tolist(), np.bincount(labels[labels >= 0]).tolist(), strict=True)
    return [{"x": box[0], "y": box[1], "points": points} for box, points in found]


def merge(own: Array, pose: Pose, theirs: Array, their_pose: Pose) -> Array:
    """Both vessels' points in the first one's level frame, by the poses as given, less those of its own hull."""
    plane = LocalPlane(pose.latitude, pose.longitude)
    xy = plane.view(pose, plane.place(their_pose, theirs[:, :2]))
    placed = np.column_stack([xy, theirs[:, 2]]).astype(np.float32)
    return np.concatenate([own, placed[np.linalg.norm(xy, axis=1) > _OWN_HULL_M]])


def _occupied(points: Array, cell_size: float) -> tuple[Array, Array]:
    """The centres of the plane's occupied cells, and each point's cell."""
    index = np.floor(points[:, :2] / cell_size).astype(np.int64)
    _, first, cell = np.unique((index[:, 0] << 32) + index[:, 1], return_index=True, return_inverse=True)
    return (index[first] + 0.5) * cell_size, cell


def _components(count: int, pairs: Array) -> Array:
    graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1]
