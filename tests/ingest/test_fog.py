from types import SimpleNamespace

import numpy as np
from scenes import Block, Boat, Scene, between, edited, run

from marine_perception.ingest.fog import fog_returns
from marine_perception.io.result_lines import result_line
from marine_perception.io.weathering import Weatherer
from marine_perception.readings import Scan
from marine_perception.weather import Weather

POLE, WALL = Block(6, 0, 0.25, 0.25, 3), Block(62, 0, 2, 120, 14)
SCENE = Scene((Boat(),), (POLE, WALL), 1.5)


def test_fog_is_no_obstacle_and_no_clear_water_and_a_pole_in_it_is_seen():
    for frame in between(run(edited(SCENE.stream, Scan, Weatherer(Weather(50), reach_m=2000))), 0.8):
        assert frame.result.status == "degraded" and any("fog" in reason for reason in frame.result.reasons)
        assert frame.result.obstacles == tuple(SCENE.reports(frame.result, POLE)) != ()
        assert np.isclose(frame.messages["ego"].visibility_m, 12)
        assert result_line(frame.result)["visibility_m"] == 12


def test_the_walls_of_a_dock_are_no_fog_to_a_lidar_without_rings():
    rays = np.random.default_rng(0).normal(size=(12_000, 3)) * (1, 1, 0.3)
    xyz = (rays * np.where(rays[:, 1:2] > 0, 2, -9) / rays[:, 1:2]).astype(np.float32)
    assert not fog_returns(SimpleNamespace(kept=xyz, sensor_xyz=xyz, level_xyz=xyz, ring=None), -1.0).any()


def test_clear_air_has_no_limit():
    assert {(frame.messages["ego"].visibility_m, frame.result.status) for frame in SCENE.frames} == {(None, "ok")}
