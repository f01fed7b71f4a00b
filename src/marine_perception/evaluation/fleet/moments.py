"""A clip's scans made level, with each ship's true pose and the one that it believes."""

import math
import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marine_perception.arrays import Array, Points
from marine_perception.geometry import planar_rotation, roll_pitch_yaw, rotation
from marine_perception.io.data_sets import count_returns
from marine_perception.io.opv2v import Clip, Shot
from marine_perception.labelled import LabelledScan
from marine_perception.ships.overlap import points_in_boxes

CLIP_FRAMES = 12
"""A clip's last frame is scored. Those before it let the live protocol settle, and stand in for delayed data."""
RADIO_M = 1000.0
RANGE_M = 2048.0
SIZE_CLASSES = {"tour_boat": 0.0, "engineering_ship": 60.0, "cargo_ship": 160.0}
"""By least length. The layout has no classes; these give an anchor head three sizes, and suit the shipped detector."""
_HULL_MARGIN_M = 2.0


@dataclass(frozen=True)
class Errors:
    """Standard deviations of each ship's position along each axis and of its heading, and the radio's delay."""

    position_m: float = 0.0
    heading_deg: float = 0.0
    delay_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Sight:
    """One ship's scan in its level frame: under the LiDAR, with z from the water."""

    xyz: Points
    lidar_height_m: float
    hull: Array | None
    """Its own box, if another agent's labels hold it."""
    true_pose: Array
    pose: Array
    """x, y and yaw in the world, as its own instruments give them."""

    def off_hull(self, xyz: Points) -> Points:
        if self.hull is None:
            return xyz
        column = self.hull.copy()
        column[5] = 1000.0
        return xyz.compress(points_in_boxes(xyz, column, _HULL_MARGIN_M) < 0, axis=0)


@dataclass(frozen=True, eq=False)
class Moment:
    sights: dict[str, Sight]
    ships: dict[str, Array]
    """By id, in the world, with z from the water."""

    def partners(self, ego: str) -> list[str]:
        return self._in_radio_range[ego]

    def truth(self, ego: str) -> LabelledScan:
        """Every other ship, with the returns that the ego and its partners have of it together; then the ego's hull.

        The hull has no returns, so that finding it is neither right nor wrong. `xyz` is the ego's own scan.
        """
        own = self.sights[ego]
        boxes = _boxes_seen_from(own.true_pose, [box for name, box in self.ships.items() if name != ego])
        views = [self.sights[name] for name in (ego, *self.partners(ego))]
        returns = count_returns(np.vstack([carried(v.xyz, v.true_pose, own.true_pose) for v in views]), boxes)
        if own.hull is not None:
            boxes, returns = np.vstack([boxes, own.hull], dtype=np.float32), np.append(returns, 0)
        kinds = tuple(list(SIZE_CLASSES)[each] for each in np.digitize(boxes[:, 3], list(SIZE_CLASSES.values())) - 1)
        lidar_m, plain = np.array([0, 0, own.lidar_height_m]), np.zeros(len(boxes))
        return LabelledScan(own.xyz, np.zeros(len(own.xyz), np.float32), lidar_m, boxes, kinds, returns, plain, plain)

    @cached_property
    def _in_radio_range(self) -> dict[str, list[str]]:
        places = {name: sight.true_pose[:2] for name, sight in self.sights.items()}
        return {a: [b for b in places if a != b and math.dist(places[a], places[b]) <= RADIO_M] for a in places}


def read_moments(clip: Clip) -> list[Moment]:
    return levelled(clip.read())


def levelled(frames: list[dict[str, Shot]]) -> list[Moment]:
    """The water is where the boxes stand."""
    labelled = [{name: box for shot in shots.values() for name, box in shot.ships.items()} for shots in frames]
    feet = [box[2] - box[5] / 2 for ships in labelled for box in ships.values()]
    water_z = float(np.median(feet)) if feet else 0.0
    moments = []
    for shots, ships in zip(frames, labelled, strict=True):
        ships = {name: box - (0, 0, water_z, 0, 0, 0, 0) for name, box in ships.items()}
        moments.append(Moment({name: _sight(shot, ships.get(name), water_z) for name, shot in shots.items()}, ships))
    return moments


def mistaken(moments: list[Moment], errors: Errors, name: str) -> list[Moment]:
    """Each ship's error is drawn once for the clip of that name, since a compass and a GNSS drift slowly."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    sigmas = errors.position_m, errors.position_m, math.radians(errors.heading_deg)
    wrong = {agent: rng.normal(0, sigmas) for agent in moments[0].sights}
    return [
        replace(each, sights={name: replace(s, pose=s.true_pose + wrong[name]) for name, s in each.sights.items()})
        for each in moments
    ]


def carried(rows: Array, source: Array, target: Array) -> Array:
    """Points or boxes, from the level frame at one pose to that at another."""
    moved, shift = rows.copy(), (source[:2] - target[:2]) @ planar_rotation(target[2])
    moved[:, :2] = rows[:, :2] @ planar_rotation(source[2] - target[2]).T + shift
    moved[:, 6:] += source[2] - target[2]
    return moved


def within(xyz: Points, range_m: float) -> Points:
    return xyz.compress(xyz[:, 0] ** 2 + xyz[:, 1] ** 2 <= range_m**2, axis=0)


def _boxes_seen_from(pose: Array, boxes: list[Array]) -> Array:
    return carried(np.reshape(boxes, (-1, 7)), np.zeros(3), pose).astype(np.float32)


def _sight(shot: Shot, hull: Array | None, water_z: float) -> Sight:
    roll, pitch, yaw = roll_pitch_yaw(shot.world_from_lidar)
    pose, height_m = np.append(shot.lidar_m[:2], yaw), float(shot.lidar_m[2] - water_z)
    xyz = within(shot.xyz, RANGE_M) @ rotation(roll, pitch).T.astype(np.float32) + np.array(
        [0, 0, height_m], np.float32
    )
    sight = Sight(xyz, height_m, None if hull is None else _boxes_seen_from(pose, [hull])[0], pose, pose)
    return replace(sight, xyz=sight.off_hull(xyz))
