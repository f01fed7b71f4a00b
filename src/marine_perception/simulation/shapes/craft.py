"""Things with a bow: USVs, dinghies, boats and kayaks."""

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.simulation.shapes.mesh import (
    Part,
    Shape,
    assemble,
    box,
    ellipsoid,
    hull,
    lathe,
    moved,
    paint,
    tube,
)


def usv(rng: Generator) -> Shape:
    length = 1.2 * (5.0 / 1.2) ** (rng.random() ** 1.4)
    hulls = rng.choice([1, 2, 3], p=[0.4, 0.45, 0.15])
    width = length * (rng.uniform(0.28, 0.5) if hulls == 1 else rng.uniform(0.45, 0.75))
    freeboard = np.sqrt(length) * rng.uniform(0.11, 0.26)
    parts, deck = (
        ([hull(rng, length, width, freeboard)], freeboard)
        if hulls == 1
        else _multihull(rng, hulls, length, width, freeboard)
    )
    room = np.array([length, width, np.sqrt(length) * rng.uniform(0.3, 0.8)])
    for index in (rng.integers(2), *rng.integers(len(_FITTINGS), size=rng.integers(1, 6))):
        foot = np.array([length * rng.uniform(-0.36, 0.25), width * rng.uniform(-0.2, 0.2) * rng.integers(2), deck])
        parts += _FITTINGS[index](rng, foot, room)
    shape = assemble("usv", parts, paint(rng, len(parts)))
    return shape.resized(length, shape.width, shape.height)


def dinghy(rng: Generator) -> Shape:
    length, freeboard = rng.uniform(1.8, 4.0), rng.uniform(0.25, 0.5)
    width = length * rng.uniform(0.36, 0.55)
    parts = [hull(rng, length, width, freeboard)]
    if rng.random() < 0.6:
        parts.append(box((-length / 2, 0, freeboard / 2), (0.35, 0.25, rng.uniform(0.4, 0.7)), taper=0.8))
    if rng.random() < 0.5:
        parts.append(box((length * rng.uniform(-0.2, 0.2), 0, freeboard), rng.uniform(0.25, 0.65, 3)))
    if rng.random() < 0.4:
        parts += _person(rng, length * rng.uniform(-0.3, 0.1), freeboard - 0.1)
    return assemble("dinghy", parts, paint(rng, len(parts)))


def boat(rng: Generator) -> Shape:
    length = rng.uniform(4.0, 15.0)
    width, freeboard = length * rng.uniform(0.24, 0.38), 0.25 + length * rng.uniform(0.04, 0.11)
    parts = [hull(rng, length, width, freeboard)]
    foot = np.array([length * rng.uniform(-0.22, 0.1), 0, freeboard])
    size = np.array([length * rng.uniform(0.15, 0.5), width * rng.uniform(0.5, 0.8), rng.uniform(0.5, 1 + length / 9)])
    for _ in range(1 + (length > 8 and rng.random() < 0.5)):
        parts.append(box(foot, size, taper=rng.uniform(0.7, 1.0), rake=rng.uniform(0, 0.1) * size[0]))
        foot, size = foot + np.array([0, 0, size[2]]), size * rng.uniform(0.45, 0.75, 3)
    if rng.random() < 0.65:
        parts.append(lathe(foot, (0, length * rng.uniform(0.1, 0.6)), (0.08, 0.04), corners=8))
    if rng.random() < 0.4:
        parts += _arch(rng, np.array([-0.38 * length, 0, freeboard]), np.array([length, width, 2.0]))
    if rng.random() < 0.4:
        parts += _person(rng, -0.33 * length, freeboard)
    shape = assemble("boat", parts, paint(rng, len(parts), dark_share=0.15))
    return shape.resized(length, shape.width, shape.height)


def barge(rng: Generator) -> Shape:
    """Long and high enough to hide a USV."""
    parts = [hull(rng, 11.0, 3.2, 1.0), box((-0.7, 0, 0.9), (9.0, 2.0, 2.6))]
    return assemble("boat", parts, rng.uniform(0.2, 0.7, 2))


