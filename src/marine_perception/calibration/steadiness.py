"""The LiDAR's delay and yaw: with the right ones, objects stop swinging with the vessel's own rocking and turning.

Each is the least of a cost, tried over a range of values. Its error is how far that least moves when objects and
stretches of time are drawn again at random. Near water is left out, since the vessel rocks with it.
"""

from collections.abc import Callable

import numpy as np

from marine_perception.arrays import Array
from marine_perception.calibration.scene import MAX_DELAY_S, WINDOW_S, Pieces, Returns, groups, means, quantiles
from marine_perception.calibration.trajectory import Trajectory
from marine_perception.geometry import rotation
from marine_perception.ingest.mountings import Mount

_FEWEST_PLACES = 5
_DRAWS = 400
_NOISE_M = 0.03
_UNKNOWN = (0.0, np.inf)


def rough_yaw(returns: Returns, trajectory: Trajectory, mount: Mount) -> float | None:
    """The turn of the mounting that packs far returns into the fewest cells; None if no turn stands out."""
    far = returns[np.linalg.norm(returns.xyz, axis=1) > 12.0]
    far = far[:: len(far) // 8000 + 1]
    turns, counts = np.radians(np.arange(0, 360, 5)), []
    for turn in turns:
        x, y, z = far.place(trajectory, turned(mount, turn), 0.0).world.T
        counts.append(groups(x / 1.5, y / 1.5, z / 1.5, far.time_s / (2 * WINDOW_S)).max(initial=0))
    best = int(np.argmin(counts))
    rivals = np.roll(counts, -best)[9:-8]
    return float(turns[best]) if counts[best] + 10 < 0.95 * rivals.min() else None


def turned(mount: Mount, yaw: float) -> Mount:
    return Mount(rotation(0, 0, yaw) @ mount.rotation, mount.translation_m)


class Steadiness:
    """Holds the centre of each piece in each scan."""

    def __init__(self, pieces: Pieces, trajectory: Trajectory) -> None:
        self._pieces, self._trajectory, every = pieces, trajectory, pieces.returns
        # An object astride the start of a sweep is seen at two times in one scan.
        scan = groups(pieces.piece, every.scan)
        sighting = groups(scan, (every.time_s - every.time_s[quantiles(scan, every.time_s, 0.0)][scan]) / 0.05)
        self._centres = Returns(means(sighting, every.xyz), means(sighting, every.time_s), means(sighting, every.scan))
        self._piece = np.rint(means(sighting, pieces.piece)).astype(int)
        self._since_s = self._centred(self._centres.time_s)

    def delay(self, mount: Mount) -> tuple[float, float]:
        """In seconds, and its standard deviation."""

        def cost(delay_s: float) -> Array:
            x, y, z = self._centres.place(self._trajectory, mount, delay_s).world.T
            across = self._off_course(x) * self._across[:, 0] + self._off_course(y) * self._across[:, 1]
            return self._scatter(self._centred(z)) + self._scatter(across)

        position, _ = self._trajectory.at(self._centres.time_s)
        sight = (self._centres.place(self._trajectory, mount, 0.0).world - position)[:, :2]
        self._across = sight[:, ::-1] * (-1, 1) / np.linalg.norm(sight, axis=1, keepdims=True)
        return self._least(cost, np.linspace(-MAX_DELAY_S, MAX_DELAY_S, 61))

    def yaw(self, mount: Mount, delay_s: float) -> tuple[float, float]:
        """The further turn of the mounting at which most objects stand still as the vessel passes; and its sigma."""

        def cost(yaw: float) -> Array:
            x, y, _ = self._centres.place(self._trajectory, turned(mount, yaw), delay_s).world.T
            return self._scatter(np.hypot(self._centred(x), self._centred(y)))

        speed = float(np.sqrt(np.mean(self._trajectory.speed(self._trajectory.time_s[::10]) ** 2)))
        if speed < 0.3 or self._trajectory.drift_m is None:
            return _UNKNOWN
        yaw, sigma = self._least(cost, np.radians(np.linspace(-20, 20, 41)))
        return yaw, float(np.hypot(sigma, self._trajectory.drift_m / speed / np.sqrt(self._trajectory.time_s[-1])))

    def _centred(self, values: Array) -> Array:
        return values - means(self._piece, values)[self._piece]

    def _off_course(self, values: Array) -> Array:
        """Less each piece's straight line in time."""
        rate = means(self._piece, values * self._since_s) / means(self._piece, self._since_s**2)
        return self._centred(values) - rate[self._piece] * self._since_s

    def _scatter(self, residuals: Array) -> Array:
        """By piece: the negative log likelihood, with a variance of its own."""
        return np.bincount(self._piece) * np.log(means(self._piece, residuals**2) + _NOISE_M**2)

    def _least(self, cost: Callable[[float], Array], values: Array) -> tuple[float, float]:
        place, window = self._pieces.place, self._pieces.window
        if place.max(initial=0) + 1 < _FEWEST_PLACES:
            return _UNKNOWN
        costs, rng = np.array([cost(value) for value in values]), np.random.default_rng(0)
        best = _vertices(costs.sum(axis=1)[None], values)[0]
        if not values[1] < best < values[-2]:
            return _UNKNOWN
        spreads = []
        for group in (place, window):
            drawn = _vertices(rng.exponential(size=(_DRAWS, group.max() + 1))[:, group] @ costs.T, values)
            spreads.append(np.quantile(np.abs(drawn - best), 0.99) / 2.58)
        return float(best), float(max(spreads))


def _vertices(costs: Array, values: Array) -> Array:
    """Where each row is least, between the values."""
    at = costs.argmin(axis=1).clip(1, len(values) - 2)
    before, here, after = (costs[np.arange(len(costs)), at + step] for step in (-1, 0, 1))
    share = (before - after) / np.maximum(2 * (before - 2 * here + after), 1e-12)
    return values[at] + share.clip(-1, 1) * (values[1] - values[0])
