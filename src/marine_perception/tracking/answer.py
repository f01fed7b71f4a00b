"""The line that a vessel gives for a scan, whatever found its obstacles."""

import math
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Alignment, Ego, LinkStatus, Obstacle, Obstacles, Placement, Sighting, Sightings
from marine_perception.placing import aboard, is_ship
from marine_perception.tracking.track import MIN_SPEED

_MISSED_NS = 60_000_000_000
"""For this long a lost partner is named among the reasons."""
_GATE = 14.0
_NO_PARTNER = "shore", "usv"
_UNSTATED_M = 10.0
"""How much longer than it says a partner may be: one with no outline gives the least size."""
_RADIOED_COVARIANCE = 0.1**2 * np.eye(2)


def closest_approach(x: float, y: float, u: float, v: float) -> tuple[float, float]:
    """CPA in metres, centre to centre, and TCPA, at the relative velocity u, v. If opening: the range and 0."""
    time_s = max(-(x * u + y * v) / max(u * u + v * v, 1e-4), 0.0)
    return math.hypot(x + u * time_s, y + v * time_s), time_s


class Answers:
    """Adds the partners to the obstacles, and counts the link's bytes from line to line."""

    def __init__(self, vessel: str) -> None:
        self._vessel = vessel
        self._sent_bytes = self._reported_bytes = 0
        self._numbers: dict[str, int] = {}
        self._placed_ns: dict[str, int] = {}

    def notice(self, status: LinkStatus) -> None:
        self._sent_bytes = status.sent_bytes

    def with_partners(self, sightings: Sightings, alignment: Alignment, obstacles: list[Obstacle]) -> list[Obstacle]:
        seen, obstacles = {sighting.vessel: sighting for sighting in sightings.partners}, list(obstacles)
        for partner in alignment.partners:
            self._name_partner(partner, seen.get(partner.vessel), alignment.velocity, obstacles)
        return obstacles

    def answer(
        self,
        ego: Ego,
        sightings: Sightings,
        alignment: Alignment,
        obstacles: list[Obstacle],
        faults: tuple[str, ...] = (),
    ) -> Obstacles:
        self._placed_ns |= {partner.vessel: ego.time_ns for partner in alignment.partners}
        lost = (name for name, time_ns in self._placed_ns.items() if 0 < ego.time_ns - time_ns < _MISSED_NS)
        faults += tuple(f"nothing is heard from {name}: it is an obstacle only if seen" for name in lost if ego.pose)
        link_bytes, self._reported_bytes = max(self._sent_bytes - self._reported_bytes, 0), self._sent_bytes
        return Obstacles(
            ego.stamp_ns,
            ego.time_ns,
            self._vessel,
            "degraded" if faults and ego.status == "ok" else ego.status,
            ego.reasons + faults,
            ego.returns,
            link_bytes,
            alignment.pose,
            sightings.partners,
            tuple(obstacles),
            ego.unseen_sectors,
            ego.visibility_m,
        )

    def _name_partner(
        self, partner: Placement, sighting: Sighting | None, own_velocity: Array, obstacles: list[Obstacle]
    ) -> None:
        """The obstacle at the partner's place is the partner. If there is none, the partner is where it says it is."""
        found = _take_ship(partner, obstacles) if is_ship(partner.hull_m) else _take_boat(partner, sighting, obstacles)
        cpa_m, tcpa_s = closest_approach(found.x, found.y, *(partner.velocity - own_velocity).tolist())
        # Partners have negative numbers, which hold whether or not they are seen.
        number = self._numbers.setdefault(partner.vessel, -1 - len(self._numbers))
        moving = math.hypot(*partner.velocity) > MIN_SPEED
        found = replace(found, velocity=partner.velocity, velocity_covariance=_RADIOED_COVARIANCE, moving=moving)
        obstacles.append(replace(found, id=number, kind="usv", cpa_m=cpa_m, tcpa_s=tcpa_s))


def _take_boat(partner: Placement, sighting: Sighting | None, obstacles: list[Obstacle]) -> Obstacle:
    """Removes the partner's pieces from `obstacles`, and returns the partner."""
    known = sighting or (None if partner.locked else _keeping_pace(partner, obstacles)) or partner
    x, y = known.x, known.y
    size_m = 2 * partner.hull_radius_m
    gaps = {
        i: math.hypot(o.x - x, o.y - y)
        for i, o in enumerate(obstacles)
        if o.kind not in _NO_PARTNER and o.length < size_m + _UNSTATED_M
    }
    nearest = min(gaps, key=gaps.__getitem__, default=None)
    if nearest is not None and gaps[nearest] < partner.hull_radius_m + obstacles[nearest].length / 4:
        found = obstacles[nearest]
        pieces = {i for i, gap_m in gaps.items() if gap_m < 0.6 * max(size_m, min(found.length, 5.0))} | {nearest}
        obstacles[:] = [obstacle for i, obstacle in enumerate(obstacles) if i not in pieces]
    else:
        found = Obstacle(0, "usv", 1.0, x, y, 0.0, partner.yaw, size_m, size_m / 2, 1.0, ())
    return found


def _take_ship(partner: Placement, obstacles: list[Obstacle]) -> Obstacle:
    """The same for a ship, which has the box of its own outline. A boat alongside is no piece of it."""
    low, high = partner.hull_m[::2], partner.hull_m[1::2]
    (length, width), on_it = (
        (high - low).tolist(),
        aboard(np.reshape([(o.x, o.y) for o in obstacles], (-1, 2)), partner),
    )
    pieces = [
        o
        for o, on in zip(obstacles, on_it, strict=True)
        if on and o.kind not in _NO_PARTNER and o.length < 1.3 * length
    ]
    obstacles[:] = [each for each in obstacles if each not in pieces]
    x, y = (planar_rotation(partner.yaw) @ (low + high) / 2 + (partner.x, partner.y)).tolist()
    z, height = max(((o.z, o.height) for o in pieces), key=sum, default=(0.0, 1.0))
    seen_by = tuple(dict.fromkeys(name for each in pieces for name in each.seen_by))
    return Obstacle(0, "usv", 1.0, x, y, z, partner.yaw, length, width, height, seen_by)


def _keeping_pace(partner: Placement, obstacles: list[Obstacle]) -> Obstacle | None:
    """Compass and GNSS alone may misplace a partner by metres. A track near that place, at its speed, is it."""
    weights, speed = np.linalg.inv(partner.covariance[:2, :2] + np.eye(2)), math.hypot(*partner.velocity)
    best, least = None, _GATE
    for each in obstacles:
        if each.kind not in _NO_PARTNER and each.moving and each.velocity is not None:
            offset = np.array([each.x - partner.x, each.y - partner.y])
            misfit = offset @ weights @ offset + (math.dist(each.velocity, partner.velocity) / (0.2 + 0.1 * speed)) ** 2
            best, least = (each, misfit) if misfit < least else (best, least)
    return best
