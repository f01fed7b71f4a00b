"""Obstacles as `vision_msgs` detections and as markers, and points as clouds, each serialised."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.io import cdr, wire
from marine_perception.messages import Obstacle, Obstacles
from marine_perception.outputs.frames import level_frame, level_pose
from marine_perception.outputs.trust import sees_nothing, unseen_sectors
from marine_perception.sectors import ALL_ROUND, SECTOR_DEG

DETECTIONS = "vision_msgs/msg/Detection3DArray"
MARKERS = "visualization_msgs/msg/MarkerArray"

_ARROW, _CUBE, _SPHERE, _CYLINDER, _LINE_STRIP, _TEXT, _TRIANGLES = 0, 1, 2, 3, 4, 9, 11
_DELETE_ALL = 3
_SHAPES = {"sphere_buoy": _SPHERE, "cylinder_buoy": _CYLINDER}
_Colour = tuple[float, float, float]
_ALARM, _BUOY, _SHIP = (1.0, 0.3, 0.3), (1.0, 0.9, 0.2), (0.3, 0.6, 1.0)
_COLOURS = {"unknown": (1.0, 0.55, 0.2), "usv": (0.3, 0.9, 0.4), "shore": (0.7, 0.7, 0.7)} | dict.fromkeys(
    _SHAPES, _BUOY
)
_STATUS_COLOURS = {"ok": (1.0, 1.0, 1.0), "degraded": (1.0, 0.8, 0.2)}
_LIFE_S = 2
_ARROW_S = 5.0
_UNSEEN_DEPTH_M = 30.0


def detections(result: Obstacles) -> bytes | None:
    """None while the LiDAR sees nothing, or only fog: with no status, an empty message would read as clear water."""
    if sees_nothing(result) or (result.visibility_m is not None and not result.obstacles):
        return None
    header = cdr.header(result.stamp_ns, level_frame(result.vessel))
    return wire.encode(DETECTIONS, header=header, detections=[_detection(each, header) for each in result.obstacles])


def _detection(it: Obstacle, header: Any) -> Any:
    centre = level_pose(it.x, it.y, it.z, it.yaw)
    result = wire.make(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        hypothesis=wire.make("vision_msgs/msg/ObjectHypothesis", class_id=it.kind, score=it.score),
        pose=wire.make("geometry_msgs/msg/PoseWithCovariance", pose=centre),
    )
    size = wire.geometry("Vector3", it.length, it.width, it.height)
    box = wire.make("vision_msgs/msg/BoundingBox3D", center=centre, size=size)
    return wire.make("vision_msgs/msg/Detection3D", header=header, results=[result], bbox=box, id=str(it.id))


def markers(result: Obstacles) -> bytes:
    """The vessel's status above it, red over the water that it cannot see, and each obstacle with its label."""
    status = "\n".join([f"{result.vessel}: {result.status}", *result.reasons])
    parts = [
        {"action": _DELETE_ALL},
        _part("status", _TEXT, _STATUS_COLOURS.get(result.status, _ALARM), 1.0, (0, 0, 1.5), (0, 0, 3), text=status),
        *(part for obstacle in result.obstacles for part in _obstacle_parts(obstacle)),
    ]
    if sectors := unseen_sectors(result):
        parts.append(_part("unseen", _TRIANGLES, _ALARM, 0.25, (1, 1, 1), points=_band(sectors, 0.0)))
    if result.visibility_m is not None:
        parts.append(_part("fog", _TRIANGLES, _ALARM, 0.25, (1, 1, 1), points=_band(ALL_ROUND, result.visibility_m)))
    shared = {
        "header": cdr.header(result.stamp_ns, level_frame(result.vessel)),
        "lifetime": wire.make("builtin_interfaces/msg/Duration", sec=_LIFE_S),
    }
    shown = [wire.make("visualization_msgs/msg/Marker", id=n, **shared, **part) for n, part in enumerate(parts)]
    return wire.encode(MARKERS, markers=shown)


def _obstacle_parts(it: Obstacle) -> Iterator[dict[str, Any]]:
    colour = _COLOURS.get(it.kind, _SHIP)
    if it.outline is not None and len(it.outline) > 1:
        points = [wire.geometry("Point", x, y, 0.0) for x, y in it.outline.tolist()]
        yield _part(it.kind, _LINE_STRIP, colour, 0.8, (0.3, 0, 0), points=points)
        return
    size = tuple(max(side, 0.3) for side in (it.length, it.width, it.height))
    yield _part(it.kind, _SHAPES.get(it.kind, _CUBE), colour, 0.5, size, (it.x, it.y, it.z, it.yaw))
    above = it.x, it.y, it.z + size[2] / 2 + 1
    yield _part("labels", _TEXT, colour, 1.0, (0, 0, max(1.0, it.length / 15)), above, text=f"{it.kind} {it.id}")
    if it.moving and it.velocity is not None:
        ahead, port = it.velocity.tolist()
        arrow = _ARROW_S * math.hypot(ahead, port), 0.2, 0.2
        yield _part("courses", _ARROW, colour, 1.0, arrow, (it.x, it.y, it.z, math.atan2(port, ahead)))


def _part(
    group: str,
    shape: int,
    colour: _Colour,
    alpha: float,
    scale: tuple[float, ...],
    place: tuple[float, ...] = (0, 0, 0),
    **more: Any,
) -> dict[str, Any]:
    """The fields of one marker. `place` is x, y, z and perhaps yaw."""
    paint = wire.make("std_msgs/msg/ColorRGBA", r=colour[0], g=colour[1], b=colour[2], a=alpha)
    size = wire.geometry("Vector3", *scale)
    return {"ns": group, "type": shape, "color": paint, "scale": size, "pose": level_pose(*place), **more}


def _band(sectors: tuple[int, ...], near_m: float) -> list[Any]:
    """The corners of the triangles that cover the sectors, from that range outwards."""

    def corner(sector: float, range_m: float) -> Any:
        bearing = math.radians(sector * SECTOR_DEG)
        return wire.geometry("Point", range_m * math.cos(bearing), range_m * math.sin(bearing), 0.0)

    far_m = near_m + _UNSEEN_DEPTH_M
    outer, inner = ((-0.5, near_m), (-0.5, far_m), (0.5, far_m)), ((-0.5, near_m), (0.5, far_m), (0.5, near_m))
    return [corner(each + side, range_m) for each in sectors for side, range_m in outer + inner * (near_m > 0)]


def point_cloud(result: Obstacles, xyz: Array, **fields: Array) -> bytes:
    """Points of the result's scan, with further fields for a viewer to colour by."""
    columns = dict(zip("xyz", xyz.T, strict=True)) | fields
    table = np.rec.fromarrays(list(columns.values()), dtype=[(name, np.float32) for name in columns])
    return cdr.serialize_table(table, result.stamp_ns, level_frame(result.vessel))
