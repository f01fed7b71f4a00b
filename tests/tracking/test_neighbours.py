"""Small things stay obstacles of their own beside, behind and between large ones."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import Block, Boat, Scene, edited, results, run, scans, seconds

from marine_perception.readings import Scan


@pytest.mark.parametrize(
    ("boat", "large", "small"),
    [
        (Boat(velocity=(2, 0)), Block(25, 28, 3, 50, 2), Block(25, -0.5, 2, 3, 1.2)),
        (Boat(), Block(0, 17, 120, 4, 2), Block(25, 11.5)),
        (Boat(lidar_xyz=(0, 0, 3)), Block(0, 14, 70, 0.5, 0.6), Block(3, 22, 4, 1, 0.8, during_s=(0.8, 9))),
    ],
    ids=["boat off a mole head", "buoy off a quay", "kayak behind a boom"],
)
def test_a_small_thing_near_a_large_one_is_reported(boat, large, small):
    scene = Scene((boat,), (large, small), 2.5)
    assert all(scene.reports(result, small) for result in results(scene.frames, 1.5))


def test_all_of_a_long_shore_is_outlined():
    walls = Block(0, 66, 134, 2, 3), Block(0, -66, 134, 2, 3), Block(66, 0, 2, 134, 3), Block(-66, 0, 2, 134, 3)
    scene = Scene(blocks=walls, duration_s=1.5)
    edge = np.vstack([each.outline for each in scene.frames[-1].result.obstacles if each.kind == "shore"])
    returns = scans(scene.stream)[-1].xyz[::20, :2]
    assert np.linalg.norm(returns[:, None] - edge, axis=2).min(axis=1).max() < 5


def test_two_buoys_part_again_once_what_joined_them_has_gone():
    buoys = Block(6, -2), Block(6, 2)
    scene = Scene(blocks=(*buoys, Block(6, 0, 0.5, 4, 1.2, during_s=(0, 1.0))), duration_s=3.5)
    assert len(results(scene.frames, 0.7)[0].obstacles) == 1
    for result in results(scene.frames, 2.5):
        assert [len(scene.reports(result, buoy, 0.3)) for buoy in buoys] == [1, 1]


def test_a_buoy_that_leaves_a_narrow_field_of_view_is_still_reported():
    def ahead(scan):
        kept = np.abs(np.arctan2(scan.xyz[:, 1], scan.xyz[:, 0])) < 0.6
        return replace(scan, **{key: getattr(scan, key)[kept] for key in ("xyz", "intensity", "time_s", "ring")})

    buoy = Block(9, 3, 1, 1, 1.3)
    scene = Scene((Boat(velocity=(2, 0)),), (buoy, Block(40, 0, 2, 2, 2)), 5.0)
    for result in results(run(edited(scene.stream, Scan, ahead)), 1.0):
        assert scene.reports(result, buoy), seconds(result.time_ns)
