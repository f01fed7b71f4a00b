"""From tracks to the obstacles that a vessel reports."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Alignment, Obstacle
from marine_perception.segment.boxes import fit_boxes
from marine_perception.tracking.answer import closest_approach
from marine_perception.tracking.kinship import far_mates, uncovered
from marine_perception.tracking.shore import outline

_SEEN_BY_S = 2.0
_MIN_SIZE_M = 0.1


def describe(
    tracks: Array, boxes: Array, scores: Array, vessels: Sequence[str], alignment: Alignment
) -> list[Obstacle]:
    """The tracks that are `shown`. `boxes` are in the level frame."""
    turn, boxes = planar_rotation(alignment.travel[2]), boxes.copy()
    rows = _join_far_mates(tracks, boxes, tracks["velocity"] @ turn)
    edges = {}
    for t in rows[tracks["shore"][rows]].tolist():
        edge = edges[t] = outline((tracks["cells"][t, : tracks["cell_count"][t], :2] - alignment.travel[:2]) @ turn)
        boxes[t, :2], boxes[t, (3, 4, 6)] = edge[np.hypot(edge[:, 0], edge[:, 1]).argmin()], 0.0
    boxes[:, 3:6], boxes[:, 6] = boxes[:, 3:6].clip(_MIN_SIZE_M), (boxes[:, 6] + math.pi / 2) % math.pi - math.pi / 2
    seen = tracks["seen_by_s"][rows, : len(vessels)] > tracks["seen_s"][rows, None] - _SEEN_BY_S
    velocities, covariances = tracks["velocity"][rows] @ turn, turn.T @ tracks["covariance"][rows] @ turn
    columns = rows, tracks["number"][rows], scores[rows], boxes[rows], seen
    obstacles, moving = [], tracks["moving"].tolist()
    for n, (t, number, score, box, seen_by) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
        x, y, z, length, width, height, yaw = box
        kind, names = "shore" if t in edges else "unknown", tuple(compress(vessels, seen_by))
        shape = number, kind, score, x, y, z, yaw, length, width, height, names
        motion = motion_fields(x, y, velocities[n], covariances[n], moving[t], alignment)
        obstacles.append(Obstacle(*shape, **motion, outline=edges.get(t)))
    return obstacles


def motion_fields(
    x: float, y: float, velocity: Array, covariance: Array, moving: bool, alignment: Alignment
) -> dict[str, Any]:
    """Those of an `Obstacle`. Without navigation data there are none."""
    if alignment.pose is None:
        return {}
    cpa_m, tcpa_s = closest_approach(x, y, *(velocity - alignment.velocity).tolist())
    return {"velocity": velocity, "velocity_covariance": covariance, "moving": moving, "cpa_m": cpa_m, "tcpa_s": tcpa_s}


def _join_far_mates(tracks: Array, boxes: Array, velocities: Array) -> Array:
    """The rows to report. The box of one that stands for others grows, in place, to hold them."""
    shown = uncovered(tracks, boxes, tracks["shown"].copy())
    mates = far_mates(tracks, boxes, velocities, shown)
    for first in set(mates[mates != np.arange(len(mates))].tolist()):
        group = np.flatnonzero(mates == first)
        parts, eldest = boxes[group], group[tracks["hits"][group].argmax()]
        ends = parts[:, 3:4] / 2 * np.column_stack([np.cos(parts[:, 6]), np.sin(parts[:, 6])])
        half = np.column_stack([ends, parts[:, 5] / 2])
        corners = np.vstack([parts[:, :3] - half, parts[:, :3] + half])
        boxes[eldest] = fit_boxes(corners, np.zeros(len(corners), np.int32))[0]
        boxes[eldest, 4] = max(boxes[eldest, 4], parts[:, 4].max())
        shown[group] = group == eldest
    return np.flatnonzero(shown)
