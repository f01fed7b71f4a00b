"""Finds what each row of a names file means in this recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.labelling.following import SPEED, TIME, YAW, X, Y
from marine_perception.labelling.names import DAY_S, Row
from marine_perception.labelling.proposal import Proposal
from marine_perception.labelling.scans import TrackedScan
from marine_perception.labelling.things import Thing, joined

_WITHIN_S = 0.6
"""How far from a row's time its scan may be."""
_WITHIN_M = 1.0


@dataclass(frozen=True, eq=False)
class Spot:
    """A row's place, on the map."""

    vessel: int
    frame: int
    time_s: float
    xy: Array
    yaw: float
    number: int
    """The thing that is there; 0 for none."""


@dataclass(eq=False)
class Named:
    """One thing with its class: proposed tracks, a marked place, or both."""

    track: str
    kind: str
    numbers: list[int] = field(default_factory=list)
    marks: list[tuple[Row, Spot]] = field(default_factory=list)
    size_m: dict[str, float] = field(default_factory=dict)
    """The `length_m` and `width_m` that the user gave."""

    def area(self) -> Thing | None:
        """The marked place, with a width of twice its radius. Marks at several times make it move between them."""
        if not self.marks:
            return None
        marks = sorted(self.marks, key=lambda mark: mark[1].time_s)
        path = np.zeros((len(marks), SPEED + 1))
        for into, (row, spot) in zip(path, marks, strict=True):
            width_m = 2 * row.numbers["radius_m"]
            into[:SPEED] = spot.time_s, *spot.xy, spot.yaw, max(row.numbers.get("length_m", 0), width_m), width_m
        if len(path) > 1:
            steps = np.gradient(path[:, X] + 1j * path[:, Y])
            path[:, YAW], path[:, SPEED] = np.angle(steps), 1.0
        return Thing((), marks[0][1].frame, {marks[0][1].vessel: path})

    def whole(self, proposal: Proposal) -> Thing:
        return joined([*(proposal.things[number - 1] for number in self.numbers), *filter(None, [self.area()])])


@dataclass(frozen=True)
class Matches:
    named: list[Named]
    lost: list[Row]
    """Rows that find nothing here."""


def match(rows: Sequence[Row], proposal: Proposal) -> Matches:
    spots, named, lost = _spots(rows, proposal), dict[str, Named](), []
    takers: dict[int, Row] = {}
    for index, row in enumerate(rows):
        spot = spots.get(index)
        number = (spot.number if spot else 0) if row.is_placed else _by_number(row, proposal)
        if not (spot if row.is_marked else number):
            lost.append(row)
            continue
        if not row.is_marked and (other := takers.setdefault(number, row)) is not row:
            if other.kind != row.kind:
                raise InputError(f"{row.where} and {other.where} find the same track, {number}, but differ in class")
            continue
        thing = named.setdefault(row.track, Named(row.track, row.kind))
        if spot and row.is_marked:
            thing.marks.append((row, spot))
        else:
            thing.numbers.append(number)
        thing.size_m |= {name: row.numbers[name] for name in ("length_m", "width_m") if name in row.numbers}
    if 2 * len(lost) > len(rows):
        raise InputError(
            f"{lost[0].where}: no track is at that time and place, nor for {len(lost) - 1} more of the {len(rows)} "
            "named rows. Are the names of another recording? An object that was missed needs a radius_m"
        )
    return Matches(list(named.values()), lost)


def present_rows(matches: Matches, proposal: Proposal) -> list[Row]:
    """The names with this proposal's numbers: a row for each thing, then the marks, then the rows that are lost."""
    rows, added = [proposal.row(number + 1) for number in range(len(proposal.things))], list[Row]()
    for count, thing in enumerate(matches.named):
        track = str(min(thing.numbers)) if thing.numbers else f"added{count + 1}"
        for number in thing.numbers:
            row = rows[number - 1]
            rows[number - 1] = replace(row, track=track, kind=thing.kind, numbers={**row.numbers, **thing.size_m})
        added += [replace(row, track=track, vessel=proposal.vessels[spot.vessel]) for row, spot in thing.marks]
    return rows + added + [replace(row, track=f"lost{count + 1}") for count, row in enumerate(matches.lost)]


def _by_number(row: Row, proposal: Proposal) -> int:
    if not 1 <= int(row.track) <= len(proposal.things):
        raise InputError(f"{row.where}: there is no track {row.track}; they run from 1 to {len(proposal.things)}")
    return int(row.track)


def _spots(rows: Sequence[Row], proposal: Proposal) -> dict[int, Spot]:
    """By row, from the scan nearest its time."""
    vessels = np.array([_vessel(row, proposal.vessels) if row.is_placed else -1 for row in rows])
    times, nearest_s = np.array([row.numbers.get("time_s", 0.0) for row in rows]), np.full(len(rows), _WITHIN_S)
    spots = {}
    for each in proposal.scans() if (vessels >= 0).any() else ():
        apart_s = np.abs((times - each.scan.time_s + DAY_S / 2) % DAY_S - DAY_S / 2)
        for index in np.flatnonzero((vessels == each.vessel) & (apart_s < nearest_s)).tolist():
            nearest_s[index], spots[index] = apart_s[index], _spot(rows[index], each, proposal)
    return spots


def _vessel(row: Row, vessels: Sequence[str]) -> int:
    if len(vessels) == 1:
        return 0
    for spellings in (list(vessels), [name.lower() for name in vessels]):
        if found := [index for index, name in enumerate(spellings) if name in (row.vessel, row.vessel.lower())]:
            return found[0]
    raise InputError(f"{row.where}: the vessel must be one of {', '.join(vessels)}, not {row.vessel!r}")


def _spot(row: Row, each: TrackedScan, proposal: Proposal) -> Spot:
    level = np.array([row.numbers["x_m"], row.numbers["y_m"]])
    xy, yaw = each.to_map(level), each.ground[2] + math.radians(row.numbers.get("yaw_deg", 0.0))
    numbers, within_m = proposal.numbers(each), _WITHIN_M * proposal.scale
    gaps_m = np.append(np.where(numbers > 0, np.hypot(*(each.scan.xyz[:, :2] - level).T), np.inf), within_m)
    number = np.append(numbers, 0)[gaps_m.argmin()] or _by_box(xy, each, proposal.things, within_m)
    return Spot(each.vessel, each.frame, each.scan.time_s, xy, yaw, int(number))


def _by_box(xy: Array, each: TrackedScan, things: Sequence[Thing], within_m: float) -> int:
    """For a place with no return beside it: the middle of a hull, or a buoy that this scan missed."""
    best, time_s = 0, each.scan.time_s
    for number, thing in enumerate(things, 1):
        if thing.frame == each.frame and thing.path[0, TIME] - 2 < time_s < thing.path[-1, TIME] + 2:
            gap_m = math.dist(xy, thing.at(each.vessel, time_s)[0]) - thing.size_m[1] / 2
            best, within_m = (number, gap_m) if gap_m < within_m else (best, within_m)
    return best
