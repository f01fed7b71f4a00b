"""The range to the nearest thing on each bearing, as LaserScans for Nav2 and for ArduPilot."""

import math

import numpy as np

from marine_perception.arrays import Array
from marine_perception.io import cdr, wire
from marine_perception.messages import FusedCloud, Obstacle, Obstacles
from marine_perception.outputs.frames import level_frame
from marine_perception.outputs.trust import unseen_sectors
from marine_perception.sectors import SECTORS, sector_of

LASER_SCAN = "sensor_msgs/msg/LaserScan"
BEAMS = 720
MIN_RANGE_M = 0.1
_STEP = math.tau / BEAMS
_PER_SECTOR = BEAMS // SECTORS
_SURE = 0.99
"""A return this likely to be solid counts at once, whether or not it has become a track."""
_SHORE_GAP_M, _SHORE_GAP_SHARE = 4.0, 0.03
"""Points of an outline further apart than these, metres plus a share of the range, may have a passage between them."""
_LONGEST_MAVLINK_M = 600.0
_CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2


def nearest(result: Obstacles, cloud: FusedCloud | None, max_range_m: float) -> Array:
    """For each beam, anticlockwise from the bow: metres from `base_link`; +inf if clear, NaN if unseen (REP 117).

    In fog no beam is clear. A shorter `range_max` would not do: Nav2 would mark a wall there.
    """
    ranges = np.full(BEAMS, np.inf)
    if result.status != "blind":
        edges, points = _outlines(result.obstacles)
        if cloud is not None:
            points = np.concatenate([points, cloud.xyz[(cloud.solid >= _SURE) & (cloud.source == 0), :2]])
        np.minimum.at(ranges, sector_of(points, BEAMS), np.hypot(points[:, 0], points[:, 1]))
        np.fmin.at(ranges, *_crossings(edges))
    ranges[ranges > max_range_m] = np.inf
    unseen = np.isin((np.arange(BEAMS) + _PER_SECTOR // 2) // _PER_SECTOR % SECTORS, unseen_sectors(result))
    unseen |= result.visibility_m is not None
    return np.where(unseen & np.isinf(ranges), np.nan, np.maximum(ranges, 1.5 * MIN_RANGE_M))


def level_scan(result: Obstacles, ranges: Array, max_range_m: float) -> bytes:
    """The usual ROS scan: anticlockwise, from astern."""
    header = cdr.header(result.stamp_ns, level_frame(result.vessel))
    return _laser_scan(header, -math.pi, np.roll(ranges, BEAMS // 2), max_range_m)


def autopilot_scan(result: Obstacles, ranges: Array, max_range_m: float) -> bytes:
    """72 sectors, clockwise from the bow, since MAVROS passes angles on unchanged and MAVLink reads them so.

    MAVLink's "clear" is a centimetre past the greatest range. MAVROS would turn +inf into "unknown".
    """
    reach_m = float(min(math.floor(max_range_m), _LONGEST_MAVLINK_M))
    beams = np.roll(ranges, _PER_SECTOR // 2).reshape(SECTORS, _PER_SECTOR)
    least = np.where(np.isnan(beams), np.inf, beams).min(axis=1)
    empty = np.where(np.isnan(beams).any(axis=1), np.nan, reach_m + 0.015)
    clockwise = np.where(least <= reach_m, least, empty)[-np.arange(SECTORS)]
    return _laser_scan(cdr.header(result.time_ns, f"{level_frame(result.vessel)}_frd"), 0.0, clockwise, reach_m)


def _laser_scan(header: object, first: float, ranges: Array, max_range_m: float) -> bytes:
    step = math.tau / len(ranges)
    angles = {"angle_min": first, "angle_max": first + math.tau - step, "angle_increment": step}
    limits = {"range_min": MIN_RANGE_M, "range_max": max_range_m}
    return wire.encode(LASER_SCAN, header=header, ranges=ranges.astype(np.float32), **angles, **limits)


def _outlines(obstacles: tuple[Obstacle, ...]) -> tuple[Array, Array]:
    """The (N, 2, 2) edges of all boxes and shores, and their (M, 2) corners."""
    boxes = np.reshape([(o.x, o.y, o.length, o.width, o.yaw) for o in obstacles if o.outline is None], (-1, 5))
    boxes = boxes[np.isfinite(boxes).all(axis=1), None]
    along, across = _CORNERS[:, 0] * boxes[..., 2], _CORNERS[:, 1] * boxes[..., 3]
    cos, sin = np.cos(boxes[..., 4]), np.sin(boxes[..., 4])
    corners = boxes[..., :2] + np.stack([along * cos - across * sin, along * sin + across * cos], axis=-1)
    edges, points = [np.stack([corners, np.roll(corners, 1, axis=1)], 2).reshape(-1, 2, 2)], [corners.reshape(-1, 2)]
    for line in (o.outline[np.isfinite(o.outline).all(axis=1)] for o in obstacles if o.outline is not None):
        joined = np.hypot(*np.diff(line, axis=0).T) < _SHORE_GAP_M + _SHORE_GAP_SHARE * np.hypot(*line[1:].T)
        edges.append(np.stack([line[:-1], line[1:]], axis=1)[joined])
        points.append(line)
    return np.concatenate(edges), np.concatenate(points)


def _crossings(edges: Array) -> tuple[Array, Array]:
    """Each beam that crosses an edge, and the range at which it does."""
    start, end = (np.arctan2(edges[:, side, 1], edges[:, side, 0]) for side in (0, 1))
    turn = (end - start + math.pi) % math.tau - math.pi
    first = np.ceil((start + np.minimum(turn, 0)) / _STEP).astype(np.int64)
    counts = np.floor((start + np.maximum(turn, 0)) / _STEP).astype(np.int64) + 1 - first
    edge = np.repeat(np.arange(len(edges)), counts)
    beams = np.arange(len(edge)) + (first - np.cumsum(counts) + counts)[edge]
    (x, y), (dx, dy) = edges[edge, 0].T, (edges[edge, 1] - edges[edge, 0]).T
    facing = np.cos(beams * _STEP) * dy - np.sin(beams * _STEP) * dx
    met = np.abs(facing) > 1e-6  # An edge along the beam is met at its corner.
    return beams[met] % BEAMS, np.abs((x * dy - y * dx)[met] / facing[met])
