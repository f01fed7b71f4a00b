"""Lets each ship that the detector keeps finding stand in for the obstacles that its box covers.

What sticks out of the box stays an obstacle of its own, so a wrong box can add to the picture but never empty it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Alignment, Obstacle
from marine_perception.tracking.description import motion_fields
from marine_perception.tracking.ships import Ship

_SHOW, _KEPT = 0.45, 0.15
"""The belief at which a ship is reported, and how much less it needs once it has been."""
_STANDS_ALONE = 0.7
"""The belief that a box needs if its parts span under half of it: a hull seen end on, or one cluster with its quay."""
_COVERED, _SAME, _BEAM_SHARE = 0.8, 0.4, 0.6
_SMALL_M = 15.0
"""A smaller craft is mostly one cluster, which shows its place and motion better than the boxes do.

A small thing beside it may well be a buoy, and is not taken for a part of it.
"""
_MEASURED = 0.75
_DISPROVED = 5.0
_UNKNOWN_MOTION = np.zeros(2), 10 * np.eye(2)
_INHERITED = "id", "score", "velocity", "velocity_covariance", "moving"
_CROSS = np.array([*((along, 0) for along in np.linspace(-0.5, 0.5, 5)), (0, -0.5), (0, 0.5)])


def with_ships(
    obstacles: list[Obstacle],
    ships: Sequence[Ship],
    vessels: Sequence[str],
    alignment: Alignment,
    new_number: Callable[[], int],
) -> list[Obstacle]:
    shown = [ship for ship in ships if _believed(ship, _SHOW)]
    if not shown:
        return obstacles
    turn, spots, left, named = planar_rotation(alignment.travel[2]), _Spots(obstacles), dict(enumerate(obstacles)), []
    for ship in sorted(shown, key=lambda ship: -ship.belief):
        box = np.array(
            [*(ship.box[:2] - alignment.travel[:2]) @ turn, *ship.box[2:6], ship.box[6] - alignment.travel[2]]
        )
        if found := _stand_in(ship, box, spots, left):
            named.append((ship, found))
    numbers = {obstacle.id for obstacle in left.values()}
    for ship, found in named:
        wanted = ship.number or found.id
        ship.number = wanted if wanted and wanted not in numbers else new_number()
        numbers.add(ship.number)
        left[-ship.number] = _moving(ship, replace(found, id=ship.number, kind=ship.kind), vessels, alignment)
    return list(left.values())


def _believed(ship: Ship, needed: float) -> bool:
    return ship.belief > needed - _KEPT * bool(ship.number)


class _Spots:
    """A few points of each obstacle: along its outline, or along its length and at its two sides."""

    def __init__(self, obstacles: Sequence[Obstacle]) -> None:
        spots = [
            (o.x, o.y) + (_CROSS * (o.length, o.width)) @ planar_rotation(o.yaw).T if o.outline is None else o.outline
            for o in obstacles
        ]
        self._xy, self._counts = np.concatenate([np.zeros((0, 2)), *spots]), np.array([*map(len, spots)], int)
        self._owners = np.repeat(np.arange(len(spots)), self._counts)

    def shares_in(self, box: Array) -> Array:
        """The detector's error grows with the ship, and so does the margin."""
        inside = np.abs(_aboard(self._xy, box)) < box[3:5] * (0.53, 0.6) + 0.4
        return np.bincount(self._owners, inside.all(axis=1), len(self._counts)) / self._counts

    def of(self, parts: list[int], box: Array) -> Array:
        """Those of some obstacles, in the box's frame."""
        return _aboard(self._xy[np.isin(self._owners, parts)], box)


def _aboard(xy: Array, box: Array) -> Array:
    return (xy - box[:2]) @ planar_rotation(box[6])


def _grown(box: Array, aboard: Array) -> Array:
    """The box, moved to hold those points, and enlarged if it must be. Points along most of it temper its length."""
    low, high, grown = aboard.min(axis=0, initial=np.inf), aboard.max(axis=0, initial=-np.inf), box.copy()
    grown[3:5] = np.maximum(box[3:5], high - low)
    if high[0] - low[0] > _MEASURED * box[3]:
        grown[3] = (grown[3] + high[0] - low[0]) / 2
    grown[:2] += planar_rotation(box[6]) @ np.clip(0, high - grown[3:5] / 2, low + grown[3:5] / 2)
    return grown


def _stand_in(ship: Ship, box: Array, spots: _Spots, left: dict[int, Obstacle]) -> Obstacle | None:
    """The ship as an obstacle, with the number and motion of its largest part. Its parts are taken out of `left`.

    Even end on, a hull shows its beam. A box with only smaller things in it is wrong.
    """
    shares = spots.shares_in(box)
    touched = {index: left[index] for index in np.flatnonzero(shares).tolist() if index in left}
    hulls = [index for index, each in touched.items() if _size_m(each) > _BEAM_SHARE * box[4]]
    parts = [index for index in (touched if box[3] > _SMALL_M else hulls) if shares[index] >= _COVERED]
    for index in hulls:
        if _SAME <= shares[index] < _COVERED and box[3] / 2 < _size_m(touched[index]) < 2 * box[3]:
            return left.pop(index)  # The returns disagree with the box, so only the class is taken.
    covered, aboard = [touched[index] for index in hulls if index in parts], spots.of(parts, box)
    filled = covered and np.ptp(aboard[:, 0]) > box[3] / 2
    if not filled and not (hulls and _believed(ship, _STANDS_ALONE)):
        return None
    if box[3] <= _SMALL_M and len(covered) == 1 and covered[0].outline is None:
        return left.pop(parts[0])
    x, y, z, length, width, height, yaw = _grown(box, aboard).tolist()
    seen_by = tuple(dict.fromkeys(name for index in parts for name in left.pop(index).seen_by))
    whole = Obstacle(0, "", ship.belief, x, y, z, math.remainder(yaw, math.pi), length, width, height, seen_by)
    if not covered:
        return whole
    main = max(covered, key=_size_m)
    return replace(whole, **{name: getattr(main, name) for name in _INHERITED})


def _size_m(obstacle: Obstacle) -> float:
    return obstacle.length if obstacle.outline is None else math.inf


def _moving(ship: Ship, obstacle: Obstacle, vessels: Sequence[str], alignment: Alignment) -> Obstacle:
    """With the motion of its boxes, once they show it. The ship's box is carried on at the same."""
    turn, velocity, covariance = planar_rotation(alignment.travel[2]), obstacle.velocity, obstacle.velocity_covariance
    fitted, moving = ship.fit_motion() if velocity is None or obstacle.length > _SMALL_M else None, obstacle.moving
    if fitted and moving and velocity is not None and not ship.moving:
        ground = velocity @ turn.T  # Boxes too unsteady to show the cluster's motion do not disprove it.
        fitted = fitted if ground @ np.linalg.solve(fitted[1], ground) > _DISPROVED**2 else None
    if fitted or velocity is None or covariance is None:
        velocity, covariance = fitted or _UNKNOWN_MOTION
        velocity, covariance, moving = velocity @ turn, turn.T @ covariance @ turn, ship.moving
    ship.velocity = velocity @ turn.T
    seen_by = obstacle.seen_by or tuple(vessels[source] for source in ship.sources)
    motion = motion_fields(obstacle.x, obstacle.y, velocity, covariance, moving, alignment)
    return replace(obstacle, seen_by=seen_by, **motion)
