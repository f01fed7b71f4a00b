"""Chooses the points that are worth the radio's bytes, and how finely each is sent.

Each thing is sampled evenly in space, at a spacing that grows with its size: a buoy or a far ship keeps its few points,
and a quay or a near ship gives up most of its many. What partners see little or nothing of is sampled more closely.
A partner's own points say what it sees, so there is no request, and no round trip to wait for or to lose.
"""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.grid import cell_numbers
from marine_perception.link import points
from marine_perception.messages import Alignment, Cloud, Ego, PartnerReport, Segments
from marine_perception.placing import PARTNER_LIFETIME_NS, relative_pose
from marine_perception.segment.bounds import bounds
from marine_perception.segment.dbscan import dbscan
from marine_perception.segment.paper import likely_solid
from marine_perception.settings import Settings

LONGEST_SHIP_M = 400.0
_SHORE_SPACING = 2.0
"""What is longer than any ship is sampled this much more widely. It still serves to align the views."""
_GAP_SHARE = 1 / 150
"""Of the LiDAR's range: points that lie closer together than this are one thing."""
_WELL_SEEN = 12
_UNSEEN_WORTH = 2.0
"""In halvings of the volume that one point stands for."""
_SURE = 0.95
_COARSE_FROM_STEPS = 40
_CELLS = 2**14
_SPREAD = (np.arange(_CELLS)[:, None] >> np.arange(14) & 1) @ 8 ** np.arange(14)
"""Each number with its bits three places apart, for Morton codes."""
_GOLDEN = 0.6180339887


class Thinner:
    def __init__(self, settings: Settings) -> None:
        self._gap_m = _GAP_SHARE * settings.lidar.max_range_m
        self._as_in_paper = settings.perception.method == "paper"
        self._heard: dict[str, list[PartnerReport]] = {}
        """The packets of each partner's newest points."""
        self._rng = np.random.default_rng(0)

    def notice(self, report: PartnerReport) -> None:
        if len(report.xyz):
            known = self._heard.get(report.vessel, [])
            self._heard[report.vessel] = (
                [*known[-50:], report] if known and known[0].time_ns == report.time_ns else [report]
            )

    def blocks(
        self, ego: Ego, segments: Segments, alignment: Alignment, cloud: Cloud, room_bytes: list[int]
    ) -> list[bytes]:
        """Packed points, with z from the water: a block for each room that they need; empty if it is too small."""
        # In the paper's method, what is too sparse for one view may make a cluster in two.
        kept = likely_solid(cloud) if self._as_in_paper else segments.labels >= 0
        rooms = [max(room - points.HEADER_BYTES, 0) for room in room_bytes]
        if not kept.any() or sum(rooms) < points.FINE_BYTES:
            return []
        xyz, solid = cloud.xyz.compress(kept, axis=0) - np.array((0, 0, ego.water_z_m), np.float32), cloud.solid[kept]
        things = dbscan(xyz[:, :2], self._gap_m, 1)
        low, high = bounds(xyz, things)
        lengths_m = np.hypot(*(high - low)[:, :2].T)
        step_m = (high.max(axis=0) - low.min(axis=0))[:2].max() / points.COARSE_STEPS
        coarse = (solid > _SURE) & (lengths_m > _COARSE_FROM_STEPS * step_m)[things]
        costs, chosen = np.where(coarse, points.COARSE_BYTES, points.FINE_BYTES), np.arange(len(xyz))
        if costs.sum() > sum(rooms):
            worth = self._coverage(xyz, things, low, lengths_m)
            worth += _UNSEEN_WORTH * self._unseen(ego, alignment, xyz, things)[things]
            chosen = _best(worth, costs, sum(rooms))
        hands = _deal(chosen, costs, rooms)
        return [points.pack(xyz[each], solid[each], coarse[each]) if len(each) else b"" for each in hands]

    def _coverage(self, xyz: Array, things: Array, low: Array, lengths_m: Array) -> Array:
        """For each point, log2 of the volume of the largest octree cell that it is first in, by its thing's spacing.

        The points above any value are therefore one for each cell of some size. The cells move from scan to scan, so
        a partner's tracker is sent other points each time.
        """
        spacing = np.sqrt(lengths_m.clip(0.3, LONGEST_SHIP_M)) * np.where(lengths_m > LONGEST_SHIP_M, _SHORE_SPACING, 1)
        cells = (xyz - low.take(things, axis=0)) * (64 / spacing)[things, None] + self._rng.uniform(0, 256, 3)
        x, y, z = _SPREAD[np.minimum(cells, _CELLS - 1).astype(np.int64).T]
        keys = things.astype(np.int64) << 42 | x << 2 | y << 1 | z
        order = np.argsort(keys)
        keys, worth = keys[order], np.empty(len(xyz))
        worth[order] = np.minimum(np.frexp(keys ^ np.append(2**62, keys[:-1]))[1], 43)
        return worth + self._rng.random(len(xyz))

    def _unseen(self, ego: Ego, alignment: Alignment, xyz: Array, things: Array) -> Array:
        """For each thing, from 0 if every partner has sent many points of it, to 1 if none has sent any."""
        self._heard = {
            name: known
            for name, known in self._heard.items()
            if abs(ego.time_ns - known[0].time_ns) < PARTNER_LIFETIME_NS
        }
        views = []
        for partner in alignment.partners:
            if (known := self._heard.get(partner.vessel)) and ego.odometry and alignment.correction:
                origin, yaw = relative_pose(ego.odometry, alignment.correction, known[0].odometry, partner.correction)
                itself = np.zeros((10 * _WELL_SEEN, 2))
                views.append(
                    np.vstack([itself, *(each.xyz[:, :2] for each in known)]) @ planar_rotation(yaw).T + origin
                )
        if not views:
            return np.zeros(things.max() + 1)
        cell = cell_numbers(np.vstack([xyz[:, :2], *views]).astype(np.float32), 3 * self._gap_m)[0]
        mine, *theirs = np.split(cell, np.cumsum([len(xyz), *map(len, views[:-1])]))
        own = np.bincount(mine)
        seen = [np.bincount(things, (np.bincount(each, minlength=len(own))[: len(own)] / own)[mine]) for each in theirs]
        return np.asarray(np.mean(_WELL_SEEN / (_WELL_SEEN + np.array(seen)), axis=0))


def _best(worth: Array, costs: Array, room: int) -> Array:
    """The points of most worth that fit, in their own order."""
    most = min(room // points.COARSE_BYTES, len(worth) - 1)
    best = np.argpartition(-worth, most)[: most + 1]
    best = best[np.argsort(-worth[best])]
    return np.sort(best[np.cumsum(costs[best]) <= room])


def _deal(chosen: Array, costs: Array, rooms: list[int]) -> list[Array]:
    """Neighbouring points go to different packets, so that a lost packet thins every thing and removes none."""
    left, hands = chosen[np.argsort(np.arange(len(chosen)) * _GOLDEN % 1.0)], []
    for room in rooms:
        if not len(left):
            break
        count = int(np.searchsorted(np.cumsum(costs[left[:room]]), room, side="right"))
        hands.append(left[:count])
        left = left[count:]
    return hands
