"""What the page draws: each thing's points gathered over its views, and a map of all returns. Both are bounded."""

import math
from collections import Counter
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.views import CORE
from marine_perception.geometry import planar_rotation
from marine_perception.labelling.following import TIME, X, Y
from marine_perception.labelling.names import DAY_S
from marine_perception.labelling.proposal import Proposal
from marine_perception.labelling.scans import EARTH, TrackedScan, members, read_passages
from marine_perception.labelling.things import Thing

_POINTS, _PATH_POINTS = 1200, 120
_SMALL_M = 1.6
_CELL_M, _MOST_CELLS = 0.2, 120_000
_X, _Y, _WEIGHT, _NUMBER, _SCAN = range(5)


def draw(proposal: Proposal) -> dict[str, Any]:
    """JSON values. Places are whole centimetres."""
    rng, frames = np.random.default_rng(0), Counter(thing.frame for thing in proposal.things)
    frame = EARTH if frames[EARTH] or not frames else frames.most_common(1)[0][0]
    portraits, chart = [_Portrait(thing) for thing in proposal.things], _Chart(_CELL_M * proposal.scale)
    for passage in read_passages(proposal.folder):
        for each in passage:
            numbers = proposal.numbers(each) * (each.scan.source == 0)
            for number, points in members(numbers):
                portraits[number - 1].add(each, points, rng)
            if each.frame == frame or not frames:
                chart.add(each, numbers)
        chart.merge()
    return {"things": [portrait.as_json(frame) for portrait in portraits], "frame": frame, **chart.as_json()}


class _Portrait:
    """A sample of a thing's points that favours its best views."""

    def __init__(self, thing: Thing) -> None:
        self._thing, self._scans = thing, 0
        self._small = thing.size_m[0] < _SMALL_M and thing.guess != "shore"
        self._rows = np.zeros((0, 4))

    def add(self, each: TrackedScan, points: Array, rng: np.random.Generator) -> None:
        solid = each.scan.solid[points]
        xyz = each.scan.xyz[points[solid >= CORE * solid.max()]]
        keys = rng.exponential(size=len(xyz)) / (solid.max() + 1e-3) ** 2
        rows = np.vstack([self._rows, np.column_stack([self._aligned(each, xyz[:, :2]), xyz[:, 2], keys])])
        self._rows = rows[np.argpartition(rows[:, 3], _POINTS)[:_POINTS]] if len(rows) > _POINTS else rows
        self._scans += 1

    def _aligned(self, each: TrackedScan, xy: Array) -> Array:
        """A small thing is drawn as the LiDAR saw it, which shows its outline; a large one along its length."""
        if self._small:
            xy = xy @ planar_rotation(math.atan2(xy[0, 1], xy[0, 0]) - math.pi / 2)
            return xy - ((xy[:, 0].min() + xy[:, 0].max()) / 2, xy[:, 1].min())
        centre, yaw = self._thing.at(each.vessel, each.scan.time_s)
        return (each.to_map(xy) - (centre if self._thing.moving else self._thing.place)) @ planar_rotation(yaw)

    def as_json(self, frame: int) -> dict[str, Any]:
        thing, xyz = self._thing, self._rows[:, :3]
        path = max(thing.paths.values(), key=len)
        return {
            "points": _centimetres(xyz),
            "path": _centimetres(path[:: len(path) // _PATH_POINTS + 1, X : Y + 1]) if thing.frame == frame else [],
            "small": bool(self._small),
            "moving": thing.moving,
            "scans": self._scans,
            "seconds": round(float(np.ptp(thing.path[:, TIME])), 1),
        }


class _Chart:
    """Cells of the ground with their summed returns. Each knows a scan that hit it, which gives a click its time."""

    def __init__(self, cell_m: float) -> None:
        self._cell_m, self._parts = cell_m, [np.zeros((0, 5))]
        self._scans: list[tuple[float, ...]] = []

    def add(self, each: TrackedScan, numbers: Array) -> None:
        own = each.scan.source == 0
        xy, scan = each.to_map(each.scan.xyz[own, :2]), np.full(own.sum(), len(self._scans))
        self._parts.append(np.column_stack([xy, each.scan.solid[own], numbers[own], scan]))
        self._scans.append((each.vessel, each.scan.time_s % DAY_S, *each.ground.tolist()))

    def merge(self) -> None:
        rows = np.concatenate(self._parts)
        rows = rows[np.argsort(-rows[:, _WEIGHT], kind="stable")]
        keys = np.floor(rows[:, :_WEIGHT] / self._cell_m).astype(np.int64) @ (1 << 32, 1)
        _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
        weights, rows = np.bincount(cells, rows[:, _WEIGHT], len(firsts)), rows[firsts]
        rows[:, _WEIGHT] = weights
        # What is proposed already gives way first: the map is there to show what is not.
        worth = np.where(rows[:, _NUMBER] > 0, np.minimum(weights, 20) / 10, weights)
        self._parts = [rows[np.argsort(-worth, kind="stable")[:_MOST_CELLS]]]

    def as_json(self) -> dict[str, Any]:
        rows = self._parts[0]
        cells = rows * (100, 100, 10, 1, 1)
        return {"cells": cells.round().astype(int).ravel().tolist(), "scans": np.round(self._scans, 4).tolist()}


def _centimetres(metres: Array) -> list[int]:
    return (100 * metres).round().astype(int).ravel().tolist()
