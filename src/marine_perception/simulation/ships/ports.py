"""Lays out a scene round a LiDAR at the origin: the waterfront, ships at their berths, and traffic."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.simulation.shapes import make_shape
from marine_perception.simulation.ships import shore
from marine_perception.simulation.ships.designs import build_ship
from marine_perception.simulation.ships.hulls import Span
from marine_perception.simulation.ships.model import SHORE, Model, from_shape
from marine_perception.simulation.ships.scene import Placed

NAUTICAL_MILE_M = 1852.0
_TRIES = 4


@dataclass(frozen=True)
class _Front:
    """A straight waterfront. Places on it are metres along it, and out from it towards the water."""

    yaw: float
    distance_m: float

    def place(self, along: float, out: float) -> tuple[float, float]:
        cos, sin, across = math.cos(self.yaw), math.sin(self.yaw), self.distance_m - out
        return along * cos - across * sin, along * sin + across * cos


class Port:
    """What has been placed so far. Nothing is put on top of another thing, on land, or round the LiDAR."""

    def __init__(self, rng: Generator, held_out: bool, room_m: float) -> None:
        self.rng, self.held_out = rng, held_out
        self.placed: list[Placed] = []
        self.scattered: set[int] = set()
        """The indices of those that lie at no berth."""
        self._footprints = np.array([[0.0, 0.0, room_m, room_m, 0.0]])
        self._fronts: list[_Front] = []
        self._swell = rng.uniform(0.2, 1.0)

    def is_free(self, x: float, y: float, half_length: float, half_width: float, yaw: float) -> bool:
        ashore = any(y * math.cos(it.yaw) - x * math.sin(it.yaw) > it.distance_m for it in self._fronts)
        return not ashore and _apart((x, y, half_length, half_width, yaw), self._footprints)

    def reserve(self, x: float, y: float, half_length: float, half_width: float, yaw: float) -> bool:
        """Keeps a stretch of water clear, if it still is."""
        if free := self.is_free(x, y, half_length, half_width, yaw):
            self._footprints = np.vstack([self._footprints, (x, y, half_length, half_width, yaw)])
        return free

    def put(self, model: Model, x: float, y: float, yaw: float, gap_m: float = 0.0) -> bool:
        half = model.shape.length / 2, model.shape.width / 2
        if free := self.is_free(x, y, half[0] + gap_m, half[1] + gap_m, yaw):
            self.build(model, x, y, yaw)
        return free

    def build(self, model: Model, x: float, y: float, yaw: float) -> None:
        """Places a model whatever is there. A ship rolls, pitches and heaves, and a small one the most."""
        length = model.shape.length
        sway = self.rng.normal(size=3) * self._swell * (model.kind != SHORE) * (0.2, 0.3, 0.1)
        self.placed.append(
            Placed(model, x, y, yaw, sway[0] / math.sqrt(8 + 3 * length), sway[1] / (4 + length), sway[2])
        )
        self._footprints = np.vstack([self._footprints, (x, y, length / 2, model.shape.width / 2, yaw)])

    def scatter(self, model: Model, ranges_m: Span, gap_m: float) -> None:
        """Anywhere that is free, at a range that is even in its square root, so that near places are likelier."""
        for _ in range(_TRIES):
            root, bearing, yaw = self.rng.uniform((ranges_m[0] ** 0.5, 0, 0), (ranges_m[1] ** 0.5, math.tau, math.tau))
            if self.put(model, root**2 * math.cos(bearing), root**2 * math.sin(bearing), yaw, gap_m):
                self.scattered.add(len(self.placed) - 1)
                return

    def waterfront(self, front: _Front, length_m: float, piece: Callable[[], Model], ship: Callable[[], Model]) -> None:
        """Pieces of shore end to end, and ships alongside those that are quays."""
        along, berths, busy = -length_m * self.rng.uniform(0.2, 0.8), [], self.rng.uniform(0.1, 0.8)
        end = along + length_m
        while along < end:
            model = piece()
            self.build(model, *front.place(along + model.shape.length / 2, -model.shape.width / 2), front.yaw)
            berths += [(along, along + model.shape.length)] * ("quay" in model.design)
            along += model.shape.length * 0.98
        self._fronts.append(front)
        for start, stop in berths:
            while start < stop and self.rng.random() < busy:
                start += self._moor(front, start, ship())

    def marina(self, front: _Front, boat: Callable[[], Model] | None) -> None:
        """A pontoon out from the shore, with boats bow-on to it or alongside."""
        along, length = self.rng.uniform(-50, 50), self.rng.uniform(8, 45)
        walk = shore.pontoon(self.rng, length)
        if not self.put(walk, *front.place(along, length / 2 + 0.5), front.yaw + math.pi / 2) or boat is None:
            return
        for side in (-1, 1):
            out, bow_on = self.rng.uniform(1, 6), self.rng.random() < 0.6
            while out < length and self.rng.random() < 0.8:
                model = boat()
                reach, berth = (model.shape.length, model.shape.width)[:: 1 if bow_on else -1]
                place = front.place(along + side * (walk.shape.width / 2 + reach / 2 + 0.5), out + berth / 2)
                self.put(model, *place, front.yaw + math.pi * (self.rng.integers(2) + 0.5 * (not bow_on)))
                out += berth + 0.6 + self.rng.exponential(2.5)

    def _moor(self, front: _Front, start: float, model: Model) -> float:
        """Returns the length of quay that the ship takes."""
        length, width = model.shape.length, model.shape.width
        lead = length * self.rng.uniform(0.08, 0.6)
        out = width / 2 + self.rng.uniform(0.4, 1.0) * (0.6 + 0.012 * length)
        self.put(model, *front.place(start + lead + length / 2, out), front.yaw + math.pi * self.rng.integers(2))
        return lead + length


def seaway(rng: Generator, held_out: bool) -> Port:
    """What a ship's LiDAR has round it: a roadstead, a coast or a channel between two shores."""
    port, yaw = Port(rng, held_out, 25.0), rng.uniform(0, math.tau)

    def ship() -> Model:
        kinds = ("cargo_ship", "engineering_ship", "tour_boat", "speedboat")
        return build_ship(kinds[rng.choice(4, p=(0.36, 0.24, 0.24, 0.16))], rng, held_out)

    def piece() -> Model:
        length = rng.uniform(120, 320)
        return shore.quay(rng, length) if rng.random() < 0.75 else shore.bank(rng, length, rng.random() < 0.6)

    for side in range(rng.choice(3, p=(0.3, 0.5, 0.2))):
        front = _Front(yaw + side * (math.pi + rng.normal(0, 0.1)), 90 * 11 ** rng.random() + 150 * side)
        port.waterfront(front, rng.uniform(300, 1000), piece, ship)
        for _ in range(rng.poisson(0.6)):
            jetty = shore.jetty(rng, rng.uniform(40, 220))
            port.put(jetty, *front.place(rng.uniform(-400, 400), jetty.shape.length / 2 + 1), front.yaw + math.pi / 2)
    if rng.random() < 0.08:
        port.scatter(shore.bridge(rng, rng.uniform(400, 900), rng.uniform(20, 50)), (150, 1200), 5)
    for _ in range(rng.poisson(1.0)):
        port.scatter(shore.island(rng, 8 * 30 ** rng.random()), (120, 1800), 20)
    for _ in range(rng.integers(3, 9)):
        model = ship()
        port.scatter(model, (40 + 0.5 * model.shape.length, 520), 8)
    for _ in range(rng.integers(1, 4)):
        port.scatter(build_ship("speedboat", rng, held_out), (40, 400), 4)
    for _ in range(rng.integers(2, 7)):
        port.scatter(ship(), (500, NAUTICAL_MILE_M), 15)
    for _ in range(rng.poisson(2.0)):
        port.scatter(shore.beacon(rng), (40, 700), 5)
    return port


