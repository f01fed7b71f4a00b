"""What a ship carries or works with. Each load fills one free stretch of deck, or of a passenger ship's roof."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from marine_perception.simulation.shapes.mesh import ellipsoid, lathe, tube
from marine_perception.simulation.ships.hulls import Slip, Span

_CONTAINER_M = 2.6


def _bays(slip: Slip, span: Span, each_m: float, gap: float = 0.1) -> list[Span]:
    count = max(round((span[1] - span[0]) * slip.length / each_m), 1)
    return [(a + gap / 2 * (b - a), b - gap / 2 * (b - a)) for a, b in pairwise(np.linspace(*span, count + 1).tolist())]


def _headroom(slip: Slip) -> float:
    """How high a load may stand on deck and leave the bridge its view."""
    return max(slip.roof[1] - slip.deck - slip.storey, 0.6 * slip.storey)


def _containers(slip: Slip, span: Span) -> None:
    most, emptiness = max(_headroom(slip) / _CONTAINER_M, 1), slip.between(0.1, 0.9)
    for bay in _bays(slip, span, 13.5):
        half, length = slip.breadth(*bay) * 0.48, (bay[1] - bay[0]) * slip.length
        tiers = most * (1 - emptiness * slip.rng.random())
        for side in (-0.5, 0.5):
            slip.repaint(0.1, 0.7)
            height = max(int(tiers + slip.between(-0.3, 0.6)) * _CONTAINER_M, 0.8)
            slip.block((slip.x(sum(bay) / 2), side * half, slip.deck), (length, half, height))


def _hatches(slip: Slip, span: Span) -> None:
    width, height = slip.between(0.5, 0.82), slip.between(0.8, 2.4)
    for bay in _bays(slip, span, slip.between(18, 30), slip.between(0.08, 0.35)):
        slip.tier(bay, width, slip.deck, height)


def _geared(slip: Slip, span: Span) -> None:
    _hatches(slip, span)
    height, thickness = _headroom(slip) * slip.between(0.6, 1.0), min(0.12 * slip.beam, 3.5)
    y, luff = 0.35 * slip.beam * slip.chance(0.3), slip.between(0.05, 0.6) ** 2
    for aft, fore in _bays(slip, span, 30, 0.0)[1:]:
        top = slip.block((slip.x(aft), y, slip.deck), (thickness, thickness, height))
        head = (slip.x(fore - 0.02), 0, top + luff * (fore - aft) * slip.length)
        slip.strut((slip.x(aft), y, top - 2.5), head, thickness / 2)


def _pipes(slip: Slip, span: Span) -> None:
    slip.tier(span, slip.between(0.08, 0.25), slip.deck, slip.between(0.8, 2.2))
    middle = sum(span) / 2
    slip.tier((middle - 0.015, middle + 0.015), 0.9, slip.deck, 1.6)
    slip.mast(middle, slip.deck, _headroom(slip) * slip.between(0.4, 0.9))


def _heaps(slip: Slip, span: Span) -> None:
    z = slip.tier(span, 0.85, slip.deck, slip.between(0.4, 1.2))
    slip.repaint(0.05, 0.45)
    for bay in _bays(slip, span, slip.between(10, 25), 0.0):
        slip.tier(bay, 0.8, z, min(slip.between(0.05, 0.3) * slip.beam, _headroom(slip)), slip.between(0.1, 0.5))


def _tanks(slip: Slip, span: Span) -> None:
    for aft, fore in _bays(slip, span, slip.between(25, 45)):
        radius = min(0.38 * slip.breadth(aft, fore), _headroom(slip))
        slip.add(tube((slip.x(aft), 0, slip.deck), (slip.x(fore), 0, slip.deck), radius))


def _spheres(slip: Slip, span: Span) -> None:
    for aft, fore in _bays(slip, span, 0.95 * slip.beam):
        radius = min(0.46 * slip.breadth(aft, fore), (fore - aft) * slip.length / 2)
        slip.add(ellipsoid((slip.x((aft + fore) / 2), 0, slip.deck), (radius, radius, min(radius, _headroom(slip)))))


def _logs(slip: Slip, span: Span) -> None:
    height = min(slip.between(3, 7), _headroom(slip))
    for bay in _bays(slip, span, 12, 0.06):
        top = slip.tier(bay, 0.92, slip.deck, height * slip.between(0.85, 1.0))
        for y in np.array([-0.47, 0.47]) * slip.breadth(*bay):
            slip.strut((slip.x(bay[0]), y, slip.deck), (slip.x(bay[0]), y, top + 1.5), 0.4)


def _modules(slip: Slip, span: Span) -> None:
    for bay in _bays(slip, span, slip.between(12, 40), slip.between(0.1, 0.5)):
        slip.repaint()
        slip.tier(bay, slip.between(0.4, 0.95), slip.deck, _headroom(slip) * slip.between(0.15, 0.9))


def _garage(slip: Slip, span: Span) -> None:
    slip.tier(span, 0.99, slip.deck, _headroom(slip) * slip.between(0.5, 1.0))


def _gear(slip: Slip, span: Span) -> None:
    """Winches, lockers and bulwarks."""
    width, rail = slip.breadth(*span), slip.between(0.3, 0.9) * slip.storey
    for side in (-0.48, 0.48):
        size = ((span[1] - span[0]) * slip.length, 0.03 * width, rail)
        slip.block((slip.x(sum(span) / 2), side * width, slip.deck), size)
    for aft, fore in _bays(slip, span, slip.between(5, 12), 0.5):
        slip.repaint()
        size = ((fore - aft) * slip.length, slip.between(0.15, 0.4) * width, slip.between(0.3, 1.1) * slip.storey)
        slip.block((slip.x((aft + fore) / 2), slip.between(-0.25, 0.25) * width, slip.deck), size)


def _crane(slip: Slip, span: Span) -> None:
    """A slewing crane, with its jib over the deck."""
    aft, fore = span if slip.chance(0.5) else span[::-1]
    x, reach, side = (
        slip.x(aft + 0.3 * (fore - aft)),
        abs(fore - aft) * slip.length,
        slip.between(0.25, 0.5) * slip.beam,
    )
    side = min(side, 0.5 * reach)
    z = slip.block((x, 0, slip.deck), (0.6 * side, 0.6 * side, slip.between(0.5, 1.5) * slip.storey))
    top = slip.block((x, 0, z), (1.1 * side, side, slip.between(1, 1.8) * slip.storey))
    head = (slip.x(fore), 0, top + slip.between(0.15, 1.0) * reach)
    for y in (-0.3 * side, 0.3 * side):
        slip.strut((x, y, z), head, 0.3 + 0.015 * reach)
    slip.strut((x, 0, top), (x, 0, top + side), 0.5)


def _a_frame(slip: Slip, span: Span) -> None:
    end = span[0] + 0.02 if span[0] < 0.1 else span[1]
    _gear(slip, span)
    height, half = slip.deck + slip.between(0.6, 1.3) * slip.beam, 0.4 * slip.breadth(*span)
    for y in (-half, half):
        for foot in (end, sum(span) / 2):
            slip.strut((slip.x(foot), y, slip.deck), (slip.x(end), 0.3 * y, height), 0.05 * slip.beam)


def _spuds(slip: Slip, span: Span) -> None:
    """A dredger's legs at one end, and its frame at the other."""
    if span[0] > 0.1:
        _a_frame(slip, span)
    else:
        _legs(slip, span[0] + 0.02)


