"""A track's class, built up from the buoy segmenter's labels of its points over scans and vessels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.messages import BuoyCloud, Obstacle

_MIN_SCANS = 4
_MEMORY = 15
"""The running mean is over about this many scans with returns. Later scans count more: they rest on more views."""
_FORGET_S = 30.0
_NEAR_M, _FAR_M = 30.0, 45.0
_SURE_NEAR, _SURE_FAR = 0.5, 0.85
"""The probability at which a class is given. Far off there is time to wait for more."""
_KEPT = 0.1
"""A class is kept until its probability is this much lower than that."""
_MAX_LENGTH_M, _MAX_SPEED = 3.5, 1.0


@dataclass
class _Evidence:
    sphere: float = 0.0
    cylinder: float = 0.0
    scans: int = 0
    seen_s: float = 0.0
    kind: str = "unknown"


class BuoyClasses:
    def __init__(self) -> None:
        self._tracks: dict[int, _Evidence] = {}
        self._swept_s = 0.0

    def weigh(self, owners: Array, cloud: BuoyCloud, time_s: float) -> None:
        """Takes a scan. `owners` is the track number of each point, or 0."""
        numbers, index = np.unique(owners, return_inverse=True)
        weights = cloud.solid**2 + 1e-6
        total, sphere, cylinder = (np.bincount(index, weights * p) for p in (1.0, cloud.sphere, cloud.cylinder))
        for number, *found in zip(
            numbers.tolist(), (sphere / total).tolist(), (cylinder / total).tolist(), strict=True
        ):
            track = self._tracks.setdefault(number, _Evidence())
            track.scans, track.seen_s = track.scans + 1, time_s
            share = max(3 / (track.scans + 2), 1 / _MEMORY)
            track.sphere += share * (found[0] - track.sphere)
            track.cylinder += share * (found[1] - track.cylinder)
        if time_s - self._swept_s > _FORGET_S:
            self._tracks = {number: track for number, track in self._tracks.items() if track.seen_s > self._swept_s}
            self._swept_s = time_s

    def named(self, obstacles: list[Obstacle]) -> list[Obstacle]:
        """The same obstacles, with a buoy's class in place of `unknown` where the evidence is there."""
        kinds = (self._kind(each) if each.kind == "unknown" else each.kind for each in obstacles)
        return [o if kind == o.kind else replace(o, kind=kind) for o, kind in zip(obstacles, kinds, strict=True)]

    def _kind(self, obstacle: Obstacle) -> str:
        track = self._tracks.get(obstacle.id)
        under_way = obstacle.moving and obstacle.velocity is not None and math.hypot(*obstacle.velocity) > _MAX_SPEED
        if track is None or track.scans < _MIN_SCANS or obstacle.length > _MAX_LENGTH_M or under_way:
            return "unknown"
        far = min(max((math.hypot(obstacle.x, obstacle.y) - _NEAR_M) / (_FAR_M - _NEAR_M), 0.0), 1.0)
        probability, kind = max((track.sphere, "sphere_buoy"), (track.cylinder, "cylinder_buoy"))
        needed = _SURE_NEAR + far * (_SURE_FAR - _SURE_NEAR) - _KEPT * (kind == track.kind)
        track.kind = kind if probability > needed else "unknown"
        return track.kind