def harbour(rng: Generator, held_out: bool) -> Port:
    """What a USV has round it. One scene in six has only the shore and what is no boat."""
    port, yaw, deserted = Port(rng, held_out, 2.5), rng.uniform(0, math.tau), rng.random() < 1 / 6

    def boat() -> Model:
        return _boat(rng, held_out)

    def vessel() -> Model:
        if deserted:
            return shore.pontoon(rng, rng.uniform(4, 30))
        kind = ("boat", "cargo_ship", "engineering_ship", "tour_boat")[rng.choice(4, p=(0.64, 0.1, 0.14, 0.12))]
        return boat() if kind == "boat" else build_ship(kind, rng, held_out)

    def piece() -> Model:
        length, draw = rng.uniform(30, 130), rng.random()
        if draw < 0.65:
            return (shore.town_quay if draw < 0.5 else shore.quay)(rng, length, rng.uniform(0.6, 3.5))
        return shore.bank(rng, length, draw < 0.85)

    for side in range(max(rng.choice(3, p=(0.2, 0.45, 0.35)), deserted)):
        front = _Front(yaw + side * rng.choice([0.5, 1, 1]) * math.pi + rng.normal(0, 0.05), 7 * 14 ** rng.random())
        port.waterfront(front, rng.uniform(60, 260), piece, vessel)
        for _ in range(rng.poisson(0.7)):
            port.marina(front, None if deserted else boat)
    _litter(port)
    for _ in range(0 if deserted else rng.integers(2, 8)):
        model = vessel()
        port.scatter(model, (4 + 0.3 * model.shape.length, 70 + min(2 * model.shape.length, 130)), 1.0)
    return port


