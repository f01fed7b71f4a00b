"""Makes of buoy, and the things that are taken for them. Some are kept from training, to be scored on."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from marine_perception.geometry import rotation
from marine_perception.simulation.shapes import Shape, make_shape
from marine_perception.simulation.shapes.mesh import Part, assemble, box, ellipsoid, lathe, paint, tube

Maker = Callable[[Generator], Shape]
Fitting = Callable[[Generator, float], list[Part]]
"""What a make adds to a ball of radius 1 at the origin; it is told the ball's real radius."""


def _between(rng: Generator, low: float, high: float) -> float:
    """Sizes are spread evenly by ratio, and the extremes are rarer."""
    return low * (high / low) ** rng.beta(1.5, 1.5)


def _turned(heights: ArrayLike, radii: ArrayLike, x: float = 0.0) -> Part:
    return lathe((x, 0, 0), heights, radii, corners=18)


def _finished(rng: Generator, kind: str, parts: list[Part], lean: float) -> Shape:
    """Painted, and leaning as a current or a bad pile driver leaves it."""
    shape = assemble(kind, parts, paint(rng, 1) if rng.random() < 0.7 else paint(rng, len(parts)))
    turn = rotation(rng.normal(0, lean) * (rng.random() < 0.5), 0.0).astype(np.float32)
    return replace(shape, vertices=shape.vertices @ turn.T)


def _sphere(fitting: Fitting, squash: tuple[float, float], rng: Generator) -> Shape:
    radius, tall = _between(rng, 0.13, 0.85), rng.uniform(*squash)
    parts = [ellipsoid((0, 0, 0), (1, 1, 1)), *fitting(rng, radius)]
    scale, lift = radius * np.array([1, 1, tall]), (0, 0, radius * tall * rng.uniform(0.0, 0.9))
    return _finished(rng, "sphere_buoy", [(vertices * scale + lift, faces) for vertices, faces in parts], 0.1)


def _bare(rng: Generator, radius: float) -> list[Part]:
    return []


def _neck(rng: Generator, radius: float) -> list[Part]:
    return [_turned((0.65, rng.uniform(1.2, 1.5)), (0.72, rng.uniform(0.1, 0.2)))]


def _rod(rng: Generator, radius: float) -> list[Part]:
    return [_turned((0, 1 + rng.uniform(0.1, 0.6) / radius), [rng.uniform(0.008, 0.025) / radius] * 2)]


def _flange(rng: Generator, radius: float) -> list[Part]:
    return [_turned(rng.uniform(0.04, 0.12) * np.array([-1, 1]), [rng.uniform(1.05, 1.2)] * 2)]


def _handle(rng: Generator, radius: float) -> list[Part]:
    top = rng.uniform(1.2, 1.45)
    corners = [(-0.3, 0, 0.9), (-0.3, 0, top), (0.3, 0, top), (0.3, 0, 0.9)]
    return [tube(corners[k], corners[k + 1], 0.05) for k in range(3)]


def _lamp(rng: Generator, radius: float) -> list[Part]:
    return [_turned((0.8, 1.05, 1.06, rng.uniform(1.2, 1.45)), (0.4, 0.4, 0.18, 0.15))]


def _flag(rng: Generator, radius: float) -> list[Part]:
    top, size = 1 + rng.uniform(0.7, 1.3) / radius, rng.uniform(0.25, 0.4) / radius
    return [_turned((0, top), [0.04 / radius] * 2), _turned((top - size, top), [size / 2] * 2)]


def _cylinder(profile: Callable[[Generator], tuple[ArrayLike, ArrayLike]], rng: Generator) -> Shape:
    """`profile` gives heights and radii, as shares of the buoy's own."""
    height = _between(rng, 0.5, 2.2)
    radius = min(_between(rng, 0.08, 0.6), height / 2.2)
    heights, radii = profile(rng)
    parts = [
        _turned(np.append(-0.6, height * np.array(heights)), radius * np.array(radii)[[0, *range(np.size(radii))]])
    ]
    return _finished(rng, "cylinder_buoy", parts, 0.07)