def kayak(rng: Generator) -> Shape:
    length, dip = rng.uniform(2.7, 5.3), rng.uniform(-0.45, 0.45)
    parts = [hull(rng, length, rng.uniform(0.55, 0.85), rng.uniform(0.14, 0.26), stern=0.08)]
    for x in (-0.8, 0.8) if length > 4.7 else (-0.1,):
        parts += [*_person(rng, x, 0.1), tube((x + 0.6, -0.6, 0.55 - dip), (x + 0.1, 0.6, 0.55 + dip), 0.02)]
    return assemble("kayak", parts, paint(rng, len(parts)))


def _multihull(rng: Generator, hulls: int, length: float, width: float, freeboard: float) -> tuple[list[Part], float]:
    """Floats under a platform, which may stand on legs; and the platform's height."""
    beam = width * rng.uniform(0.16, 0.34) * (2 / hulls)
    outer = hull(rng, length * (1.0 if hulls == 2 else rng.uniform(0.45, 0.75)), beam, freeboard)
    parts = [] if hulls == 2 else [hull(rng, length, 1.8 * beam, freeboard)]
    floor = freeboard + (length * rng.uniform(0.05, 0.2) if rng.random() < 0.3 else 0.0)
    size = np.array([length * rng.uniform(0.25, 0.7), width * rng.uniform(0.55, 0.9), rng.uniform(0.03, 0.14)])
    for y in (width - beam) / 2 * np.array([-1, 1]):
        parts.append(moved(outer, (0, y, 0)))
        parts += [tube((x, y, 0.8 * freeboard), (x, y / 2, floor), 0.03) for x in (-0.35 * size[0], 0.3 * size[0])]
    return [*parts, box((-0.05 * length, 0, floor), size)], floor + size[2]


def _person(rng: Generator, x: float, seat: float) -> list[Part]:
    torso = rng.uniform(0.5, 0.7)
    return [
        ellipsoid((x, 0, seat + torso / 2), (0.16, 0.25, 0.55 * torso)),
        ellipsoid((x, 0, seat + torso + 0.11), (0.1, 0.09, 0.12)),
    ]


def _housing(rng: Generator, foot: Array, room: Array) -> list[Part]:
    size = room * rng.uniform((0.12, 0.25, 0.2), (0.4, 0.6, 0.75))
    return [box(foot * (0.7, 1, 1), size, taper=rng.uniform(0.55, 1.0), rake=rng.uniform(0, 0.15) * size[0])]


def _tower(rng: Generator, foot: Array, room: Array) -> list[Part]:
    radius = room[1] * rng.uniform(0.08, 0.22)
    return [lathe(foot, (0, room[2] * rng.uniform(0.4, 1)), (radius, radius * rng.uniform(0.3, 1)))]


def _mast(rng: Generator, foot: Array, room: Array) -> list[Part]:
    top = foot + room[2] * np.array([rng.uniform(-0.2, 0), 0, rng.uniform(0.6, 1)])
    yard = np.array([0, room[1] * rng.uniform(0.05, 0.3), 0])
    head = lathe(top, (0, rng.uniform(0.06, 0.16)), [rng.uniform(0.05, 0.2)] * 2)
    return [tube(foot, top, rng.uniform(0.015, 0.06)), tube(top - yard, top + yard, 0.02), head]


def _dome(rng: Generator, foot: Array, room: Array) -> list[Part]:
    radius = room[1] * rng.uniform(0.1, 0.28)
    return [ellipsoid(foot + np.array([0, 0, radius / 2]), radius * rng.uniform((1, 1, 0.6), (1.8, 1, 1.3)))]


def _arch(rng: Generator, foot: Array, room: Array) -> list[Part]:
    top = foot * (1, 0, 1) + room[2] * np.array([rng.uniform(-0.25, 0.1), 0, rng.uniform(0.5, 1)])
    side, radius = np.array([0, 0.38 * room[1], 0]), rng.uniform(0.015, 0.05)
    legs = [tube(foot * (1, 0, 1) + sign * side, top + 0.8 * sign * side, radius) for sign in (-1, 1)]
    return [*legs, box(top, (room[0] * rng.uniform(0.03, 0.18), 1.6 * side[1], 2 * radius))]


def _antenna(rng: Generator, foot: Array, room: Array) -> list[Part]:
    return [lathe(foot, (0, room[2] * rng.uniform(0.5, 1.25)), (0.015, 0.008), corners=6)]


_FITTINGS = (_housing, _tower, _mast, _dome, _arch, _antenna)
"""Every USV has one of the first two, and some of any."""
