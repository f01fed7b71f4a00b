import math
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.simulation.lidar import Lidar
from marine_perception.simulation.shapes.mesh import assemble, box
from marine_perception.simulation.ships import scene as scenes
from marine_perception.simulation.ships.lidars import SHIP_LIDARS, USV_LIDARS
from marine_perception.simulation.ships.model import SHORE, Model
from marine_perception.simulation.ships.ports import harbour, seaway
from marine_perception.simulation.ships.scene import Placed, Scene

FINE = Lidar("fine", tuple(np.linspace(-5, 5, 101).tolist()), 1800, 1e5, 1000.0, 0.0)


def block(kind, length, width, height):
    return Model(assemble(kind, [box((0, 0, -3), (length, width, height + 3))], 0.8), kind, "block", height)


def look(placed, lidar=FINE, height_m=5.0, **options):
    return Scene(placed).scan(lidar, (0, 0, height_m), np.random.default_rng(0), clutter=0.0, **options)


BROADSIDE = Placed(block("cargo_ship", 40, 8, 10), 204, 0, math.pi / 2)


def test_a_ship_in_the_open_returns_the_rays_that_its_side_subtends():
    scan = look([BROADSIDE], heading=2.0, tilt=(0.02, -0.01))
    rays = np.prod(np.degrees(2 * np.arctan(np.array([20, 5]) / 200)) / (0.2, 0.1))
    assert scan.returns[0] == len(scan.xyz) == pytest.approx(0.98 * rays, rel=0.04)
    assert (scan.occlusion[0], scan.truncation[0]) == (0, 0)
    assert scan.xyz[:, 0] == pytest.approx(200, abs=0.01) and scan.xyz[:, 2].min() >= 0
    assert scan.boxes[0] == pytest.approx([204, 0, 5, 40, 8, 10, math.pi / 2])


def test_a_wall_before_half_a_ship_hides_half_and_gets_no_box():
    scan = look([BROADSIDE, Placed(block(SHORE, 2, 30, 20), 100, 15, 0)])
    assert scan.kinds == ("cargo_ship",)
    assert scan.occlusion[0] == pytest.approx(0.5, abs=0.02)


def test_truncation_is_the_share_above_the_beams_or_out_of_range():
    downward = replace(FINE, elevations_deg=FINE.elevations_deg[:51])
    assert look([BROADSIDE], downward).truncation[0] == pytest.approx(0.5, abs=0.05)
    assert look([BROADSIDE], replace(FINE, max_range_m=math.hypot(200, 10))).truncation[0] == pytest.approx(
        0.5, abs=0.1
    )
    beyond = look([BROADSIDE], replace(FINE, max_range_m=150.0))
    assert (beyond.truncation[0], beyond.returns[0], len(beyond.xyz)) == (1, 0, 0)


def test_rays_pass_through_the_ship_that_carries_the_lidar():
    scan = look([Placed(block("tour_boat", 30, 8, 9), 0, 0, 0), BROADSIDE], aboard=0)
    assert scan.returns.tolist() == [0, look([BROADSIDE]).returns[0]]


def test_open_water_gives_an_empty_scan():
    scan = look([])
    assert scan.xyz.shape == (0, 3) and scan.boxes.shape == (0, 7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("lay_out", "lidar", "height_m"),
    [(seaway, replace(SHIP_LIDARS["LR-64"], columns=500), 20.0), (harbour, USV_LIDARS["VLP-16"], 1.5)],
)
def test_casting_only_towards_each_model_loses_no_ray(monkeypatch, lay_out, lidar, height_m, seed):
    placed = lay_out(np.random.default_rng(seed), False).placed
    culled = look(placed, lidar, height_m, heading=1.0, tilt=(0.05, -0.03))
    monkeypatch.setattr(scenes, "_rays", lambda *_: np.arange(lidar.directions.size // 3))
    whole = look(placed, lidar, height_m, heading=1.0, tilt=(0.05, -0.03))
    assert culled.xyz == pytest.approx(whole.xyz, abs=0.01)
    assert culled.returns.tolist() == whole.returns.tolist()
