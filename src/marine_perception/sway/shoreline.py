"""Ties a partner's view to the straight walls that both vessels see."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import perpendicular, planar_rotation
from marine_perception.sway.estimator import SwayEstimator, Viewpoint

_MIN_WALL_M = 15.0
_MAX_THICKNESS_M = 1.0
_MATCH_M = 0.8
_SIGMA_M = 0.4


def find_walls(boxes: Array) -> Array:
    return boxes[(boxes[:, 3] > _MIN_WALL_M) & (boxes[:, 4] < _MAX_THICKNESS_M)]


def tie_to_walls(estimator: SwayEstimator, own: Viewpoint, walls: Array, other: Viewpoint, other_xy: Array) -> None:
    """A wall says nothing along itself, so the partner's outermost points on it are held only across it."""
    if not len(walls) or not len(other_xy):
        return
    origins = estimator.locate(other, np.zeros((1, 2))).xy[0], estimator.locate(own, np.zeros((1, 2))).xy[0]
    own_turn = planar_rotation(estimator.yaw(own))
    other_origin = (origins[0] - origins[1]) @ own_turn
    level_xy = other_xy @ planar_rotation(estimator.yaw(other) - estimator.yaw(own)).T + other_origin
    for x, y, _, length_m, _, _, yaw in walls.tolist():
        axis = np.array([np.cos(yaw), np.sin(yaw)])
        normal, offsets = perpendicular(axis), level_xy - (x, y)
        along_m = offsets @ axis
        on_wall = np.flatnonzero((np.abs(offsets @ normal) < _MATCH_M) & (np.abs(along_m) < length_m / 2))
        same_face = (normal @ (x, y)) * (normal @ ((x, y) - other_origin)) > 0
        if len(on_wall) >= 5 and same_face:
            ends = on_wall[[along_m[on_wall].argmin(), along_m[on_wall].argmax()]]
            feet = estimator.locate(own, (x, y) + along_m[ends, None] * axis)
            normals = np.tile(own_turn @ normal, (2, 1))
            estimator.tie(estimator.locate(other, other_xy[ends]), feet, np.full(2, _SIGMA_M), normals)
