"""What is no ship, and may look like one. A piece of waterfront runs along x, with the water on its -y side."""

import numpy as np
from numpy.random import Generator

from marine_perception.simulation.shapes.mesh import Part, lathe
from marine_perception.simulation.ships.model import SHORE, Kit, Model


def quay(rng: Generator, length_m: float, top_m: float | None = None) -> Model:
    """A wall or a deck on piles, with cranes, sheds, tanks and stacks of containers."""
    kit = Kit(rng)
    top, depth = top_m or kit.between(1.5, 5), kit.between(25, 70)
    _wharf(kit, length_m, depth, top)
    x, cranes = kit.between(0, 20) - length_m / 2, kit.chance(0.5)
    while x < length_m / 2 - 20:
        span = min(kit.between(15, 80), length_m / 2 - x)
        kit.repaint()
        (_shed, _shed, _stacks, _tanks, _offices)[rng.integers(5)](kit, x + span / 2, span, depth, top)
        if cranes and span > 20 and kit.chance(0.6):
            (_gantry if kit.chance(0.5) else _jib_crane)(kit, x + span / 2, -depth / 2, top)
        x += span + rng.exponential(18)
    return kit.model(SHORE, "quay")


def town_quay(rng: Generator, length_m: float, top_m: float) -> Model:
    """A low wall with fenders, lamps, parked cars and houses."""
    kit, depth = Kit(rng), rng.uniform(12, 35)
    _wharf(kit, length_m, depth, top_m)
    for x in rng.uniform(-0.45, 0.45, rng.integers(int(length_m / 6) + 1)) * length_m:
        kit.repaint()
        y, draw = kit.between(1.5, 8) - depth / 2, rng.random()
        if draw < 0.4:
            kit.block((x, y, top_m), (kit.between(2, 7), kit.between(1.6, 2.5), kit.between(1.2, 2.8)), 0.8)
        elif draw < 0.7:
            kit.strut((x, y, top_m), (x, y, top_m + kit.between(1, 9)), 0.2)
        else:
            (_shed if draw < 0.9 else _offices)(kit, x, kit.between(0.03, 0.1) * length_m + 3, depth, top_m)
    return kit.model(SHORE, "town quay")


def jetty(rng: Generator, length_m: float) -> Model:
    """A pier as long and as wide as a ship, perhaps with a building on it."""
    kit = Kit(rng)
    width, top = max(length_m * kit.between(0.04, 0.2), 2.0), kit.between(0.8, 1.8 + length_m / 50)
    _wharf(kit, length_m, width, top)
    if kit.chance(0.4):
        _shed(kit, kit.between(-0.3, 0.3) * length_m, kit.between(0.1, 0.35) * length_m, width, top)
    return kit.model(SHORE, "jetty")


def pontoon(rng: Generator, length_m: float) -> Model:
    kit = Kit(rng)
    width = kit.between(1.2, 4)
    kit.repaint(0.15, 0.7)
    kit.block((0, 0, -0.3), (length_m, width, kit.between(0.6, 1.1)))
    for x in np.linspace(-0.47, 0.47, 2 + int(length_m / kit.between(8, 20))) * length_m * kit.chance(0.75):
        kit.strut((x, width / 2, -1), (x, width / 2, kit.between(1.2, 3.5)), 0.35)
    return kit.model(SHORE, "pontoon")


def bank(rng: Generator, length_m: float, wooded: bool) -> Model:
    """A slope with a line of trees behind it, or a breakwater of boulders."""
    kit = Kit(rng)
    top, count = kit.between(0.6, 3.5), min(int(length_m / kit.between(3, 8)), 45)
    kit.repaint(0.15, 0.5)
    kit.block((0, 0, -1), (length_m, 6 * top + 6 * wooded, top + 1), kit.between(0.7, 0.95))
    for x in rng.uniform(-0.48, 0.48, count) * length_m:
        kit.repaint(0.15, 0.55)
        if wooded:
            _tree(kit, x, kit.between(0, 3 * top), top)
        else:
            size = top * rng.uniform(0.6, 1.6, 3)
            kit.block((x, kit.between(-3, 1) * top, -0.2), (2 * size[0], size[1], size[2]), 0.4, kit.between(-0.5, 0.5))
    return kit.model(SHORE, "tree line" if wooded else "breakwater")


def island(rng: Generator, radius_m: float) -> Model:
    """A rough hill; a small one is a rock."""
    kit = Kit(rng)
    height = min(radius_m * kit.between(0.1, 0.5) + kit.between(0.2, 1.2), 60.0)
    kit.repaint(0.12, 0.5)
    vertices, faces = _hill(rng, radius_m, height)
    kit.add((vertices, faces))
    inland = vertices[vertices[:, 2] > 0.3 * height]
    for x, y, z in inland[rng.integers(len(inland), size=rng.integers(14) * (radius_m > 20))].tolist():
        if kit.chance(0.75):
            _tree(kit, x, y, z - 1)
        else:
            kit.block((x, y, z - 3), (kit.between(5, 16), kit.between(5, 10), kit.between(6, 14)))
    return kit.model(SHORE, "island")


def beacon(rng: Generator) -> Model:
    """A channel buoy with a tower, or a light on a dolphin."""
    kit = Kit(rng)
    radius, deck = (kit.between(0.6, 1.8), kit.between(0.5, 1.2)) if kit.chance(0.7) else rng.uniform((1.2, 2), (4, 5))
    kit.repaint()
    kit.add(lathe((0, 0, 0), (-1, deck), (radius, radius), corners=10))
    kit.block((0, 0, deck), (0.9 * radius, 0.9 * radius, kit.between(1.5, 3.5) * radius), kit.between(0.2, 0.6))
    return kit.model(SHORE, "beacon")