def _can(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    return (1,), (1,)


def _nun(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    return (rng.uniform(0.55, 0.9), 1), (1, rng.uniform(0.15, 0.7))


def _collared(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    collar, wide = rng.uniform(0.08, 0.28), rng.uniform(1.2, 1.9)
    return (collar, collar + rng.uniform(0, 0.1), 1), (wide, 0.9, 0.9)


def _tapered(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    return (0, 1), (1.1, rng.uniform(0.55, 0.95))


def _masted(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    return (0.95, 0.96, rng.uniform(1.05, 1.3)), (1, 0.12, 0.12)


def _domed(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    shoulder, angle = rng.uniform(0.75, 0.9), np.linspace(0, 1.45, 5)
    return shoulder + (1 - shoulder) * np.sin(angle), np.cos(angle)


def _ribbed(rng: Generator) -> tuple[ArrayLike, ArrayLike]:
    return np.linspace(0, 1, 9), 1 + rng.uniform(0.06, 0.15) * (-1) ** np.arange(9)


def _drum(rng: Generator) -> Shape:
    radius = rng.uniform(0.28, 0.6)
    return _finished(rng, "cylinder_buoy", [_turned((-0.4, radius * rng.uniform(1.0, 1.8)), (radius, radius))], 0.07)


def _pile(heights_m: tuple[float, float], rng: Generator) -> Shape:
    radius, top, make = _between(rng, 0.08, 0.55), rng.uniform(*heights_m), rng.random()
    parts = [box((0, 0, -1.5), (2 * radius, 2 * radius, top + 1.5))] if make < 0.15 else []
    parts = parts or [_turned((-1.5, top, top + radius * (make > 0.75)), (radius, radius, 0.01))]
    return _finished(rng, "pile", parts, 0.015)


def _fender(rng: Generator) -> Shape:
    """A log, a boom or a drum on its side."""
    radius = rng.uniform(0.1, 0.4)
    half, axis = radius * rng.uniform(2.0, 4.0) + 0.2, radius * rng.uniform(-0.2, 0.6)
    return _finished(rng, "float", [tube((-half, 0, axis), (half, 0, axis), radius)], 0.0)


def _pontoon(rng: Generator) -> Shape:
    length = _between(rng, 0.8, 3.5)
    size = (length, length * rng.uniform(0.5, 1.0), 0.3 + rng.uniform(0.12, min(0.7, 0.4 * length)))
    return _finished(rng, "float", [box((0, 0, -0.3), size)], 0.02)


def _ring(rng: Generator) -> Shape:
    """A tyre, a lifebuoy or a swimming float."""
    radius, top = rng.uniform(0.35, 1.0), rng.uniform(0.08, 0.25)
    return _finished(rng, "float", [_turned((-0.1, top / 2, top), radius * np.array([0.9, 1, 0.85]))], 0.02)


def _stock(kind: str) -> Maker:
    return partial(make_shape, kind)


_PILES = (_stock("pile"), partial(_pile, (1.8, 5.0)), partial(_pile, (1.8, 3.5)))
_LOOK_ALIKES: dict[str, tuple[Maker, ...]] = {
    "pile": _PILES,
    "float": (_fender, _pontoon, _pontoon, _ring),
    **{kind: (_stock(kind),) for kind in ("dinghy", "raft", "kayak", "swimmer")},
}
_ROUND = (0.9, 1.12)
DESIGNS: dict[str, dict[str, tuple[Maker, ...]]] = {
    "training": {
        "sphere_buoy": (
            _stock("sphere_buoy"),
            *(partial(_sphere, fitting, _ROUND) for fitting in (_bare, _bare, _neck, _rod, _flange)),
            partial(_sphere, _bare, (0.7, 1.25)),
        ),
        "cylinder_buoy": (
            _stock("cylinder_buoy"),
            *(partial(_cylinder, profile) for profile in (_can, _can, _nun, _collared, _tapered, _masted)),
        ),
        **_LOOK_ALIKES,
    },
    "held-out": {
        "sphere_buoy": (partial(_sphere, _handle, _ROUND), partial(_sphere, _lamp, _ROUND)),
        "cylinder_buoy": (partial(_cylinder, _domed), partial(_cylinder, _ribbed)),
        **_LOOK_ALIKES,
    },
    "shifted": {
        "sphere_buoy": (partial(_sphere, _flag, _ROUND),),
        "cylinder_buoy": (_drum,),
        **_LOOK_ALIKES,
        "pile": (partial(_pile, (1.0, 1.8)),),
    },
}
"""By domain and kind."""
_SHARES = {
    "sphere_buoy": 0.28,
    "cylinder_buoy": 0.28,
    "pile": 0.11,
    "float": 0.12,
    "dinghy": 0.06,
    "raft": 0.07,
    "kayak": 0.06,
    "swimmer": 0.02,
}


def draw_shape(rng: Generator, domain: str) -> Shape:
    makers = DESIGNS[domain][str(rng.choice(list(_SHARES), p=list(_SHARES.values())))]
    return makers[rng.integers(len(makers))](rng)
