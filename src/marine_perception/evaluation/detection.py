"""How far away, and how promptly, one vessel first reports each kind of obstacle."""

import math
from collections.abc import Collection, Iterator, Sequence
from statistics import median

import numpy as np

from marine_perception.evaluation import runs
from marine_perception.evaluation.metrics import Line, common_time_ns, match, range_m
from marine_perception.evaluation.tables import markdown
from marine_perception.simulation.lidar import LIDARS
from marine_perception.simulation.motion import Body, Route, at_rest, timeline, unit
from marine_perception.simulation.outing import Outing, record
from marine_perception.simulation.rig import fit_out
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario
from marine_perception.simulation.shapes import make_shape
from marine_perception.simulation.world import World

PROMPT_KINDS = ("boat", "dinghy", "raft", "kayak")
_NEAR_M, _CLEAR_RETURNS, _PROMPT_S = 30.0, 5, 0.3
_ABEAM_M = {"boat": 27.0, "raft": 12.0, "kayak": 17.0, "buoy": 7.0, "swimmer": 3.5}
"""How far to each side of the vessel's track one of each kind lies."""
_START_M, _SPEED = 150.0, 4.0
_FIRST_SEED = FIRST_SCORING_SEED + 200_000


def range_table(scenes: int, mapper: runs.Mapper) -> str:
    scenarios = [
        Scenario(_FIRST_SEED + number, _START_M / _SPEED, vessels=("usv",), lidars=(lidar,))
        for lidar in LIDARS
        for number in range(scenes)
    ]
    outcomes, rows = mapper(approach_scene, scenarios), []
    for index, lidar in enumerate(LIDARS):
        ranges, delays = zip(*outcomes[index * scenes : (index + 1) * scenes], strict=True)
        cells = (_spread([found for scene in ranges for found in scene[kind]]) for kind in _ABEAM_M)
        rows.append((lidar, *cells, delay_summary([delay for scene in delays for delay in scene])))
    title = (
        f"Range of the first report in metres, median (least) of {2 * scenes} simulated objects of each kind, "
        f"approached from {_START_M:g} m at {_SPEED:g} m/s in sea state 2; 0 is never. The delay is that of boats, "
        f"rafts and kayaks within {_NEAR_M:g} m, from the first scan with five returns:\n\n"
    )
    return title + markdown(("LiDAR", *map(str.capitalize, _ABEAM_M), "Delay"), rows)


def approach_scene(scenario: Scenario) -> tuple[dict[str, list[float]], list[float]]:
    """The ranges of first reports by kind, and the delays."""
    outing = approach(scenario)
    results, first = runs.results(outing), {}
    for _, thing, reported in _sightings(outing.truth, results):
        if reported and thing["id"] not in first:
            first[thing["id"]] = range_m(thing)
    ranges = {kind: [first.get(f"{kind}{side}", 0.0) for side in (-1, 1)] for kind in _ABEAM_M}
    return ranges, delays_s(outing.truth, results, PROMPT_KINDS)


def approach(scenario: Scenario) -> Outing:
    """A vessel sails east at a row of still objects. Three more lie near its start, so are new to it at close range."""
    rng, rig, times = scenario.rng("approach"), fit_out(scenario, 0), timeline(scenario.duration_s)
    places = {f"{kind}{side}": (kind, _START_M, side * y) for kind, y in _ABEAM_M.items() for side in (-1, 1)}
    for kind, bearing in (("boat", 2.0), ("raft", -1.0), ("kayak", -2.2)):
        x, y = rng.uniform(14, 24) * unit(bearing)
        places[f"near_{kind}"] = (kind, x, y)
    bodies = [Body(rig.name, rig.shape, Route(np.outer(times, (_SPEED, 0)), np.zeros(len(times))))]
    for name, (kind, *xy) in places.items():
        shape = make_shape(("sphere_buoy", "cylinder_buoy")[xy[1] > 0] if kind == "buoy" else kind, rng)
        bodies.append(Body(name, shape, at_rest(times, np.array(xy), rng.uniform(-np.pi, np.pi))))
    return record(World(scenario, [rig], bodies))


def delays_s(truth: Sequence[Line], results: Sequence[Line], kinds: Collection[str]) -> list[float]:
    """For each vessel and object: from its first scan with five returns within 30 m to the next report.

    An object that is never reported counts as infinite, unless the outing ends within 0.3 s of that scan.
    """
    clear_ns: dict[tuple[str, str], int] = {}
    delays: dict[tuple[str, str], float] = {}
    for true, thing, reported in _sightings(truth, results):
        key = true["vessel"], thing["id"]
        if thing["class"] in kinds and thing["returns"] >= _CLEAR_RETURNS and range_m(thing) <= _NEAR_M:
            clear_ns.setdefault(key, common_time_ns(true))
        if reported and key in clear_ns:
            delays.setdefault(key, round((common_time_ns(true) - clear_ns[key]) / 1e9, 2))
    last_ns = common_time_ns(truth[-1]) - _PROMPT_S * 1e9
    return [delays.get(key, math.inf) for key, since_ns in clear_ns.items() if key in delays or since_ns < last_ns]


def delay_summary(delays: Sequence[float]) -> str:
    worst, prompt = max(delays, default=0.0), sum(delay <= _PROMPT_S for delay in delays)
    return f"{prompt} of {len(delays)} within {_PROMPT_S} s, worst {'never' if worst == math.inf else f'{worst:.1f} s'}"


def _sightings(truth: Sequence[Line], results: Sequence[Line]) -> Iterator[tuple[Line, Line, bool]]:
    """Each line of truth with each of its objects, and whether the result reports it."""
    answers = {(line["vessel"], line["stamp_ns"]): line["obstacles"] for line in results}
    for true in truth:
        things = [thing for thing in true["objects"] if thing["class"] != "shore"]
        reports = [it for it in answers.get((true["vessel"], true["stamp_ns"]), []) if it.get("class") != "shore"]
        matched = match(reports, things).values()
        yield from ((true, thing, index in matched) for index, thing in enumerate(things))


def _spread(ranges: Sequence[float]) -> str:
    return f"{median(ranges):.0f} ({min(ranges):.0f})"