def bridge(rng: Generator, length_m: float, clearance_m: float) -> Model:
    kit = Kit(rng)
    width = min(kit.between(0.7, 1.6) * clearance_m, 30.0)
    kit.repaint(0.2, 0.6)
    kit.block((0, 0, clearance_m), (length_m, width, kit.between(0.1, 0.25) * clearance_m))
    thickness, footing = kit.between(0.12, 0.3) * clearance_m, kit.chance(0.5)
    for x in np.linspace(-0.48, 0.48, 2 + int(length_m / (clearance_m * kit.between(4, 8)))) * length_m:
        kit.block((x, 0, -1), (thickness, 0.8 * width, clearance_m + 1))
        if footing:
            kit.block((x, 0, -1), (2 * thickness, 1.3 * width, 1 + 0.15 * clearance_m))
    return kit.model(SHORE, "bridge")


def _wharf(kit: Kit, length: float, depth: float, top: float) -> None:
    kit.repaint(0.12, 0.55)
    on_piles = kit.chance(0.35)
    underside = 0.7 * top if on_piles else -2.0
    kit.block((0, 0, underside), (length, depth, top - underside))
    kit.repaint(0.04, 0.3)
    if on_piles or kit.chance(0.6):
        thickness = kit.between(0.15, 0.3) * top
        for x in np.linspace(-0.49, 0.49, min(2 + int(length / kit.between(3, 12)), 24)) * length:
            for y in (-depth / 2, depth / 2)[: 1 + on_piles]:
                kit.strut((x, y, -1), (x, y, top), thickness)


def _shed(kit: Kit, x: float, span: float, depth: float, top: float) -> None:
    width = kit.between(0.3, 0.6) * depth
    y = kit.between(0.2, 1) * (depth - width) / 2
    eaves = kit.block((x, y, top), (span, width, kit.between(2.2, min(3 + span / 3, 14))))
    kit.block((x, y, eaves), (span, width, kit.between(0.02, 0.2) * width), kit.between(0.3, 0.9))


def _offices(kit: Kit, x: float, span: float, depth: float, top: float) -> None:
    length, width = min(span, 35.0), kit.between(0.25, 0.5) * depth
    for _ in range(kit.rng.integers(1, 4)):
        top = kit.block((x, 0.2 * depth, top), (length, width, kit.between(3, 14)))
        length, width = length * kit.between(0.4, 0.9), width * kit.between(0.6, 1)


def _stacks(kit: Kit, x: float, span: float, depth: float, top: float) -> None:
    width = kit.between(0.2, 0.55) * depth
    for along in np.arange(6.5, span - 6, 13.0):
        kit.repaint(0.1, 0.7)
        kit.block((x - span / 2 + along, 0.15 * depth, top), (12.2, width, 2.6 * int(kit.between(1, 6))))


def _tanks(kit: Kit, x: float, span: float, depth: float, top: float) -> None:
    radius, height = min(kit.between(5, 14), 0.3 * depth, span / 2), kit.between(7, 22)
    for along in np.arange(radius, span - radius + 0.1, 2.4 * radius)[:3]:
        kit.add(lathe((x - span / 2 + along, 0.15 * depth, top), (0, height), (radius, radius), corners=12))


def _gantry(kit: Kit, x: float, face: float, top: float) -> None:
    """A container crane, with its boom raised."""
    girder, gauge = top + kit.between(25, 48), kit.between(14, 20)
    for along in (x - 9, x + 9):
        for y in (face + 3, face + 3 + gauge):
            kit.strut((along, y, top), (along, y, girder), 1.6)
        kit.block((along, face + 3 + gauge / 2, top + 13), (1.4, gauge, 1.8))
    kit.block((x, face + 3 + gauge / 2, girder), (19, gauge + 2, 4))
    kit.strut((x, face + 4, girder), (x, face + 1, girder + kit.between(20, 40)), 3.0)


def _jib_crane(kit: Kit, x: float, face: float, top: float) -> None:
    y = face + 8
    z = kit.block((x, y, top), (7, 7, kit.between(6, 16)), kit.between(0.3, 0.7))
    kit.block((x, y, z), (7, 5, 5))
    kit.strut((x, y, z + 2), (x + kit.between(-10, 10), y + kit.between(-7, 10), z + kit.between(12, 32)), 1.4)


def _tree(kit: Kit, x: float, y: float, z: float) -> None:
    height = kit.between(3, 16)
    crown = height * kit.between(0.4, 0.8)
    kit.strut((x, y, z), (x, y, z + 0.3 * height), 0.4)
    waist = kit.block((x, y, z + 0.2 * height), (0.4 * crown, 0.4 * crown, 0.25 * height), 2.5)
    kit.block((x, y, waist), (crown, crown, 0.55 * height), kit.between(0.1, 0.5), kit.between(-1, 1))


def _hill(rng: Generator, radius_m: float, height: float) -> Part:
    rise = np.array([-0.3, 0.0, 0.25, 0.55, 0.8, 1.0])
    vertices, faces = lathe((0, 0, 0), rise, (1.05 - rise.clip(0)) ** rng.uniform(0.35, 1.1), corners=18)
    outline = np.convolve(np.tile(rng.uniform(0.45, 1.15, 18), 3), np.ones(3) / 3, "same")[18:36]
    vertices[:, :2] *= (np.tile(outline, len(rise)) * rng.uniform(0.9, 1.1, len(vertices)))[:, None]
    vertices[:, 2] *= rng.uniform(0.75, 1.2, len(vertices))
    return vertices * (radius_m, radius_m * rng.uniform(0.3, 1.0), height), faces
