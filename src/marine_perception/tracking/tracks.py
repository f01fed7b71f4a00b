"""All the tracks of one vessel, and how a scan's clusters keep them up."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.tracking.association import Association
from marine_perception.tracking.kinship import duplicates
from marine_perception.tracking.track import Track

MAX_TRACKS = 1000


@dataclass(frozen=True, eq=False)
class Returns:
    """A scan's clustered points in the tracks' frame."""

    time_s: float
    observer: Array
    xyz: Array
    log_odds: Array
    """Of each point being solid."""
    age_s: Array
    source: Array
    vessels: tuple[str, ...]
    clusters: list[Array]
    """The indices of each cluster's points."""
    groups: list[int]
    """As in `Detections`."""


class Tracks:
    def __init__(self) -> None:
        self.all: list[Track] = []
        self.overflowed = False
        self._numbers = itertools.count(1)

    def update(self, returns: Returns) -> dict[Track, Track]:
        """Returns a stand-in for each new track that seems to have other parts, which holds them too, for this scan."""
        time_s = returns.time_s
        self.all = [track for track in self.all if not track.forgotten(time_s)]
        claims, left, spans = Association(self.all, time_s, returns.observer).assign(
            returns.xyz[:, :2].copy(), returns.clusters
        )
        for index, pieces in claims.items():
            self._feed(self.all[index], pieces[0] if len(pieces) == 1 else np.concatenate(pieces), returns)
        pairs = [(self.all[first], self.all[second]) for first, second in spans]
        wholes = self._start_tracks(left, returns)
        gone: set[Track] = set()
        for keeper, other in duplicates(self.all, pairs, time_s):
            if keeper not in gone and other not in gone:
                keeper.absorb(other, math.dist(keeper.box[:2], returns.observer))
                gone.add(other)
        self.all = [track for track in self.all if track not in gone]
        self.overflowed = len(self.all) > MAX_TRACKS
        if self.overflowed:
            self.all = sorted(self.all, key=lambda track: math.dist(track.box[:2], returns.observer))[:MAX_TRACKS]
        return wholes

    def _start_tracks(self, clusters: list[int], returns: Returns) -> dict[Track, Track]:
        born, parts = {}, defaultdict(list)
        for cluster in clusters:
            if returns.groups[cluster] == cluster:
                born[cluster] = Track(next(self._numbers), returns.time_s)
                self._feed(born[cluster], returns.clusters[cluster], returns)
            else:
                parts[returns.groups[cluster]].append(returns.clusters[cluster])
        self.all += born.values()
        wholes = {}
        for host in born.keys() & parts.keys():
            whole = wholes[born[host]] = Track(born[host].number, returns.time_s)
            self._feed(whole, np.concatenate([returns.clusters[host], *parts[host]]), returns)
        return wholes

    def _feed(self, track: Track, points: Array, returns: Returns) -> None:
        points = points[returns.log_odds[points] > track.least_log_odds]
        if not len(points):
            return
        log_odds = returns.log_odds[points]
        track.weigh(log_odds, returns.time_s)
        points = points[log_odds >= min(log_odds.max(), max(track.least_log_odds, 0.5))]
        xyz = returns.xyz[points]
        if track.moving:
            xyz[:, :2] += returns.age_s[points, None] * track.fitted
        for source in set(returns.source[points].tolist()):
            track.seen_by[returns.vessels[source]] = returns.time_s
        track.see(xyz, returns.time_s, math.dist(xyz[0, :2], returns.observer))
