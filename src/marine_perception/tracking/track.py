"""One object over time, in a frame fixed to the ground. A `track` is a row of `table.TRACK`."""

import math
from typing import Any

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.grid import cell_numbers
from marine_perception.segment.boxes import fit_box
from marine_perception.tracking.envelope import (
    AXES,
    DIRECTIONS,
    fit_velocity,
    footprint,
    make_view,
    slower_end,
    steadiness,
)
from marine_perception.tracking.table import MAX_CELLS, MAX_VIEWS

Track = Any
_SPRAWL_M = 15.0
"""Longer things are known by their points, since a box round them may hold open water."""
_RAGGED_M = 22.0
_WINDOW_S = 2.6
_MIN_WINDOW_S = 1.2
_SPARSE_WINDOW_S = 6.0
_CELL_LIFE_S = 1.5
_MIN_VIEWS = 8
_CONFIRMED = 4.0
_MAX_EVIDENCE = 60.0
_QUALITY_SPREAD = 3.0
MIN_SPEED = 0.3
_LONG_UNDER_WAY = 30
_STEADY = 2.4
_MOVED_M = 0.55
"""More than a moored buoy swings with the waves."""


@njit(cache=True)
def is_settled(track: Track) -> bool:
    """Whether it has been seen long enough to know if it moves."""
    return track.hits >= 4 and track.seen_s - track.born_s > 0.75


@njit(cache=True)
def gate_m(track: Track, time_s: float, range_m: float) -> float:
    """How far outside its carried outline a return of it may lie."""
    if is_settled(track):
        speed, most_m = (0.7, 2.5) if track.moving else (0.25, 1.0)
    else:
        speed, most_m = 1.0 if track.evidence < 1 else 6.0 if track.hits < 3 else 3.0, 3.0
    return 0.6 + 0.01 * min(range_m, 150.0) + min(speed * (time_s - track.seen_s), most_m)


@njit(cache=True)
def least_log_odds(track: Track) -> float:
    """A return much less sure than the track's usual ones is of its wake or its spray."""
    return min(track.quality - _QUALITY_SPREAD, 2.5) if track.confirmed else -np.inf


@njit(cache=True)
def weigh(track: Track, count: int, mean: float, best: float, time_s: float) -> None:
    """Takes the log odds of a view's points. Their errors go together, so many count for little more than a few."""
    unseen_s, share = time_s - track.seen_s, max(1 / (track.hits + 1), 0.15)
    kept = track.evidence * math.exp(-unseen_s / (30.0 if track.confirmed else 2.0))
    track.evidence = min(max(kept + mean * min(0.4 + 0.2 * count, 1.6), -4.0), _MAX_EVIDENCE)
    track.confirmed = track.evidence > (0.0 if track.confirmed else _CONFIRMED)
    track.quality += share * (best - track.quality)
    track.mean_log_odds += share * (mean - track.mean_log_odds)
    track.recent_hits = track.recent_hits * math.exp(-unseen_s) + 1
    track.returns, track.last_returns, track.most_returns = track.returns + count, count, max(track.most_returns, count)


@njit(cache=True)
def see(track: Track, xyz: Array, age_s: Array, time_s: float, range_m: float) -> None:
    """Takes a view's points into the track's shape and motion."""
    _carry_cells(track, time_s)
    track.hits, track.seen_s = track.hits + 1, time_s
    _drop_views(track, MAX_VIEWS - 1)
    make_view(xyz, age_s, track.velocity, time_s, track.views[track.view_count])
    track.view_count += 1
    _refit(track, range_m)
    if track.box[3] > _SPRAWL_M:
        _add_cells(track, xyz)
    else:
        track.cell_count = 0


