"""Superstructures. Each builds on a slip, and says what deck it leaves free."""

from collections.abc import Callable
from functools import partial

from marine_perception.simulation.ships.hulls import Slip, Span


def _tower(slip: Slip, places: Span, funnel_aft: bool = False) -> None:
    """A merchant ship's accommodation, with its bridge and funnel. A low hull is an inland one, and has few storeys."""
    share = min(slip.between(0.7, 1.3) * (5 + 0.06 * slip.length) / slip.length, 0.2)
    middle = min(max(slip.between(*places), 0.04 + share), 0.93 - share / 2)
    aft, fore = middle - share / 2, middle + share / 2
    storeys = min(max(round(slip.between(0.8, 1.2) * (0.7 + 0.6 * slip.deck)), 1), 9)
    slip.repaint(0.4, 0.9)
    z = slip.deck
    if slip.chance(0.6):
        z = slip.tier((aft - 0.5 * share, fore), slip.between(0.85, 1.0), z, slip.storey)
    z = slip.tier((aft, fore), slip.between(0.55, 0.9), z, max(storeys - 1, 0.3) * slip.storey)
    wings = slip.between(0.9, 1.0) if slip.deck > 3 and slip.chance(0.75) else slip.between(0.4, 0.7)
    top = slip.tier((aft + slip.between(0.2, 0.5) * share, fore), wings, z, slip.storey)
    slip.mast(middle + 0.25 * share, top, slip.between(0.15, 0.4) * top)
    funnel = 0.14 if funnel_aft else aft - 0.25 * share
    slip.repaint()
    stack = (top - slip.deck) * slip.between(0.7, 1.08)
    slip.tier((funnel - 0.2 * share, funnel + 0.2 * share), slip.between(0.15, 0.35), slip.deck, stack, 0.85)
    slip.roof = (middle, top)
    slip.free = [(0.03, funnel - 0.3 * share), (funnel + 0.3 * share, aft - 0.5 * share), (fore + 0.015, 0.92)]


def _wheelhouse(slip: Slip, places: Span) -> None:
    """A work boat's short stack of decks, each smaller than the one below."""
    share = slip.between(0.8, 1.25) * min(0.1 + 6 / slip.length, 0.36)
    middle = min(max(slip.between(*places), 0.04 + share / 2), 0.88 - share / 2)
    aft, fore, z, width = middle - share / 2, middle + share / 2, slip.deck, slip.between(0.6, 0.9)
    slip.free = [(0.03, aft - 0.02), (fore + 0.02, 0.92)]
    if middle > 0.6 and slip.length > 40:
        z = slip.tier((aft, 0.9), 1.0, z, slip.storey)
    slip.repaint(0.3, 0.9)
    for _ in range(min(round(slip.between(0.8, 1.25) * (1.3 + slip.length / 28)), 5)):
        z = slip.tier((aft, fore), width, z, slip.storey, slip.between(0.9, 1.0))
        aft, fore = aft + slip.between(0.05, 0.25) * (fore - aft), fore - slip.between(0, 0.12) * (fore - aft)
        width *= slip.between(0.78, 1.0)
    slip.repaint()
    size = (0.12 * share * slip.length, 0.08 * slip.beam, slip.between(0.6, 0.95) * (z - slip.deck))
    for side in (-1, 1):
        slip.block((slip.x(middle - 0.4 * share), 0.27 * side * slip.beam, slip.deck), size)
    slip.mast((aft + fore) / 2, z, slip.between(0.25, 0.6) * z)
    slip.roof = ((aft + fore) / 2, z)


def _decks(slip: Slip, step_aft: Span, step_fore: Span, rake: float = 0.0, most: int = 11) -> None:
    """Passenger decks over most of the length, with a dark band of windows in each."""
    aft, fore, z, width = slip.between(0.02, 0.12), slip.between(0.72, 0.88), slip.deck, slip.between(0.82, 1.0)
    count = min(max(round(slip.between(0.8, 1.25) * (0.7 + slip.length / 27)), 1), most)
    white, glass, steps = slip.between(0.5, 0.9), slip.between(0.05, 0.25), min(1.0, 3 / count)
    metres = width * slip.breadth(aft + 0.1, fore - 0.06)
    for _ in range(count):
        slip.free = [(aft, fore)]
        for slip.paint, part in ((white, 0.35), (glass, 0.4), (white, 0.25)):
            lean = rake * part * slip.storey
            z = slip.tier((aft, fore), min(metres / slip.breadth(aft, fore), 1.0), z, part * slip.storey, 1.0, lean / 4)
            fore -= lean / slip.length
        aft, fore = aft + steps * slip.between(*step_aft), fore - steps * slip.between(*step_fore)
        metres *= 1 - steps * slip.between(0, 0.12)
    slip.roof = (sum(slip.free[0]) / 2, z)
    slip.mast(slip.roof[0] + 0.05, z, slip.between(0.2, 0.5) * z)


