"""Who is where: the fleet's routes, the traffic round it, and what a fault adds. Nothing collides."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.simulation.harbour import build_harbour
from marine_perception.simulation.motion import Body, Route, at_rest, cruise, ramp, steered, swing, unit
from marine_perception.simulation.rig import Rig
from marine_perception.simulation.scenario import Scenario
from marine_perception.simulation.shapes import Shape, look_alike, make_shape
from marine_perception.simulation.shapes.craft import barge

_TRAFFIC = {
    "sphere_buoy": (0.24, 0.0, 0.0),
    "cylinder_buoy": (0.2, 0.0, 0.0),
    "boat": (0.17, 0.6, 4.0),
    "dinghy": (0.13, 0.55, 2.5),
    "raft": (0.11, 0.0, 0.0),
    "kayak": (0.08, 0.8, 1.8),
    "swimmer": (0.03, 0.5, 0.8),
    "pile": (0.04, 0.0, 0.0),
}
"""By kind: its share of the objects, the chance that it moves, and its top speed in m/s."""
_CLOSE_ABOARD = 3
_CLEARANCE_M = 1.5
_ATTEMPTS = 200


def lay_out(scenario: Scenario, rigs: Sequence[Rig], times: Array) -> list[Body]:
    """Every body of the scene, the fleet first."""
    course = scenario.rng("course").uniform(-np.pi, np.pi)
    fleet = _fleet(scenario, rigs, times, course)
    bodies = fleet + _impostors(scenario, fleet, times)
    if scenario.place != "open":
        bodies += build_harbour(scenario.rng("harbour"), bodies, times, course, scenario.place == "bridge")
    for number in range(scenario.objects):
        bodies += _traffic(scenario.rng(f"object {number}"), number, fleet, bodies, times)
    return bodies


def clearance(body: Body, other: Body) -> float:
    """The least distance, at any time, from a row of discs that covers `body` to the footprint of `other`."""
    length, width, every = body.shape.length, body.shape.width, slice(None, None, 8)
    discs = int(length / width) + 1
    along = ((np.arange(discs) + 0.5) / discs - 0.5) * length
    offset = (body.route.xy - other.route.xy)[every] + along[:, None, None] * unit(body.route.yaw[every])
    local = np.abs([(offset * unit(other.route.yaw[every] + turn)).sum(axis=-1) for turn in (0, np.pi / 2)])
    outside = np.maximum(local.T - (other.shape.length / 2, other.shape.width / 2), 0)
    return float(np.linalg.norm(outside, axis=-1).min() - np.hypot(width, length / discs) / 2)


def _is_clear(body: Body, others: Sequence[Body], margin_m: float = _CLEARANCE_M) -> bool:
    in_reach = (other for other in others if other.shape.bounds[0, 2] < body.shape.height + 0.5)
    return all(clearance(body, other) > margin_m for other in in_reach)


def _fleet(scenario: Scenario, rigs: Sequence[Rig], times: Array, course: float) -> list[Body]:
    """Each vessel strays from a common plan, less at each attempt, until it keeps its distance."""
    rng, middle = scenario.rng("fleet"), len(times) // 2
    speed, turn = cruise(rng, times, rng.uniform(0.3, 2.2) * (rng.random() > 0.08))
    screened = scenario.fault == "hidden_partner"
    plan = course + turn * (0.2 if screened else 1.0)
    fleet = [Body(rigs[0].name, rigs[0].shape, steered(speed, plan, _crab(rng, times)).through(np.zeros(2), middle))]
    for rig in rigs[1:]:
        for attempt in range(5 * _ATTEMPTS):
            freedom = 0.9**attempt * (0.1 if screened else 1.0)
            own_speed, own_turn = cruise(rng, times, rng.uniform(0, 2.2))
            own_course = plan + freedom * (own_turn + rng.uniform(-np.pi, np.pi) * rng.random())
            route = steered(speed + freedom * (own_speed - speed), own_course, _crab(rng, times))
            bearing = course + np.pi / 2 if screened and len(fleet) == 1 else rng.uniform(-np.pi, np.pi)
            body = Body(rig.name, rig.shape, route.through(scenario.distance_m * unit(bearing), middle))
            apart = np.linalg.norm(body.route.xy - fleet[0].route.xy, axis=1) / scenario.distance_m
            if np.abs(apart - 1).max() < 0.3 and _is_clear(body, fleet):
                break
        fleet.append(body)
    return fleet


def _crab(rng: Generator, times: Array) -> Array:
    return rng.normal(0, 0.1) + rng.uniform(0, 0.08) * swing(rng, times, (6, 20))


def _impostors(scenario: Scenario, fleet: Sequence[Body], times: Array) -> list[Body]:
    if scenario.fault not in ("decoy", "hidden_partner"):
        return []
    rng, (own, partner) = scenario.rng("impostors"), fleet[:2]
    twin, side = look_alike(partner.shape, rng), rng.choice([-1, 1])
    east, north = (partner.route.xy - own.route.xy).T
    distance, bearing = np.hypot(east, north), np.unwrap(np.arctan2(north, east))
    beside_m = 1.1 * twin.length + rng.uniform(1.2, 2.5) if scenario.fault == "decoy" else rng.uniform(11, 14)
    xy = own.route.xy + distance[:, None] * unit(bearing + side * beside_m / distance)
    added = [Body("look_alike", twin, Route(xy, partner.route.yaw + _crab(rng, times)))]
    if scenario.fault == "hidden_partner":
        late_m = 9 * (1 - ramp(times, 0.3 * times[-1], 10.0)) * (rng.random() < 0.6)
        xy = partner.route.xy - 6.5 * unit(bearing) - side * late_m[:, None] * unit(bearing + np.pi / 2)
        added.append(Body("barge", barge(rng), Route(xy, bearing - np.pi / 2)))
    return added


def _traffic(rng: Generator, number: int, fleet: Sequence[Body], bodies: Sequence[Body], times: Array) -> list[Body]:
    """One more object, if there is room for it."""
    kind = str(rng.choice(list(_TRAFFIC), p=[share for share, _, _ in _TRAFFIC.values()]))
    shape = make_shape(kind, rng)
    for attempt in range(_ATTEMPTS):
        close = number < _CLOSE_ABOARD and attempt < _ATTEMPTS // 2
        reach_m = shape.width / 2 + (rng.uniform(2.5, 7) if close else rng.triangular(6, 30, 70))
        instant = int(rng.integers(np.searchsorted(times, 0.0), len(times)))
        place = fleet[int(rng.integers(len(fleet)))].route.xy[instant] + reach_m * unit(rng.uniform(-np.pi, np.pi))
        body = Body(f"{kind}{number}", shape, _route(rng, shape, times).through(place, instant))
        if _is_clear(body, bodies):
            return [body]
    return []


def _route(rng: Generator, shape: Shape, times: Array) -> Route:
    _, chance, top_speed = _TRAFFIC[shape.kind]
    course = rng.uniform(-np.pi, np.pi)
    if rng.random() >= chance:
        return at_rest(times, np.zeros(2), course)
    speed, turn = cruise(rng, times, top_speed * rng.uniform(0.25, 1))
    return steered(speed, course + turn * min(1.0, 6 / shape.length), _crab(rng, times) / 2)