@njit(cache=True)
def absorb(track: Track, other: Track, range_m: float) -> None:
    """Takes in another track of the same object, unless that one is too doubtful to trust with its shape."""
    doubtful = not other.confirmed or other.quality < track.quality - _QUALITY_SPREAD / 2
    if doubtful or (track.moving and not other.moving):
        return
    _carry_cells(track, max(track.seen_s, other.seen_s))
    track.evidence, track.seen_s = max(track.evidence, other.evidence), max(track.seen_s, other.seen_s)
    for vessel in range(len(track.seen_by_s)):
        track.seen_by_s[vessel] = max(track.seen_by_s[vessel], other.seen_by_s[vessel])
    _drop_views(track, MAX_VIEWS - min(other.view_count, MAX_VIEWS // 2))
    _drop_views(other, MAX_VIEWS - track.view_count)
    mine, theirs = track.view_count - 1, other.view_count - 1
    track.view_count += other.view_count
    while theirs >= 0:
        later = mine >= 0 and track.views[mine, -1] > other.views[theirs, -1]
        _copy(track.views[mine] if later else other.views[theirs], track.views[mine + theirs + 1])
        mine, theirs = mine - later, theirs - (not later)
    _refit(track, range_m)
    if track.cell_count:
        _add_cells(track, other.cells[: other.cell_count])


@njit(cache=True)
def _refit(track: Track, range_m: float) -> None:
    views, corners = track.views[: track.view_count], np.empty((DIRECTIONS, 3))
    # What has lain still for a while is asked again at every other view only.
    resting = track.view_count > 2 * _MIN_VIEWS and track.stirred == 0 and track.hits % 2 == 1
    if len(views) < 3:
        track.covariance[0, 0] = track.covariance[1, 1] = 10.0
    elif not resting:
        _fit_motion(track, range_m, footprint(views, track.fitted, corners))
    footprint(views, track.velocity, corners)
    fit_box(corners, track.box)
    for d in range(DIRECTIONS):
        track.reach[d] = (corners[d, 0] - track.box[0]) * AXES[d, 0] + (corners[d, 1] - track.box[1]) * AXES[d, 1]


@njit(cache=True)
def _fit_motion(track: Track, range_m: float, length_m: float) -> None:
    views, softness_m = track.views[: track.view_count], 0.1 + 0.001 * range_m + 0.005 * length_m
    moved_m, reaching = fit_velocity(views, track.fitted, softness_m, track.moving, track.covariance)
    significance = moved_m / (_MOVED_M + 0.003 * range_m + 0.04 * length_m)
    speed, trend = math.hypot(track.fitted[0], track.fitted[1]), steadiness(views)
    # The seen stretch of a shore slides as the vessel moves, but raggedly or at one end only. A hull does neither.
    ragged = (
        length_m > _RAGGED_M
        and track.stirred < _LONG_UNDER_WAY
        and not (
            reaching > (0.15 if track.moving else 0.35)
            and is_settled(track)
            and slower_end(views, track.fitted) > (0.4 if track.moving else 0.6) * speed
        )
    )
    if track.moving:
        stirs = speed > MIN_SPEED and (significance > 0.2 or trend > 4) and not ragged
    else:
        stirs = speed > 1.15 * MIN_SPEED and (significance > 0.85 or speed * trend > _STEADY) and not ragged
    # Where the motion is plain, fewer views are enough, and follow a change of speed sooner.
    track.haste_s = min(
        max(track.haste_s + (0.1 if trend > (15 if track.moving else 6) and speed > 0.15 else -0.1), 0.0),
        _WINDOW_S - _MIN_WINDOW_S,
    )
    track.stirred = track.stirred + 1 if stirs else 0
    track.moving = stirs and (track.moving or track.stirred >= 2 or (significance > 2 and track.view_count > 3))
    track.velocity[0], track.velocity[1] = track.fitted[0] * track.moving, track.fitted[1] * track.moving


@njit(cache=True)
def _drop_views(track: Track, most: int) -> None:
    """Keeps the recent views, and older ones of what is seldom hit."""
    first = max(track.view_count - most, 0)
    while first < track.view_count:
        age_s = track.seen_s - track.views[first, -1]
        if age_s < (_SPARSE_WINDOW_S if track.view_count - first < _MIN_VIEWS else _WINDOW_S - track.haste_s):
            break
        first += 1
    track.view_count -= first
    for view in range(track.view_count if first else 0):
        _copy(track.views[view + first], track.views[view])


@njit(cache=True)
def _carry_cells(track: Track, time_s: float) -> None:
    for cell in range(track.cell_count):
        for axis in range(2):
            track.cells[cell, axis] += track.velocity[axis] * (time_s - track.seen_s)


@njit(cache=True)
def _add_cells(track: Track, xyz: Array) -> None:
    spots = np.empty((len(xyz) + track.cell_count, 3))
    for i in range(len(xyz)):
        spots[i, 0], spots[i, 1], spots[i, 2] = xyz[i, 0], xyz[i, 1], track.seen_s
    for cell in range(track.cell_count):
        _copy(track.cells[cell], spots[len(xyz) + cell])
    # A long shore gets coarser cells, so that all of it is kept.
    track.cell_m, count = max(track.cell_m / 1.5, 1.0), 0
    cells, _, keys = cell_numbers(spots, track.cell_m)
    while len(keys) > MAX_CELLS:
        track.cell_m *= 1.5
        cells, _, keys = cell_numbers(spots, track.cell_m)
    newest = -1
    for i in range(len(spots)):
        if cells[i] > newest and spots[i, 2] > track.seen_s - _CELL_LIFE_S:
            _copy(spots[i], track.cells[count])
            count += 1
        newest = max(newest, cells[i])
    track.cell_count = count


@njit(cache=True)
def _copy(source: Array, target: Array) -> None:
    """Slice assignment does the same, and takes seconds longer to compile."""
    for i in range(len(source)):
        target[i] = source[i]
