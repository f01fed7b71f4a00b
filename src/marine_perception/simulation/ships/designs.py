"""The design families of each kind of ship, and which of them are held out from training."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from marine_perception.simulation.ships.houses import HOUSES
from marine_perception.simulation.ships.hulls import Slip, Span
from marine_perception.simulation.ships.loads import LOADS
from marine_perception.simulation.ships.model import Model

_HYBRID_SHARE = 0.4


@dataclass(frozen=True)
class Design:
    name: str
    bow: str
    house: str
    load: str
    length_m: Span
    slenderness: Span
    """Length over beam."""
    freeboard: Span
    """As a share of the beam."""

    @property
    def structure(self) -> tuple[str, str, str]:
        return self.bow, self.house, self.load


_DEEP, _LADEN, _INLAND = (0.2, 0.38), (0.13, 0.34), (0.08, 0.22)
_CONTAINER_SHIPS = (
    Design("feeder", "flared", "tower aft", "containers", (90, 190), (5.6, 7.0), _DEEP),
    Design("panamax", "flared", "tower three quarters aft", "containers", (170, 290), (6.2, 8.0), _DEEP),
    Design("two-island container ship", "flared", "two islands", "containers", (220, 300), (6.2, 7.4), _DEEP),
)
_BULK_CARRIERS = (
    Design("bulk carrier", "full", "tower aft", "hatches", (110, 290), (5.6, 7.0), _LADEN),
    Design("geared bulk carrier", "full", "tower aft", "geared", (100, 200), (5.5, 6.6), _LADEN),
    Design("laker", "full", "tower forward", "hatches", (110, 220), (6.5, 8.0), _LADEN),
)
_SPEEDBOATS = (
    Design("centre console", "fine", "console", "awning", (6, 12), (2.9, 3.6), (0.28, 0.42)),
    Design("rigid inflatable", "full", "console", "outboards", (6, 11), (2.5, 3.2), (0.22, 0.33)),
    Design("runabout", "fine", "cuddy", "outboards", (6, 11), (2.8, 3.6), (0.28, 0.42)),
    Design("sports cruiser", "fine", "cuddy", "arch", (8, 16), (3.0, 4.2), (0.3, 0.45)),
    Design("patrol launch", "flared", "cabin", "outboards", (8, 16), (3.0, 3.9), (0.28, 0.42)),
    Design("motor yacht", "fine", "flybridge", "arch", (10, 16), (3.0, 3.7), (0.3, 0.45)),
    Design("power catamaran", "twin", "cabin", "outboards", (7, 14), (2.4, 3.2), (0.25, 0.36)),
)
_FISHING_BOATS = (
    Design("stern trawler", "flared", "wheelhouse forward", "a_frame", (14, 45), (3.2, 4.4), (0.22, 0.36)),
    Design("seiner", "flared", "wheelhouse aft", "gear", (12, 35), (3.2, 4.4), (0.2, 0.32)),
    Design("inshore boat", "full", "cabin", "gear", (7, 16), (2.7, 3.5), (0.25, 0.38)),
)
_HELD_CONTAINER_SHIPS = (
    Design("forward-bridge feeder", "full", "tower forward", "containers", (90, 180), (5.6, 7.0), _DEEP),
    Design("inland container ship", "square", "tower aft", "containers", (60, 135), (6.0, 8.5), _INLAND),
)
_HELD_BULK_CARRIERS = (
    Design("timber carrier", "full", "tower three quarters aft", "logs", (90, 190), (5.5, 6.8), _LADEN),
    Design("inverted-bow geared carrier", "inverted", "tower aft", "geared", (80, 200), (5.6, 7.0), _LADEN),
)
_HELD_SPEEDBOATS = (
    Design("axe-bow chaser", "inverted", "cabin", "arch", (9, 16), (3.2, 4.0), (0.3, 0.42)),
    Design("racing catamaran", "twin", "cuddy", "arch", (8, 14), (2.8, 3.6), (0.24, 0.34)),
    Design("sport fisher", "flared", "flybridge", "outboards", (10, 16), (2.9, 3.5), (0.28, 0.42)),
    Design("hardtop tender", "full", "cuddy", "awning", (6, 11), (2.7, 3.3), (0.26, 0.38)),
)
_HELD_FISHING_BOATS = (
    Design("longliner", "fine", "wheelhouse amidships", "gear", (14, 40), (3.4, 4.6), (0.22, 0.34)),
    Design("creel boat", "flared", "cabin", "a_frame", (8, 15), (2.7, 3.4), (0.25, 0.38)),
)

TRAINING: dict[str, tuple[Design, ...]] = {
    "cargo_ship": (
        *_CONTAINER_SHIPS,
        *_BULK_CARRIERS,
        Design("tanker", "full", "tower aft", "pipes", (70, 270), (5.4, 6.8), _LADEN),
        Design("coaster", "flared", "tower aft", "hatches", (50, 110), (5.5, 7.2), _LADEN),
        Design("inland barge", "square", "tower aft", "heaps", (45, 110), (5.5, 8.5), _INLAND),
        Design("inland tanker", "full", "tower forward", "pipes", (45, 110), (5.5, 8.5), _INLAND),
        Design("gas carrier", "flared", "tower aft", "tanks", (75, 230), (5.4, 6.6), _DEEP),
        Design("heavy-lift ship", "flared", "tower forward", "modules", (90, 200), (5.0, 6.5), _LADEN),
        Design("tramp", "fine", "tower amidships", "geared", (70, 160), (6.0, 7.4), _DEEP),
        Design("ro-ro", "flared", "two islands", "garage", (100, 210), (5.6, 7.0), _DEEP),
    ),
    "engineering_ship": (
        Design("tug", "full", "wheelhouse amidships", "gear", (18, 38), (2.5, 3.4), (0.14, 0.26)),
        Design("supply ship", "flared", "wheelhouse forward", "gear", (45, 95), (3.8, 4.9), (0.12, 0.25)),
        Design("crane barge", "square", "wheelhouse aft", "crane", (30, 100), (2.4, 3.6), (0.08, 0.18)),
        Design("sheerleg", "square", "wheelhouse aft", "a_frame", (30, 80), (2.2, 3.4), (0.08, 0.18)),
        Design("cutter dredger", "square", "wheelhouse amidships", "spuds", (30, 90), (3.4, 5.0), (0.1, 0.2)),
        Design("hopper dredger", "full", "wheelhouse forward", "hopper", (55, 110), (4.2, 5.2), (0.12, 0.25)),
        Design("buoy tender", "flared", "wheelhouse aft", "crane", (30, 75), (3.8, 5.0), (0.16, 0.28)),
        Design("survey ship", "fine", "wheelhouse forward", "a_frame", (25, 80), (3.6, 5.0), (0.18, 0.3)),
    ),
    "tour_boat": (
        Design("ferry", "flared", "full decks", "funnel", (35, 90), (4.2, 5.6), (0.16, 0.3)),
        Design("river cruiser", "full", "saloon", "awning", (35, 90), (5.0, 7.0), (0.1, 0.2)),
        Design("fast catamaran", "twin", "raked decks", "bridge", (20, 55), (3.0, 4.0), (0.18, 0.3)),
        Design("sightseeing boat", "full", "saloon", "bridge", (16, 40), (3.8, 5.4), (0.14, 0.26)),
        Design("excursion ship", "fine", "terraces", "awning", (25, 70), (4.0, 5.6), (0.16, 0.28)),
        Design("harbour ferry", "square", "full decks", "bridge", (20, 60), (3.2, 4.6), (0.12, 0.22)),
    ),
    "speedboat": _SPEEDBOATS,
    "boat": (
        *_SPEEDBOATS,
        _FISHING_BOATS[2],
        Design("skiff", "flared", "console", "outboards", (3, 7), (2.3, 3.2), (0.2, 0.35)),
        Design("sloop", "fine", "cuddy", "rig", (6, 15), (2.9, 3.6), (0.26, 0.38)),
        Design("work boat", "square", "cabin", "gear", (6, 15), (2.5, 3.5), (0.18, 0.32)),
    ),
    "container_ship": _CONTAINER_SHIPS,
    "bulk_carrier": _BULK_CARRIERS,
    "cruise_ship": (
        Design("cruise ship", "flared", "full decks", "funnel", (160, 300), (6.8, 8.2), (0.25, 0.36)),
        Design("liner", "fine", "terraces", "funnel", (140, 280), (7.0, 8.4), (0.28, 0.4)),
        Design("cruise ferry", "full", "raked decks", "bridge", (110, 210), (5.8, 7.0), (0.28, 0.4)),
    ),
    "warship": (
        Design("frigate", "fine", "two citadels", "guns", (100, 160), (7.4, 8.8), (0.28, 0.4)),
        Design("corvette", "fine", "one citadel", "guns", (60, 110), (6.4, 8.0), (0.28, 0.4)),
        Design("cruiser", "flared", "three citadels", "guns", (140, 190), (7.8, 9.2), (0.28, 0.4)),
    ),
    "fishing_boat": _FISHING_BOATS,
}
HELD_OUT: dict[str, tuple[Design, ...]] = {
    "cargo_ship": (
        *_HELD_CONTAINER_SHIPS,
        *_HELD_BULK_CARRIERS,
        Design("spherical-tank gas carrier", "flared", "tower aft", "spheres", (120, 280), (5.6, 6.6), _DEEP),
        Design("midship-house tanker", "full", "tower amidships", "pipes", (70, 200), (5.8, 7.2), _LADEN),
    ),
    "engineering_ship": (
        Design("pile driver", "square", "wheelhouse aft", "leader", (35, 80), (2.5, 3.5), (0.08, 0.18)),
        Design("backhoe dredger", "square", "wheelhouse forward", "backhoe", (30, 70), (2.8, 3.8), (0.1, 0.2)),
        Design("cable layer", "inverted", "wheelhouse forward", "carousel", (60, 110), (4.0, 5.0), (0.14, 0.26)),
        Design("salvage tug", "flared", "wheelhouse amidships", "a_frame", (25, 60), (3.0, 4.2), (0.16, 0.28)),
    ),
    "tour_boat": (
        Design("dinner boat", "square", "terraces", "pavilions", (25, 65), (3.6, 5.0), (0.12, 0.22)),
        Design("wave-piercing ferry", "inverted", "raked decks", "funnel", (35, 85), (4.6, 6.0), (0.18, 0.3)),
        Design("sun-deck catamaran", "twin", "full decks", "awning", (18, 45), (2.9, 3.8), (0.16, 0.26)),
        Design("lake steamer", "fine", "saloon", "funnel", (30, 75), (5.0, 6.6), (0.14, 0.24)),
    ),
    "speedboat": _HELD_SPEEDBOATS,
    "boat": (
        *_HELD_SPEEDBOATS,
        _HELD_FISHING_BOATS[1],
        Design("punt", "square", "console", "outboards", (3, 7), (2.3, 3.2), (0.2, 0.32)),
        Design("motor sailer", "full", "cabin", "rig", (7, 15), (2.8, 3.5), (0.26, 0.38)),
    ),
    "container_ship": _HELD_CONTAINER_SHIPS,
    "bulk_carrier": _HELD_BULK_CARRIERS,
    "cruise_ship": (
        Design("expedition ship", "inverted", "terraces", "funnel", (110, 180), (5.8, 7.0), (0.28, 0.4)),
        Design("yacht-styled cruise ship", "fine", "raked decks", "awning", (150, 280), (6.8, 8.2), (0.26, 0.38)),
    ),
    "warship": (
        Design("stealth destroyer", "inverted", "one citadel", "guns", (120, 185), (7.2, 8.4), (0.26, 0.38)),
        Design("patrol ship", "flared", "two citadels", "guns", (65, 120), (6.2, 7.6), (0.28, 0.4)),
    ),
    "fishing_boat": _HELD_FISHING_BOATS,
}
_HELD_STRUCTURES = {design.structure for designs in HELD_OUT.values() for design in designs}


def build_ship(kind: str, rng: Generator, held_out: bool = False, length_m: float | None = None) -> Model:
    """A ship of a random design of its kind, with proportions and details of its own."""
    design = draw_design(kind, rng, held_out)
    shortest, longest = design.length_m
    longest = min(longest, 15.0) if kind == "boat" else longest
    length = length_m or shortest * (longest / shortest) ** rng.random()
    beam = length / rng.uniform(*design.slenderness)
    slip = Slip(rng, design.bow, length, beam, beam * rng.uniform(*design.freeboard))
    HOUSES[design.house](slip)
    slip.repaint()
    stretches = sorted(slip.free, key=lambda span: span[0] - span[1])
    for aft, fore in [stretches[0], *(span for span in stretches[1:] if span[1] - span[0] > 0.1)]:
        LOADS[design.load](slip, (aft, fore))
    if length > 40 and design.bow != "twin" and slip.chance(0.7):
        slip.mast(0.95, slip.deck, 0.3 * beam)
    return slip.model(kind, design.name)


def draw_design(kind: str, rng: Generator, held_out: bool) -> Design:
    """Training also crosses its designs, bow from one and house from another, but never into a held-out one."""
    designs = (HELD_OUT if held_out else TRAINING)[kind]
    design, bow, house = (designs[index] for index in np.floor(rng.random(3) * len(designs)).astype(int))
    hybrid = replace(design, name=f"crossed {design.name}", bow=bow.bow, house=house.house)
    crossed = not held_out and rng.random() < _HYBRID_SHARE and hybrid.structure not in _HELD_STRUCTURES
    return hybrid if crossed else design