def _litter(port: Port) -> None:
    """Bridges, jetties, rocks, piles, buoys and rafts."""
    rng = port.rng
    if rng.random() < 0.15:
        span = shore.bridge(rng, rng.uniform(80, 220), rng.uniform(4.5, 14))
        port.scatter(span, (10, 90), 0)
    for _ in range(rng.poisson(0.5)):
        port.scatter(shore.jetty(rng, 6 * 10 ** rng.random()), (10, 110), 1)
    for _ in range(rng.poisson(1.0)):
        port.scatter(shore.island(rng, 40 ** rng.random() ** 2), (6, 120), 1)
    for _ in range(rng.poisson(0.6)):
        port.scatter(shore.beacon(rng), (6, 100), 1)
    for kind in rng.choice(["pile", "pile", "sphere_buoy", "cylinder_buoy", "raft"], rng.poisson(3)):
        port.scatter(from_shape(make_shape(kind, rng), SHORE), (4, 70), 0.5)


def _boat(rng: Generator, held_out: bool) -> Model:
    """Training also has the small craft of the outings, at 3 m or more."""
    if held_out or rng.random() < 0.75:
        return build_ship("boat", rng, held_out)
    shape = make_shape(("boat", "boat", "dinghy", "usv")[rng.integers(4)], rng)
    grown = max(rng.uniform(3.0, 4.5) / shape.length, 1.0)
    return from_shape(shape.resized(grown * shape.length, grown * shape.width, grown**0.5 * shape.height), "boat")


def _apart(one: tuple[float, ...], others: Array) -> bool:
    """Whether a rectangle (x, y, half length, half width, yaw) meets none of the others, by their separating axes."""
    x, y, length, width, yaw = one
    offset, lengths, widths, yaws = others[:, 0] - x + 1j * (others[:, 1] - y), *others[:, 2:].T
    cos, sin = np.abs(np.cos(yaws - yaw)), np.abs(np.sin(yaws - yaw))
    mine, theirs = offset * np.exp(-1j * yaw), offset * np.exp(-1j * yaws)
    apart = np.abs(mine.real) > length + lengths * cos + widths * sin
    apart |= np.abs(mine.imag) > width + lengths * sin + widths * cos
    apart |= np.abs(theirs.real) > lengths + length * cos + width * sin
    apart |= np.abs(theirs.imag) > widths + length * sin + width * cos
    return bool(apart.all())