def _legs(slip: Slip, along: float) -> None:
    for y in np.array([-0.3, 0.3]) * slip.breadth(along, along):
        slip.strut((slip.x(along), y, 0), (slip.x(along), y, slip.between(0.9, 2) * slip.beam), 0.07 * slip.beam)


def _backhoe(slip: Slip, span: Span) -> None:
    _crane(slip, span)
    _legs(slip, span[1])


def _hopper(slip: Slip, span: Span) -> None:
    """A hopper's coaming, with the suction pipe in its gantries."""
    z, y = slip.tier(span, 0.65, slip.deck, slip.between(1, 2.5)), 0.42 * slip.breadth(*span)
    slip.add(tube((slip.x(span[0]), y, z), (slip.x(span[1]), y, z), 0.04 * slip.beam), solid=False)
    for aft, _ in _bays(slip, span, 12):
        slip.strut((slip.x(aft), 0.5 * y, slip.deck), (slip.x(aft), y, z + slip.between(3, 7)), 0.9)
    _crane(slip, (span[0], sum(span) / 2))


def _leader(slip: Slip, span: Span) -> None:
    """A pile driver's tower."""
    _gear(slip, span)
    head = (slip.x(span[1]), 0, slip.between(0.5, 0.9) * slip.length)
    slip.strut((head[0], 0, slip.deck), head, 1.4)
    for y in np.array([-0.4, 0.4]) * slip.breadth(*span):
        slip.strut((slip.x(sum(span) / 2), y, slip.deck), head, 0.7)


