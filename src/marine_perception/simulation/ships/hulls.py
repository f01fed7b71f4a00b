"""A bare hull on the slip, which the houses and deck loads are then built on."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from marine_perception.simulation.shapes.mesh import loft, moved
from marine_perception.simulation.ships.model import Kit

Span = tuple[float, float]


class Bow(NamedTuple):
    entry: Span
    """The share of the length over which the hull narrows."""
    fullness: Span
    stem: Span
    """The share of the beam that is left at the stem."""
    rake: Span
    """How far the stem overhangs the waterline, in freeboards."""
    flare: Span


BOWS = {
    "flared": Bow((0.16, 0.3), (1.8, 2.8), (0.03, 0.15), (0.4, 1.2), (0.2, 0.55)),
    "full": Bow((0.08, 0.18), (2.2, 3.5), (0.12, 0.35), (0.0, 0.5), (0.0, 0.2)),
    "fine": Bow((0.3, 0.5), (1.5, 2.3), (0.02, 0.06), (0.5, 1.4), (0.2, 0.5)),
    "square": Bow((0.05, 0.12), (1.5, 3.0), (0.7, 1.0), (0.0, 1.6), (0.0, 0.05)),
    "twin": Bow((0.2, 0.4), (1.5, 2.5), (0.05, 0.15), (0.1, 1.0), (0.0, 0.3)),
    "inverted": Bow((0.2, 0.35), (1.6, 2.4), (0.03, 0.1), (-0.7, -0.1), (0.0, 0.05)),
}
_ENTRY = np.array([0.0, 0.25, 0.45, 0.62, 0.77, 0.9, 1.0])
_RUN = np.array([1.0, 0.6, 0.25, 0.0])
_SIDE = np.array([1, 1, 1, -1, -1, -1])
_UP = np.array([-0.6, 0.0, 1.0, 1.0, 0.0, -0.6])


class Slip(Kit):
    """Places along the hull are shares of its length, from 0 at the stern to 1 at the stem."""

    def __init__(self, rng: Generator, bow: str, length: float, beam: float, freeboard: float) -> None:
        super().__init__(rng)
        self.length, self.beam, self.deck = length, beam, freeboard
        self.storey = min(self.between(2.3, 2.9), 0.75 + 0.085 * length)
        self.free: list[Span] = []
        """The stretches of deck that the house leaves for a load."""
        self.roof = (0.5, freeboard)
        """The place and height of the highest roof."""
        self.repaint(0.05, 0.75)
        self._plate(bow)

    def x(self, along: float) -> float:
        return (along - 0.5) * self.length

    def breadth(self, aft: float, fore: float) -> float:
        """The least width of the deck between two places."""
        return float(np.interp((aft, fore), self._along, self._breadths).min())

    def tier(self, span: Span, width: float, z: float, height: float, taper: float = 1.0, rake: float = 0.0) -> float:
        """A block on the centreline, `width` times as wide as the deck under it. Returns the height of its top."""
        aft, fore = span
        size = ((fore - aft) * self.length, width * self.breadth(aft, fore), height)
        return self.block((self.x((aft + fore) / 2), 0, z), size, taper, rake)

    def mast(self, along: float, z: float, height: float) -> None:
        x, thickness = self.x(along), min(0.06 + 0.005 * self.length, 0.8)
        self.strut((x, 0, z), (x, 0, z + height), thickness)
        self.block((x, 0, z + 0.7 * height), (thickness, 0.25 * self.beam, thickness / 2), solid=False)

    def _plate(self, bow: str) -> None:
        entry, fullness, stem, rake, flare = (self.between(*span) for span in BOWS[bow])
        boxy = bow in ("square", "twin")
        transom, run = self.between(0.9 if boxy else 0.55, 1.0), self.between(0.08, 0.2)
        along = np.concatenate([run * (1 - _RUN), 1 - entry * (1 - _ENTRY)])
        fore, aft = np.concatenate([0 * _RUN, _ENTRY])[:, None], np.concatenate([_RUN, 0 * _ENTRY])[:, None]
        share = (1 - (1 - stem) * fore**fullness) * (1 - (1 - transom) * aft**2)
        sheer = self.between(0, 0.1) if boxy else self.between(0.05, 0.5)
        overhang = float(np.clip(rake * self.deck, -0.3 * entry * self.length, 0.5 * entry * self.length))
        below = 1 - _UP.clip(0)
        x = along[:, None] * self.length - fore**2 * (max(overhang, 0) * below + max(-overhang, 0) * (1 - below))
        y = self.beam / 2 * share * _SIDE * (1 - below * (flare * fore + self.between(0, 0.3) * (not boxy) * aft))
        z = self.deck * _UP + min(sheer * self.deck, 3.0) * fore**1.5 * (1 - below)
        rings = np.stack([x - self.length / 2, y, z], axis=-1)
        self._along, self._breadths = along, self.beam * share[:, 0]
        if bow != "twin":
            self.add(loft(rings))
            return
        slim, self._breadths = self.between(0.22, 0.33), np.full(len(along), self.beam)
        for side in (-1, 1):
            self.add(moved(loft(rings * (1, slim, 1)), (0, side * self.beam * (1 - slim) / 2, 0)))
        self.tier((0.01, self.between(0.8, 0.95)), 0.85, 0.6 * self.deck, 0.42 * self.deck)
