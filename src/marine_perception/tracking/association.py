"""Which points belong to which track."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.grid import by_label
from marine_perception.tracking.nearness import carried_boxes, gap_m, may_reach
from marine_perception.tracking.track import Track, gate_m, is_settled

_SAMPLES = 16
_ON_SPRAWL = 0.3
"""The share of a cluster that must lie on a quay to be part of it."""
_TOUCH_M = 0.3
_FRESH_S = 1.0


@njit(cache=True)
def assign(
    tracks: Array, xyz: Array, labels: Array, moored: Array, time_s: float, observer: Array
) -> tuple[Array, Array]:
    """The track of each point, or -1; and for each track the one that it shares a cluster with, or -1.

    A cluster goes whole to its likeliest track, unless it also touches live, well-founded ones: then each point goes
    to the nearest, so that two objects that pass close stay two.
    """
    owners, spans = np.full(len(xyz), -1, np.int32), np.full(len(tracks), -1)
    boxes, gates_m, rivals = carried_boxes(tracks, time_s), np.empty(len(tracks)), np.empty(len(tracks), np.int64)
    for t in range(len(tracks)):
        gates_m[t] = gate_m(tracks[t], time_s, math.hypot(boxes[t, 0] - observer[0], boxes[t, 1] - observer[1]))
    order, starts = by_label(labels, len(moored))
    for cluster in range(len(moored)):
        points = order[starts[cluster] : starts[cluster + 1]]
        if not len(points):
            continue
        best, touched = _claimants(tracks, boxes, gates_m, xyz, points, moored[cluster], time_s, rivals)
        for i in points:
            owners[i] = best
        for t in rivals[:touched]:
            if t != best:
                spans[t] = best
                if is_settled(tracks[t]) and tracks[t].confirmed and time_s - tracks[t].seen_s < _FRESH_S:
                    _contest(tracks, t, xyz, points, owners, time_s)
    return owners, spans


@njit(cache=True)
def _claimants(
    tracks: Array, boxes: Array, gates_m: Array, xyz: Array, points: Array, moored: bool, time_s: float, rivals: Array
) -> tuple[int, int]:
    """The likeliest track of a cluster, or -1. Writes all that it touches to `rivals`, and returns their number."""
    x, y, span_m, stride = xyz[points[0], 0], xyz[points[0], 1], 0.0, len(points) // _SAMPLES + 1
    for k in range(0, len(points), stride):
        span_m = max(span_m, math.hypot(xyz[points[k], 0] - x, xyz[points[k], 1] - y))
    best, best_claim, touched = -1, -np.inf, 0
    for t in range(len(tracks)):
        if not may_reach(boxes, t, x, y, span_m + gates_m[t]) or (moored and _is_quay(tracks[t])):
            continue
        track = tracks[t]
        inside, tried, nearest_m = 0, 0, np.inf
        for k in range(0, len(points), stride):
            gap = gap_m(track, xyz[points[k], 0], xyz[points[k], 1], time_s)
            inside, tried, nearest_m = inside + (gap < gates_m[t]), tried + 1, min(nearest_m, gap)
        if inside and (inside >= _ON_SPRAWL * tried or not track.cell_count):
            claim = (
                inside / tried - nearest_m + 0.02 * min(track.evidence, 30.0) - 0.2 * min(time_s - track.seen_s, 3.0)
            )
            if claim > best_claim:
                best, best_claim = t, claim
            if nearest_m < _TOUCH_M:
                rivals[touched] = t
                touched += 1
    return best, touched


@njit(cache=True)
def _is_quay(track: Track) -> bool:
    return track.shore or (track.cell_count > 0 and not (track.moored or track.moving))


@njit(cache=True)
def _contest(tracks: Array, rival: int, xyz: Array, points: Array, owners: Array, time_s: float) -> None:
    for i in points:
        gap = gap_m(tracks[rival], xyz[i, 0], xyz[i, 1], time_s)
        if gap < 3.0 and gap < gap_m(tracks[owners[i]], xyz[i, 0], xyz[i, 1], time_s):
            owners[i] = rival
