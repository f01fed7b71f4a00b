"""Fleets of ships in scenes with known answers."""

from functools import cache

import numpy as np
import pytest

from marine_perception.evaluation.fleet.moments import CLIP_FRAMES, levelled
from marine_perception.io.parameters import load_parameters

SHIP = load_parameters(["ship"]).settings("")
EGO, PARTNER, THIRD, SCREEN, HIDDEN, TUG = "012345"
_SHIPS = (
    ("container_ship", 160, 0, 0, 0.3, 5),
    ("bulk_carrier", 180, 450, 600, -0.6, 4),
    ("container_ship", 200, -500, 350, 1.9, 6),
    ("cruise_ship", 290, 400, 0, 1.5, 0),
    ("fishing_boat", 40, 620, 0, 0.2, 2),
    ("fishing_boat", 25, -14, 45, 0.3, 5),
    ("bulk_carrier", 220, -300, -600, 0.8, 3),
    ("warship", 130, -100, 900, 2.6, 6),
)


@cache
def screened(frames=CLIP_FRAMES):
    """A cruise ship hides a fishing boat from the ego, but not from its partner. A tug keeps under the ego's beams."""
    pytest.importorskip("embreex")
    from marine_perception.simulation.fleet.layout import Layout, Sailing
    from marine_perception.simulation.fleet.scenes import shots
    from marine_perception.simulation.ships.designs import build_ship
    from marine_perception.simulation.ships.scene import Placed

    rng = np.random.default_rng(0)
    things = [
        Sailing(Placed(build_ship(kind, rng, False, length_m), x, y, yaw), speed)
        for kind, length_m, x, y, yaw, speed in _SHIPS
    ]
    taken = shots(Layout("open_water", things, [0, 1, 2]), frames, 0)
    return levelled([{name: shot for name, (shot, _) in frame.items()} for frame in taken])


def box(moment, ego, ship):
    """A ship's true box, as the ego sees it."""
    return moment.truth(ego).boxes[[name for name in moment.ships if name != ego].index(ship)]
