"""The vessel's own structure is no obstacle, and what lies right beside it is."""

from dataclasses import replace

import pytest
from scenes import Block, Boat, Scene, results, run

from marine_perception.errors import SettingsError
from marine_perception.settings import Mounting, Settings

STILL, UNDER_WAY = Boat(sway_deg=0), Boat(sway_deg=0, velocity=(1.5, 0))
OUTLINED = Settings(mounting=Mounting(hull_outline_m=(4, 0, 2, 1, -5, 1, -5, -1, 2, -1)))


def test_a_post_beside_the_lidar_is_masked_by_default():
    scene = Scene((STILL,), (Block(-0.9, 0.2, 0.1, 0.1, 2), Block(0, -2.9)), 1.0)
    for result in results(scene.frames):
        assert list(result.obstacles) == scene.reports(result, scene.blocks[1], 0.2) != []


def test_an_outline_masks_a_long_hull_but_not_what_lies_alongside():
    aboard = Block(-4, 0, 1, 1.5, 2), Block(3, 0, 0.3, 0.3, 1.5)
    scene = Scene((STILL,), (*aboard, Block(0, 2.0)), 1.0)
    for result in results(run(scene.stream, OUTLINED)):
        assert list(result.obstacles) == scene.reports(result, scene.blocks[2], 0.2) != []
    assert scene.reports(scene.frames[-1].result, aboard[0]), "without the outline it is in plain view"


def test_a_fitting_outside_the_default_mask_is_learnt_under_way():
    scene = Scene((UNDER_WAY,), (Block(-2.4, 0.3, 0.2, 0.2, 2, velocity=UNDER_WAY.velocity), Block(15, 6)), 5.0)
    for result in results(scene.frames, 4.0):
        assert list(result.obstacles) == scene.reports(result, scene.blocks[1]) != []


def test_a_wall_that_the_vessel_follows_stays_an_obstacle():
    scene = Scene((replace(UNDER_WAY, sway_deg=1),), (Block(0, 3, 60, 1, 1.5),), 3.0)
    assert all(scene.reports(result, scene.blocks[0]) for result in results(scene.frames))


def test_a_buoy_that_drifts_against_the_hull_stays_an_obstacle():
    scene = Scene((STILL,), (Block(0, 3.3, velocity=(0, -0.3)),), 5.0)
    assert all(scene.reports(result, scene.blocks[0]) for result in results(scene.frames))


@pytest.mark.parametrize("numbers", [(0, 0, 1, 1), (0, 0, 1, 1, 2, 0, 3)])
def test_an_outline_needs_three_whole_corners(numbers):
    with pytest.raises(SettingsError, match="hull_outline_m"):
        Mounting(hull_outline_m=numbers)


@pytest.mark.parametrize(
    "block",
    [Block(0, 2.1, 3, 1.4, 1.2), Block(2.5, 0, 0.8, 0.8, 1.2, velocity=(1.5, 0), during_s=(1.5, 9))],
    ids=["a boat alongside", "a late arrival that keeps pace"],
)
def test_what_is_large_or_comes_later_is_never_a_fitting(block):
    scene = Scene((UNDER_WAY if any(block.velocity) else STILL,), (block,), 5.0)
    assert all(scene.reports(result, block) for result in results(scene.frames, 2.0))


def test_the_status_says_when_returns_are_taken_for_the_vessels_own():
    scene = Scene((STILL,), (Block(-1.72, 0, 0.5, 0.3, 2), Block(15, 6)), 1.0)
    for result in results(scene.frames):
        assert len(result.obstacles) == 1
        assert result.status == "degraded" and "hull_outline_m" in result.reasons[0]
