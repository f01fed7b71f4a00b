"""Which points belong to which track."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from marine_perception.arrays import Array
from marine_perception.tracking.track import Track

_SAMPLES = 24
_ON_SPRAWL = 0.4
"""The share of a cluster that must lie on a quay to be part of it. A moored boat only touches it."""
_FRESH_S = 1.0


class Association:
    """The tracks as predicted for one scan."""

    def __init__(self, tracks: Sequence[Track], time_s: float, observer: Array) -> None:
        self._tracks, self._time_s = tracks, time_s
        self.boxes = carried_boxes(tracks, time_s)
        ranges_m = np.hypot(*(self.boxes[:, :2] - observer).T).tolist()
        self._gates_m = np.array(
            [track.gate_m(time_s, min(range_m, 100.0)) for track, range_m in zip(tracks, ranges_m, strict=True)]
        )
        self._trees = {index: KDTree(track.points(time_s)) for index, track in enumerate(tracks) if track.cells}

    def assign(
        self, xy: Array, clusters: list[Array]
    ) -> tuple[dict[int, list[Array]], list[int], list[tuple[int, int]]]:
        """Points by track index; the clusters that are left; and the pairs of tracks that one cluster spans."""
        claims: dict[int, list[Array]] = defaultdict(list)
        if not self._tracks or not clusters:
            return claims, list(range(len(clusters))), []
        samples = [points[:: len(points) // _SAMPLES + 1] for points in clusters]
        sizes = np.array([len(sample) for sample in samples])
        starts = np.cumsum(sizes) - sizes
        gaps = self._gaps_m(xy[np.concatenate(samples)], np.arange(len(self._tracks)))
        shares = np.add.reduceat(gaps < self._gates_m, starts, dtype=float) / sizes[:, None]
        nearest = np.minimum.reduceat(gaps, starts)
        sprawling = list(self._trees)
        shares[:, sprawling] *= (
            shares[:, sprawling] >= np.where(sizes < _SAMPLES / 2, _ON_SPRAWL, _ON_SPRAWL / 2)[:, None]
        )
        left, spans = [], []
        for cluster, (points, count) in enumerate(
            zip(clusters, np.count_nonzero(shares, axis=1).tolist(), strict=True)
        ):
            if count == 0:
                left.append(cluster)
            elif count == 1:
                claims[int(shares[cluster].argmax())].append(points)
            else:
                rivals = self._rivals(shares[cluster], nearest[cluster])
                owners = self._gaps_m(xy[points], rivals).argmin(axis=1) if len(rivals) > 1 else np.zeros(len(points))
                for place, index in enumerate(rivals.tolist()):
                    if (owners == place).any():
                        claims[index].append(points[owners == place])
                spans += [
                    (int(rivals[0]), index)
                    for index in np.flatnonzero((shares[cluster] > 0) & (nearest[cluster] < 0.3)).tolist()
                    if index != rivals[0]
                ]
        return claims, left, spans

    def _rivals(self, shares: Array, nearest_m: Array) -> Array:
        """The likeliest track, then the live, well-founded ones that the cluster also touches."""
        claimants = np.flatnonzero(shares).tolist()
        tracks = self._tracks
        best = max(
            claimants,
            key=lambda i: (
                shares[i]
                - nearest_m[i]
                + 0.02 * min(tracks[i].evidence, 30)
                - 0.2 * min(self._time_s - tracks[i].seen_s, 3)
            ),
        )
        others = [
            i
            for i in claimants
            if i != best
            and nearest_m[i] < 0.3
            and tracks[i].settled
            and tracks[i].confirmed
            and self._time_s - tracks[i].seen_s < _FRESH_S
        ]
        return np.array([best, *others])

    def _gaps_m(self, xy: Array, indices: Array) -> Array:
        gaps = box_gaps_m(xy, self.boxes[indices])
        for column, index in enumerate(indices.tolist()):
            if index in self._trees:
                near = gaps[:, column] < self._gates_m[index]
                # Remembered points are a metre apart.
                gaps[near, column] = np.maximum(self._trees[index].query(xy[near])[0] - 0.4, 0.0)
        return gaps


def carried_boxes(tracks: Sequence[Track], time_s: float) -> Array:
    boxes = np.array([track.box for track in tracks]).reshape(-1, 7)
    for index, track in enumerate(tracks):
        if track.moving:
            boxes[index, :2] += track.fitted * (time_s - track.seen_s)
    return boxes


@njit(cache=True, fastmath=True)
def box_gaps_m(xy: Array, boxes: Array) -> Array:
    """From each point to each box; 0 inside it."""
    gaps = np.empty((len(xy), len(boxes)))
    for b in range(len(boxes)):
        cos, sin = math.cos(boxes[b, 6]), math.sin(boxes[b, 6])
        for i in range(len(xy)):
            x, y = xy[i, 0] - boxes[b, 0], xy[i, 1] - boxes[b, 1]
            along, across = abs(cos * x + sin * y) - boxes[b, 3] / 2, abs(cos * y - sin * x) - boxes[b, 4] / 2
            gaps[i, b] = math.sqrt(max(along, 0.0) ** 2 + max(across, 0.0) ** 2)
    return gaps
