"""What the judge is told of each track. The same code serves training."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.tracking.nearness import FAR_M, gap_m, may_reach
from marine_perception.tracking.track import Track

NAMES = (
    "hits", "age", "unseen", "evidence", "quality", "mean_log_odds", "returns", "last_returns", "most_returns",
    "recent_hits", "speed", "moving", "vessels", "sprawls", "length", "width", "height", "top", "view_height",
    "range", "nearest_lidar", "wake", "gap", "neighbour_length", "clutter", "pace",
)  # fmt: skip
_COUNT = len(NAMES)
_STRONG = 20.0
_WAKE_S = 8.0


@njit(cache=True)
def track_features(tracks: Array, boxes: Array, fleet: Array, time_s: float, water_z_m: float) -> Array:
    """One row of `NAMES` a track. `boxes` are theirs now; `fleet` is as in `Returns`."""
    rows, clutter = np.zeros((len(tracks), _COUNT), np.float32), 0
    strong = _strong(tracks, time_s)
    for t in range(len(tracks)):
        x, y, row = boxes[t, 0], boxes[t, 1], rows[t]
        _history(tracks[t], time_s, water_z_m, row)
        row[19] = row[20] = math.log1p(math.hypot(x - fleet[0, 0], y - fleet[0, 1]))
        clutter += tracks[t].evidence < _STRONG and row[19] < math.log1p(40.0)
        row[25] = min(math.hypot(tracks[t].fitted[0] - fleet[0, 2], tracks[t].fitted[1] - fleet[0, 3]), 2.0)
        for vessel in fleet:
            row[20] = min(row[20], math.log1p(math.hypot(x - vessel[0], y - vessel[1])))
            row[21] = max(row[21], _in_wake(x - vessel[0], y - vessel[1], vessel[2], vessel[3], 2.0))
        nearest_m = FAR_M
        for k in range(len(strong)):
            o, u, v = int(strong[k, 0]), strong[k, 1], strong[k, 2]
            if o != t and (u or v):
                row[21] = max(row[21], _in_wake(x - boxes[o, 0], y - boxes[o, 1], u, v, boxes[o, 3]))
            if may_reach(boxes, o, x, y, nearest_m) and strong[k, 3] > tracks[t].returns:
                gap = gap_m(tracks[o], x, y, time_s)
                if gap < nearest_m:
                    nearest_m, row[23] = gap, math.log1p(boxes[o, 3])
        row[22] = math.log(nearest_m + 0.2)
    for row in rows:
        row[24] = math.log1p(min(clutter, 60))
    return rows


@njit(cache=True)
def _strong(tracks: Array, time_s: float) -> Array:
    """Rows of index, velocity and returns, of the sure tracks afloat."""
    rows, count = np.empty((len(tracks), 4)), 0
    for t in range(len(tracks)):
        track = tracks[t]
        rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = (
            t,
            track.velocity[0],
            track.velocity[1],
            track.returns,
        )
        count += track.evidence >= _STRONG and not track.shore and time_s - track.seen_s <= 3.0
    return rows[:count]


@njit(cache=True)
def _history(track: Track, time_s: float, water_z_m: float, row: Array) -> None:
    row[0] = math.log(min(max(track.hits, 1), 50))
    row[1] = math.log(min(max(track.seen_s - track.born_s, 0.0), 6.0) + 0.1)
    row[2] = math.log(time_s - track.seen_s + 0.1)
    row[3], row[4], row[5] = math.asinh(track.evidence), track.quality, track.mean_log_odds
    row[6] = math.log1p(min(track.returns, 1000))
    row[7], row[8] = math.log1p(min(track.last_returns, 200)), math.log1p(min(track.most_returns, 200))
    row[9] = math.log1p(track.recent_hits)
    row[10], row[11] = min(math.hypot(track.fitted[0], track.fitted[1]), 4.0), track.moving
    for seen_s in track.seen_by_s:
        row[12] = min(row[12] + (seen_s > -np.inf), 2)
    row[13] = track.cell_count > 0
    for k in range(3):
        row[14 + k] = math.log(min(track.box[3 + k], 20.0) + 0.05)
    row[17] = math.asinh(2 * (track.box[2] + track.box[5] / 2 - water_z_m))
    tallest_m = 0.0
    for view in range(track.view_count):
        tallest_m = max(tallest_m, track.views[view, -2] - track.views[view, -3])
    row[18] = math.log(min(tallest_m, 5.0) + 0.05)


@njit(cache=True, fastmath=True)
def _in_wake(x: float, y: float, u: float, v: float, length_m: float) -> float:
    """From 0 to 1: how squarely the place x, y, relative to something under way, lies astern of it."""
    speed = math.sqrt(u * u + v * v)
    astern_m = -(x * u + y * v) / max(speed, 0.01) - 0.35 * length_m
    if speed < 0.3 or astern_m < 0:
        return 0.0
    abeam = (x * v - y * u) / speed / (0.8 + 0.15 * length_m + 0.15 * astern_m)
    return math.exp(-astern_m / (_WAKE_S * speed) - abeam**2 / 2) if abs(abeam) < 5 else 0.0
