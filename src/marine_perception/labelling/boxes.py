"""A named thing's size, from all its views, and its box in each scan."""

from array import array
from functools import cached_property

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.views import CORE
from marine_perception.geometry import planar_rotation, wrap
from marine_perception.labelling.matching import Named
from marine_perception.labelling.scans import TrackedScan
from marine_perception.labelling.things import Thing

_MOST_SLENDER = {"cargo_ship": 7.0, "engineering_ship": 4.5, "tour_boat": 5.0}
"""Length over beam. A hull that only ever showed one side is taken to be at least this wide."""
_SMALL_CRAFT = 3.5
_SUREST, _RETURNS, _LENGTH, _WIDTH, _TOP = range(5)


class Body:
    """`measure` every view before asking anything else."""

    def __init__(self, named: Named, thing: Thing) -> None:
        self.named, self.thing, self._rows = named, thing, array("f")

    def measure(self, each: TrackedScan, points: Array) -> None:
        solid = each.scan.solid[points]
        xyz = each.scan.xyz[points[solid >= CORE * solid.max()]]
        extents = np.ptp(xyz[:, :2] @ planar_rotation(self._pose(each)[1]), axis=0)
        self._rows.extend((solid.max(), len(xyz), *extents, _top_m(xyz)))

    @property
    def views(self) -> int:
        return len(self._rows) // (_TOP + 1)

    @property
    def most_returns(self) -> int:
        return int(self._table[:, _RETURNS].max(initial=0))

    def core(self, each: TrackedScan, points: Array) -> Array:
        """Its points less the foam round it."""
        return points[each.scan.solid[points] >= self._least_solid]

    def box(self, each: TrackedScan, points: Array) -> Array:
        """In the scan's level frame. What the tracker's box lacks is added on the side that the LiDAR cannot see."""
        (centre, yaw), (length, width, height) = self._pose(each), self._size_m
        turn, half = planar_rotation(yaw), np.array([length, width]) / 2
        xy, centre = each.scan.xyz[points, :2] @ turn, centre @ turn
        low, high = xy.min(axis=0), xy.max(axis=0)
        away = (low > 0).astype(float) - (high < 0)
        centre += away * np.maximum(half - self.thing.size_m / 2, 0)
        limits = np.sort([high - half, low + half], axis=0)
        centre = np.where(high - low < 2 * half, centre.clip(*limits), limits.mean(axis=0))
        if width > length:
            length, width, yaw = width, length, yaw + np.pi / 2
        return np.array([*(turn @ centre), height / 2, length, width, height, wrap(yaw)])

    def _pose(self, each: TrackedScan) -> tuple[Array, float]:
        centre, yaw = self.thing.at(each.vessel, each.scan.time_s)
        return each.from_map(centre), yaw - each.ground[2]

    @cached_property
    def _table(self) -> Array:
        return np.array(self._rows).reshape(-1, _TOP + 1)

    @cached_property
    def _least_solid(self) -> float:
        return CORE * float(np.quantile(self._table[:, _SUREST], 0.9))

    @cached_property
    def _size_m(self) -> tuple[float, float, float]:
        views = self._table[self._table[:, _SUREST] >= self._least_solid]
        views = views[views[:, _RETURNS] >= np.median(views[:, _RETURNS])]
        length, width = np.quantile(views[:, _LENGTH:_TOP], 0.8, axis=0).clip(0.2).tolist()
        height = max(float(np.quantile(views[:, _TOP], 0.97)), 0.2)  # In most views no ring meets the very top.
        if not self.named.marks:
            length, width = np.maximum((length, width), self.thing.size_m).tolist()
        length = self.named.size_m.get("length_m", length) if not self.named.marks else length
        width = max(width, length / _MOST_SLENDER.get(self.named.kind, _SMALL_CRAFT))
        return length, self.named.size_m.get("width_m", width), height


def _top_m(xyz: Array) -> float:
    """Thin masts are not part of a box: it ends where the returns above first spread out."""
    xyz = xyz[np.argsort(-xyz[:, 2])][int(0.015 * len(xyz)) :]
    spread_m = np.hypot(*(np.maximum.accumulate(xyz[:, :2]) - np.minimum.accumulate(xyz[:, :2])).T)
    return float(xyz[np.argmax(spread_m >= 0.06 * spread_m[-1]), 2])