def _carousel(slip: Slip, span: Span) -> None:
    radius = min(0.42 * slip.breadth(*span), 0.3 * (span[1] - span[0]) * slip.length)
    slip.add(lathe((slip.x(sum(span) / 2), 0, slip.deck), (0, slip.between(1, 2) * slip.storey), (radius, radius)))
    _a_frame(slip, (span[0], span[0] + 0.3 * (span[1] - span[0])))


def _on_roof(slip: Slip, span: Span, shares: Span, width: float, storeys: float, taper: float = 1.0) -> float:
    aft, fore = (span[0] + share * (span[1] - span[0]) for share in shares)
    return slip.tier((aft, fore), width, slip.roof[1], storeys * slip.storey, taper)


def _bridge(slip: Slip, span: Span) -> None:
    _on_roof(slip, span, (slip.between(0.6, 0.8), 0.92), slip.between(0.35, 0.7), slip.between(0.6, 0.95), 0.9)


def _funnel(slip: Slip, span: Span) -> None:
    aft = slip.between(0.1, 0.45)
    _on_roof(slip, span, (aft, aft + slip.between(0.08, 0.16)), 0.3, slip.between(0.6, 1.0 + slip.length / 100), 0.75)


def _awning(slip: Slip, span: Span) -> None:
    """A roof on posts: over the sun deck, or over a small craft's console."""
    middle, z = slip.roof
    half = slip.between(0.2, 0.45) * (span[1] - span[0])
    top, width = z + slip.between(0.5, 0.85) * slip.storey, 0.7 * slip.breadth(middle - half, middle + half)
    slip.block((slip.x(middle), 0, top), (2 * half * slip.length, width, 0.08 * slip.storey))
    for x in (slip.x(middle - half), slip.x(middle + half)):
        for y in (-0.47 * width, 0.47 * width):
            slip.strut((x, y, slip.deck), (x, y, top), 0.05 * slip.storey)


def _pavilions(slip: Slip, span: Span) -> None:
    for shares in ((0.1, 0.35), (0.6, 0.85)):
        _on_roof(slip, span, shares, 0.75, slip.between(0.6, 1.0), 0.25)


def _outboards(slip: Slip, span: Span) -> None:
    """Engines on the transom, and people in the cockpit."""
    slip.repaint(0.05, 0.5)
    slip.tier((0.0, 0.6 / slip.length), slip.between(0.2, 0.6), 0.6 * slip.deck, slip.between(0.5, 0.9), 0.8)
    for _ in range(slip.rng.integers(4)):
        foot = (slip.x(slip.between(*span)), slip.between(-0.25, 0.25) * slip.beam, slip.deck)
        slip.block(foot, (0.3, 0.45, slip.between(0.6, 1.2)), 0.6, solid=False)


def _arch(slip: Slip, span: Span) -> None:
    x, half, top = slip.x(span[1]), 0.4 * slip.breadth(*span), slip.roof[1] + slip.between(0.1, 0.5)
    for y in (-half, half):
        slip.strut((x, y, slip.deck), (x - 0.4, 0.8 * y, top), 0.15)
    slip.block((x - 0.4, 0, top), (0.4, 1.7 * half, 0.1), solid=False)


def _rig(slip: Slip, span: Span) -> None:
    """A yacht's mast, and her boom with the sail furled on it."""
    x, z = slip.x(0.58), slip.roof[1]
    slip.strut((x, 0, z), (x, 0, slip.between(1.0, 1.4) * slip.length), 0.16)
    slip.block((x - 0.18 * slip.length, 0, z + 0.6), (0.36 * slip.length, 0.25, 0.35), solid=False)


def _guns(slip: Slip, span: Span) -> None:
    for aft, fore in _bays(slip, span, 14, 0.55):
        slip.tier((aft, fore), 0.4, slip.deck, 1.4 * slip.storey, 0.6)


LOADS: dict[str, Callable[[Slip, Span], None]] = {
    load.__name__.lstrip("_"): load
    for load in (
        *(_containers, _hatches, _geared, _pipes, _heaps, _tanks, _spheres, _logs, _modules, _garage),
        *(_gear, _crane, _a_frame, _spuds, _backhoe, _hopper, _leader, _carousel),
        *(_bridge, _funnel, _awning, _pavilions, _outboards, _arch, _rig, _guns),
    )
}
