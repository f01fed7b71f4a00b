"""A quay with sheds, pontoons and moored boats on one side of the fleet, piles on the other, and perhaps a bridge."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.simulation.motion import Body, at_rest, unit
from marine_perception.simulation.shapes import Shape, make_shape
from marine_perception.simulation.shapes.floats import block

Placed = tuple[str, Shape, float, float]
"""A name, a shape, and its place along the channel and across it, towards the quay."""

_QUAY_DEPTH_M = 30.0


def build_harbour(rng: Generator, afloat: Sequence[Body], times: Array, course: float, bridge: bool) -> list[Body]:
    """The harbour's bodies, which leave a channel for the routes of those already afloat."""
    yaw = course + rng.normal(0, 0.25) + np.pi * rng.integers(2)
    axes = np.array([unit(yaw), unit(yaw + np.pi / 2)])
    swept = np.concatenate([body.route.xy for body in afloat]) @ axes.T
    (first, near), (last, far) = swept.min(axis=0), swept.max(axis=0)
    middle, length, edge = (first + last) / 2, last - first + rng.uniform(60, 160), far + rng.uniform(14, 38)
    crossing, piles = rng.uniform(first - 5, last + 5), near - rng.uniform(8, 22)
    placed = [
        *_quay(rng, middle, length, edge),
        *_moorings(rng, middle - 0.4 * length, middle + 0.4 * length, edge),
        *_piles(rng, middle, piles),
    ]
    if bridge:
        placed = [item for item in placed if item[1].kind == "shore" or abs(item[2] - crossing) > 13]
        placed += _bridge(rng, crossing, piles, edge)
    return [Body(name, shape, at_rest(times, np.array([x, y]) @ axes, yaw)) for name, shape, x, y in placed]


def _quay(rng: Generator, middle: float, length: float, edge: float) -> Iterator[Placed]:
    top = rng.uniform(0.8, 3.0)
    yield "quay", block(rng, "shore", length, _QUAY_DEPTH_M, top), middle, edge + _QUAY_DEPTH_M / 2
    for number in range(rng.integers(1, 5)):
        shed = block(rng, "shore", rng.uniform(6, 30), rng.uniform(5, 14), top + rng.uniform(3, 10))
        back = edge + rng.uniform(2, 12) + shed.width / 2
        yield f"shed{number}", shed, middle + rng.uniform(-0.5, 0.5) * (length - shed.length), back


def _moorings(rng: Generator, start: float, end: float, edge: float) -> Iterator[Placed]:
    along = start + rng.uniform(0, 20)
    for number in range(rng.integers(3, 8)):
        shape = make_shape("boat" if rng.random() < 0.8 else "dinghy", rng)
        if along + shape.length < end:
            yield f"moored{number}", shape, along + shape.length / 2, edge - shape.width / 2 - rng.uniform(0.4, 2.5)
        along += shape.length + 2
        if rng.random() < 0.2 and along < end:
            pontoon = block(rng, "shore", 2.0, rng.uniform(5, 10), rng.uniform(0.3, 0.6))
            yield f"pontoon{number}", pontoon, along + 1, edge - pontoon.width / 2
            along += 4
        along += rng.exponential(8)


def _piles(rng: Generator, middle: float, across: float) -> Iterator[Placed]:
    spacing, count = rng.uniform(4, 13), rng.integers(3, 8)
    for number in range(count):
        yield f"row_pile{number}", make_shape("pile", rng), middle + spacing * (number - count / 2), across


def _bridge(rng: Generator, along: float, pier: float, edge: float) -> Iterator[Placed]:
    underside, breadth, end = rng.uniform(4.5, 10), rng.uniform(5, 10), pier - 40
    yield "pier", block(rng, "shore", breadth, 2.5, underside), along, pier
    yield "bridge", block(rng, "bridge", breadth, edge - end, underside + 1.5, underside), along, (edge + end) / 2
