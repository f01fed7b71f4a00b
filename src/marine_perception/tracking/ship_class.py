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

_SHOW, _KEEP_SHOWING = 0.3, 0.15
_STANDS_ALONE = 0.6
"""A box that covers no obstacle, such as a hull that is one cluster with its quay, needs this much belief."""
_COVERED, _SAME = 0.8, 0.4
_SMALL_M = 15.0
"""A smaller craft is one cluster, whose outline shows its motion better than the boxes do."""
_UNKNOWN_MOTION = np.zeros(2), 10 * np.eye(2)
_ALONG = np.linspace(-0.5, 0.5, 5)[:, None]


def with_ships(
    obstacles: list[Obstacle],
    ships: Sequence[Ship],
    vessels: Sequence[str],
    alignment: Alignment,
    new_number: Callable[[], int],
) -> list[Obstacle]:
    shown = [ship for ship in ships if ship.belief > (_KEEP_SHOWING if ship.number else _SHOW)]
    if not shown:
        return obstacles
    turn, spots, left, named = planar_rotation(alignment.travel[2]), _Spots(obstacles), dict(enumerate(obstacles)), []
    for ship in sorted(shown, key=lambda ship: -ship.belief):
        box = np.array(
            [*(ship.box[:2] - alignment.travel[:2]) @ turn, *ship.box[2:6], ship.box[6] - alignment.travel[2]]
        )
        if found := _stand_in(ship, box, spots.shares_in(box), left):
            named.append((ship, found))
    numbers = {obstacle.id for obstacle in left.values()}
    for ship, found in named:
        wanted = ship.number or found.id
        ship.number = wanted if wanted and wanted not in numbers else new_number()
        numbers.add(ship.number)
        left[-ship.number] = _moving(ship, replace(found, id=ship.number, kind=ship.kind), vessels, alignment)
    return list(left.values())


class _Spots:
    """A few points of each obstacle: along its outline, or along its length."""

    def __init__(self, obstacles: Sequence[Obstacle]) -> None:
        spots = [
            (o.x, o.y) + _ALONG * (o.length * math.cos(o.yaw), o.length * math.sin(o.yaw))
            if o.outline is None
            else o.outline
            for o in obstacles
        ]
        self._xy, self._counts = np.concatenate([np.zeros((0, 2)), *spots]), np.array([*map(len, spots)], int)
        self._owners = np.repeat(np.arange(len(spots)), self._counts)

    def shares_in(self, box: Array) -> Array:
        """The detector's error grows with the ship, and so does the margin."""
        inside = np.abs((self._xy - box[:2]) @ planar_rotation(box[6])) < box[3:5] * (0.53, 0.6) + 0.4
        return np.bincount(self._owners, inside.all(axis=1), len(self._counts)) / self._counts


def _stand_in(ship: Ship, box: Array, shares: Array, left: dict[int, Obstacle]) -> Obstacle | None:
    """The ship as an obstacle, with the number and motion of its largest part. Its parts are taken out of `left`."""
    x, y, z, length, width, height, yaw = box.tolist()
    touched = [index for index in np.flatnonzero(shares >= _SAME).tolist() if index in left]
    parts = [left.pop(index) for index in touched if shares[index] >= _COVERED]
    for index in touched:
        if index in left and left[index].outline is None and length / 2 < left[index].length < 2 * length:
            return left.pop(index)  # The returns disagree with the box, so only the class is taken.
    if not parts and ship.belief < _STANDS_ALONE - _KEEP_SHOWING * bool(ship.number):
        return None
    shape = {
        "x": x,
        "y": y,
        "z": z,
        "yaw": math.remainder(yaw, math.pi),
        "length": length,
        "width": width,
        "height": height,
    }
    if not parts:
        return Obstacle(0, ship.kind, ship.belief, seen_by=(), **shape)
    largest = max(parts, key=lambda part: math.inf if part.outline is not None else part.length)
    seen_by = tuple(dict.fromkeys(name for part in parts for name in part.seen_by))
    return replace(largest, score=max(part.score for part in parts), seen_by=seen_by, outline=None, **shape)


def _moving(ship: Ship, obstacle: Obstacle, vessels: Sequence[str], alignment: Alignment) -> Obstacle:
    """With the motion of its boxes, once they show it. The ship's box is carried on at the same."""
    turn, velocity, covariance = planar_rotation(alignment.travel[2]), obstacle.velocity, obstacle.velocity_covariance
    fitted, moving = ship.fit_motion() if velocity is None or obstacle.length > _SMALL_M else None, obstacle.moving
    if fitted or velocity is None or covariance is None:
        velocity, covariance = fitted or _UNKNOWN_MOTION
        velocity, covariance, moving = velocity @ turn, turn.T @ covariance @ turn, ship.moving
    ship.velocity = velocity @ turn.T
    seen_by = obstacle.seen_by or tuple(vessels[source] for source in ship.sources)
    motion = motion_fields(obstacle.x, obstacle.y, velocity, covariance, moving, alignment)
    return replace(obstacle, seen_by=seen_by, **motion)