def _cockpit(slip: Slip, shares: Span, height: Span, storeys: int = 1) -> None:
    """A small craft's console, cuddy or cabin."""
    share, middle, z = slip.between(*shares), slip.between(0.42, 0.58), slip.deck
    slip.free = [(0.04, middle - share / 2)]
    slip.repaint(0.15, 0.9)
    if slip.chance(0.6):
        slip.tier((middle, 0.85), 0.8, z, slip.between(0.15, 0.35) * slip.storey, 0.7, 0.02 * slip.length)
    for storey in range(storeys):
        span, rise = (middle - share / 2, middle + share / 2), slip.between(*height) * slip.storey / (1 + storey)
        taper = slip.between(0.7, 0.95)
        width = min(0.3 + 1.5 * share, slip.between(0.7, 0.9))
        z = slip.tier(span, width, z, rise, taper, (1 - taper) / 2 * share * slip.length)
        middle, share = middle - 0.1 * share, share * slip.between(0.5, 0.7)
    slip.roof = (middle, z)
    if slip.chance(0.5):
        slip.strut((slip.x(middle), 0, z), (slip.x(middle - 0.03), 0, z + slip.between(0.5, 2)), 0.05)


def _citadel(slip: Slip, blocks: int) -> None:
    """A warship's sloping deckhouses, with a plated mast on the first."""
    aft, fore = slip.between(0.2, 0.28), slip.between(0.66, 0.74)
    each = (fore - aft) / blocks
    for index in range(blocks):
        span = (fore - (index + 0.88) * each, fore - index * each)
        z = slip.tier(span, slip.between(0.8, 1.0), slip.deck, slip.between(2, 3.5) * slip.storey, 0.88)
        middle = sum(span) / 2
        top = slip.tier(
            (middle - 0.035, middle + 0.035), 0.45, z, slip.between(2.5, 4) * slip.storey / (1 + index), 0.5
        )
        slip.mast(middle, top, 0.3 * top / (1 + index))
    slip.free = [(fore + 0.03, 0.88)]


HOUSES: dict[str, Callable[[Slip], None]] = {
    "tower aft": partial(_tower, places=(0.08, 0.17)),
    "tower three quarters aft": partial(_tower, places=(0.22, 0.32)),
    "tower amidships": partial(_tower, places=(0.4, 0.55)),
    "tower forward": partial(_tower, places=(0.78, 0.88)),
    "two islands": partial(_tower, places=(0.58, 0.7), funnel_aft=True),
    "wheelhouse aft": partial(_wheelhouse, places=(0.12, 0.28)),
    "wheelhouse amidships": partial(_wheelhouse, places=(0.42, 0.58)),
    "wheelhouse forward": partial(_wheelhouse, places=(0.62, 0.8)),
    "full decks": partial(_decks, step_aft=(0, 0.04), step_fore=(0, 0.04)),
    "terraces": partial(_decks, step_aft=(0.04, 0.12), step_fore=(0.02, 0.07)),
    "raked decks": partial(_decks, step_aft=(0.02, 0.1), step_fore=(0.02, 0.05), rake=0.9),
    "saloon": partial(_decks, step_aft=(0, 0.05), step_fore=(0, 0.05), most=2),
    "console": partial(_cockpit, shares=(0.08, 0.16), height=(0.6, 1.0)),
    "cuddy": partial(_cockpit, shares=(0.25, 0.45), height=(0.4, 0.7)),
    "cabin": partial(_cockpit, shares=(0.25, 0.5), height=(0.8, 1.2)),
    "flybridge": partial(_cockpit, shares=(0.35, 0.55), height=(0.8, 1.1), storeys=2),
    "one citadel": partial(_citadel, blocks=1),
    "two citadels": partial(_citadel, blocks=2),
    "three citadels": partial(_citadel, blocks=3),
}
