"""Lays out a port, islands or open water, with a fleet in the middle and traffic round it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from marine_perception.simulation.scenario import FIRST_SCORING_SEED
from marine_perception.simulation.ships import shore
from marine_perception.simulation.ships.designs import build_ship
from marine_perception.simulation.ships.model import Model
from marine_perception.simulation.ships.ports import Port
from marine_perception.simulation.ships.scene import Placed

LONGEST_S = 25.0
"""Each ship has clear water ahead for this long."""
_SETTINGS = ("port", "island", "open_water", "island", "port", "island", "island")
"""By seed, in the paper's proportions."""
_MEAN_SHIPS = {"port": 21.6, "island": 10.6, "open_water": 11.2}
_KINDS = ("container_ship", "bulk_carrier", "cruise_ship", "warship", "fishing_boat")
_CARRIERS = _KINDS[:3]
_SHARES = (0.24, 0.24, 0.12, 0.12, 0.28)
_LEADER_M, _PARTNERS_M, _TRAFFIC_M = (60.0, 100.0), (300.0, 880.0), (200.0, 2000.0)
_TRIES = 40


@dataclass(frozen=True, eq=False)
class Sailing:
    """A ship on a steady course, or a piece of shore."""

    start: Placed
    speed: float = 0.0

    def at(self, time_s: float) -> Placed:
        it, run_m = self.start, self.speed * time_s
        swing = math.cos(math.tau * time_s / (4 + 0.4 * it.model.shape.width))
        x, y = it.x + run_m * math.cos(it.yaw), it.y + run_m * math.sin(it.yaw)
        return replace(it, x=x, y=y, roll=it.roll * swing, pitch=it.pitch * swing)


@dataclass(frozen=True, eq=False)
class Layout:
    setting: str
    things: list[Sailing]
    fleet: list[int]
    """The indices of the ships that carry a LiDAR."""


def lay_out(seed: int, ships: int | None = None) -> Layout:
    """`ships` cooperate; by default two to five. Seeds for scoring have hull designs that no other seed has."""
    rng, setting = np.random.default_rng([seed, 5]), _SETTINGS[seed % len(_SETTINGS)]
    harbour = _Harbour(Port(rng, seed >= FIRST_SCORING_SEED, 0.0))
    while not harbour.port.placed:
        harbour.sail(harbour.ship(_CARRIERS), _LEADER_M)
    if setting == "port":
        harbour.build_port()
    for _ in range(rng.integers(2, 6) if setting == "island" else 0):
        harbour.port.scatter(shore.island(rng, rng.uniform(100, 450)), (350, 1700), 30)
    first, count = len(harbour.port.placed), ships or int(rng.integers(2, 6))
    while len(harbour.port.placed) < first + count - 1:
        harbour.sail(harbour.ship(_CARRIERS), _PARTNERS_M)
    for _ in range(max(rng.poisson(_MEAN_SHIPS[setting]) - count - harbour.moored, 3)):
        harbour.sail(harbour.ship(), _TRAFFIC_M)
    things = [Sailing(it, harbour.speeds.get(index, 0.0)) for index, it in enumerate(harbour.port.placed)]
    return Layout(setting, things, [0, *range(first, first + count - 1)])


class _Harbour:
    def __init__(self, port: Port) -> None:
        self.port, self._rng = port, port.rng
        self.speeds: dict[int, float] = {}
        self.moored = 0

    def ship(self, kinds: tuple[str, ...] = _KINDS) -> Model:
        shares = np.array(_SHARES[: len(kinds)])
        return build_ship(kinds[self._rng.choice(len(kinds), p=shares / shares.sum())], self._rng, self.port.held_out)

    def sail(self, model: Model, ranges_m: tuple[float, float]) -> None:
        """Puts a ship anywhere in a ring that has room for its run. One in five lies at anchor."""
        speed = self._rng.uniform(2, 8) * (self._rng.random() > 0.2)
        run_m = speed * LONGEST_S
        for _ in range(_TRIES):
            range_m, bearing, yaw = self._rng.uniform((ranges_m[0], 0, 0), (ranges_m[1], math.tau, math.tau))
            x, y = range_m * math.cos(bearing), range_m * math.sin(bearing)
            middle = x + run_m / 2 * math.cos(yaw), y + run_m / 2 * math.sin(yaw)
            lane = (model.shape.length + run_m) / 2 + 20, model.shape.width / 2 + 25, yaw
            if self.port.reserve(*middle, *lane):
                self.speeds[len(self.port.placed)] = speed
                self.port.build(model, x, y, yaw)
                return

    def build_port(self) -> None:
        """A line of quays with piers out from it, and ships at the berths."""
        rng, yaw = self._rng, self._rng.uniform(0, math.tau)
        turn, distance_m = complex(math.cos(yaw), math.sin(yaw)), rng.uniform(550, 950)
        along, end = -rng.uniform(700, 1400), rng.uniform(700, 1400)
        while along < end:
            length_m = rng.uniform(320, 420)
            middle = (along + length_m / 2 + 1j * distance_m) * turn
            self._wharf(length_m, middle, turn, sides=(-1,))
            if rng.random() < 0.35 and abs(along) > 250:
                pier_m = rng.uniform(250, 400)
                self._wharf(pier_m, (along + 1j * (distance_m - pier_m / 2 - 36)) * turn, 1j * turn, sides=(-1, 1))
            along += length_m
        inland = 1j * (distance_m + 1500) * turn
        self.port.reserve(inland.real, inland.imag, 4000, 1460, yaw)

    def _wharf(self, length_m: float, middle: complex, turn: complex, sides: tuple[int, ...]) -> None:
        quay, yaw = shore.quay(self._rng, length_m), math.atan2(turn.imag, turn.real)
        self.port.build(quay, middle.real, middle.imag, yaw)
        for side in sides:
            ship = self.ship()
            slack_m = max(length_m - ship.shape.length, 0) / 2
            out_m = (quay.shape.width + ship.shape.width) / 2 + self._rng.uniform(1.5, 4)
            berth = middle + (self._rng.uniform(-slack_m, slack_m) + 1j * side * out_m) * turn
            if self._rng.random() < 0.8:
                self.moored += self.port.put(ship, berth.real, berth.imag, yaw + math.pi * self._rng.integers(2))
