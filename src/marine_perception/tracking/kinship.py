"""Joins the tracks that are one object: fragments of a hull, or its two sides as two vessels see them."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.tracking.nearness import carried_boxes, gap_m, may_reach
from marine_perception.tracking.track import Track, absorb, is_settled

_SCANS = 3
_SAME_SPEED = 0.6
_SEEN_S = 3.0
_RESOLVED_M = 50.0
_APART_SHARE = 0.5
_LONGEST_GAP_M = 30.0


@njit(cache=True)
def merge_duplicates(tracks: Array, spans: Array, time_s: float, observer: Array) -> Array:
    """Returns which tracks others have absorbed. `spans` is as `assign` gives it, for the tracks that it knew."""
    boxes, gone = carried_boxes(tracks, time_s), np.zeros(len(tracks), np.bool_)
    for t in range(len(tracks)):
        kin = spans[t] if t < len(spans) else -1
        for outer in range(len(tracks) if kin < 0 else 0):
            near = boxes[t, 3] < boxes[outer, 3] and may_reach(boxes, outer, boxes[t, 0], boxes[t, 1], 4.0)
            if near and _within(tracks[t], tracks[outer], boxes[t], time_s):
                kin = outer
        if kin < 0 or gone[t] or gone[kin]:
            continue
        keeper, other = (kin, t) if _standing(tracks[kin]) >= _standing(tracks[t]) else (t, kin)
        if _are_one(tracks[keeper], tracks[other]):
            absorb(tracks[keeper], tracks[other], math.hypot(boxes[t, 0] - observer[0], boxes[t, 1] - observer[1]))
            gone[other] = True
    return gone


@njit(cache=True)
def far_mates(tracks: Array, boxes: Array, velocities: Array, shown: Array) -> Array:
    """For each track, the one to report it with. `boxes` and `velocities` are in the level frame.

    Far off, a long hull returns only from its brightest parts, which keep their distance under way. They stay tracks
    of their own, so two boats in company part again as they come nearer.
    """
    mates = np.arange(len(tracks))
    for t in range(len(tracks)):
        reach_m = min(_APART_SHARE * (math.hypot(boxes[t, 0], boxes[t, 1]) - _RESOLVED_M), _LONGEST_GAP_M)
        for other in range(t if shown[t] and tracks[t].moving and reach_m > 0 else 0):
            dx, dy = boxes[t, 0] - boxes[other, 0], boxes[t, 1] - boxes[other, 1]
            abeam_m = abs(dx * velocities[t, 1] - dy * velocities[t, 0]) / math.hypot(
                velocities[t, 0], velocities[t, 1]
            )
            close = math.hypot(dx, dy) < reach_m and abeam_m < reach_m / 2
            if close and shown[other] and tracks[other].moving and _keep_pace(tracks[t], tracks[other], 2.5):
                mates[t] = mates[other]
    return mates


@njit(cache=True)
def uncovered(tracks: Array, boxes: Array, shown: Array) -> Array:
    """Those of `shown` that do not lie inside the box of a much larger one, which speaks for them."""
    kept, candidates = shown.copy(), np.flatnonzero(shown)
    for outer in candidates:
        x, y, length_m, width_m, yaw = (
            boxes[outer, 0],
            boxes[outer, 1],
            boxes[outer, 3],
            boxes[outer, 4],
            boxes[outer, 6],
        )
        cos, sin = math.cos(yaw), math.sin(yaw)
        for t in candidates[: len(candidates) if length_m > 1 and not tracks[outer].shore else 0]:
            dx, dy = boxes[t, 0] - x, boxes[t, 1] - y
            # A mast's tip may show beyond what is seen of its hull.
            aloft = boxes[t, 2] - boxes[t, 5] / 2 > boxes[outer, 2] - boxes[outer, 5] / 2 + 2.0
            margin_m = 0.2 + 0.06 * length_m * aloft
            inside = (
                abs(cos * dx + sin * dy) < length_m / 2 + margin_m and abs(cos * dy - sin * dx) < width_m / 2 + margin_m
            )
            kept[t] &= not (inside and boxes[t, 3] < 0.6 * length_m and (tracks[t].returns < tracks[outer].returns))
    return kept


@njit(cache=True)
def _standing(track: Track) -> float:
    return 2e9 * track.confirmed + 1e9 * is_settled(track) + track.hits


@njit(cache=True)
def _keep_pace(first: Track, second: Track, tolerance: float) -> bool:
    apart = math.hypot(first.velocity[0] - second.velocity[0], first.velocity[1] - second.velocity[1])
    return apart < tolerance * _SAME_SPEED


@njit(cache=True)
def _are_one(keeper: Track, other: Track) -> bool:
    """A young track gives way at once; an old one only if it moves alike, and after several scans."""
    if (keeper.moored and other.cell_count) or (other.moored and keeper.cell_count):
        return False
    if not (is_settled(other) and other.confirmed):
        return True
    if not _keep_pace(keeper, other, 1.0) or (keeper.cell_count > 0) != (other.cell_count > 0):
        return False
    other.kin_scans, other.kin_number = 1 + other.kin_scans * (other.kin_number == keeper.number), keeper.number
    return other.kin_scans >= _SCANS


@njit(cache=True)
def _within(inner: Track, outer: Track, box: Array, time_s: float) -> bool:
    stale = time_s - min(inner.seen_s, outer.seen_s) > 1.0
    if not outer.confirmed or (stale and (inner.moving or outer.moving)):
        return False
    gap = gap_m(outer, box[0], box[1], time_s)
    for cell in range(0, inner.cell_count, 4):
        gap = min(gap, gap_m(outer, inner.cells[cell, 0], inner.cells[cell, 1], time_s))
    if gap < 0.4 or outer.cell_count:
        return gap < 0.6
    # A hull's outline may hold only the side that has been seen. The rest of it lies within a beam of that.
    other_side = inner.box[3] > 0.25 * outer.box[3]
    for vessel in range(len(inner.seen_by_s)):
        other_side &= min(inner.seen_by_s[vessel], outer.seen_by_s[vessel]) < time_s - _SEEN_S
    return outer.box[4] + gap < 0.36 * outer.box[3] and (other_side or (outer.moving and inner.moving))
