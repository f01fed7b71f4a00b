"""Weighs each track's history: is it an object of its own, or foam, spray, a wake, or a piece of something else?"""

import math
from collections.abc import Sequence

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.resources import resource
from marine_perception.tracking.association import box_gaps_m
from marine_perception.tracking.track import Track

NAMES = (
    "hits", "age", "unseen", "evidence", "quality", "mean_log_odds", "returns", "last_returns", "most_returns",
    "recent_hits", "speed", "moving", "vessels", "sprawls",
    "range", "nearest_lidar", "length", "width", "height", "top", "wake", "gap", "neighbour_length", "clutter",
)  # fmt: skip
_WAKE_S = 8.0


class Judge:
    def __init__(self, model_path: str = "") -> None:
        path = model_path or resource("models/tracks.onnx")
        self._model = Model(path, "tracks")
        if self._model.preprocessing.get("features") != list(NAMES):
            raise InputError(f"{path} was trained on another release's features; train it again")

    def real(self, features: Array) -> Array:
        """The probability of each track being an object."""
        return self._model.run({"features": features})[0] if len(features) else np.zeros(0)


def track_features(tracks: Sequence[Track], boxes: Array, fleet: Array, time_s: float, water_z_m: float) -> Array:
    """One row of `NAMES` a track. `boxes` are theirs now; `fleet` has x, y and velocity of each vessel, own first."""
    rows = np.zeros((len(tracks), len(NAMES)), np.float32)
    if not tracks:
        return rows
    rows[:, :14] = [_history(track, time_s) for track in tracks]
    places = boxes[:, 0] + 1j * boxes[:, 1]
    from_lidars_m = np.abs(places[:, None] - fleet[:, 0] - 1j * fleet[:, 1])
    rows[:, 14], rows[:, 15] = np.log1p(from_lidars_m[:, 0]), np.log1p(from_lidars_m.min(axis=1))
    rows[:, 16:19] = np.log(boxes[:, 3:6] + 0.05)
    rows[:, 19] = np.arcsinh(2 * (boxes[:, 2] + boxes[:, 5] / 2 - water_z_m))
    strong = np.array([track.evidence > 20 for track in tracks])
    movers = [
        (*boxes[i, :2], *track.fitted, boxes[i, 3]) for i, track in enumerate(tracks) if track.moving and strong[i]
    ]
    rows[:, 20] = _in_wake(places, np.array([*((*vessel, 2.0) for vessel in fleet), *movers]))
    gaps_m = box_gaps_m(np.ascontiguousarray(boxes[:, :2]), boxes)
    gaps_m[(boxes[:, 3] <= boxes[:, 3, None]) | ~strong | (rows[:, 13] > 0)] = 30.0
    rows[:, 21] = np.log(gaps_m.min(axis=1).clip(0.1, 30))
    rows[:, 22] = np.where(rows[:, 21] < 2, rows[gaps_m.argmin(axis=1), 16], 0)
    rows[:, 23] = math.log1p(np.count_nonzero(~strong & (from_lidars_m[:, 0] < 40)))
    return rows


def _history(track: Track, time_s: float) -> tuple[float, ...]:
    unseen_s = time_s - track.seen_s
    return (
        math.log(min(track.hits, 50)),
        math.log(min(track.seen_s - track.born_s, 8.0) + 0.1),
        math.log(unseen_s + 0.1),
        math.asinh(track.evidence),
        track.quality,
        track.mean_log_odds,
        math.log(min(track.returns, 1000)),
        math.log(min(track.last_returns, 200)),
        math.log(min(track.most_returns, 200)),
        math.log(track.recent_hits),
        min(math.hypot(*track.fitted), 4.0),
        track.moving,
        min(len(track.seen_by), 2),
        bool(track.cells),
    )


def _in_wake(places: Array, movers: Array) -> Array:
    """From 0 to 1: how squarely each place lies astern of something under way. Movers are x, y, velocity, length."""
    velocity = movers[:, 2] + 1j * movers[:, 3]
    speed = np.abs(velocity) + 1e-3
    offset = (places[:, None] - movers[:, 0] - 1j * movers[:, 1]) * np.conj(velocity) / speed
    astern_m = -offset.real - 0.35 * movers[:, 4]
    breadth_m = 0.8 + 0.15 * movers[:, 4] + 0.15 * astern_m.clip(0)
    wake = np.exp(-astern_m.clip(0) / (_WAKE_S * speed) - (offset.imag / breadth_m) ** 2 / 2)
    return (wake * (astern_m > 0) * (speed > 0.3)).max(axis=1)
