"""What the second view adds, and what it must not."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import MARKS, PAIR, Block, Boat, Scene, between, results, run, seconds

WALL, BEHIND = Block(14, -2, 1, 7, 3), Block(22, -3)
ROWING = Block(19, -2, 2.5, 1.0, 1.2, velocity=(1.2, 0))
BOATS = Boat(imu_error_deg=(0, 0, 4)), Boat("bravo", 24, 16, 100, imu_error_deg=(0, 0, -3))
AROUND = (*MARKS[2:5], MARKS[7], Block(6, 12), Block(30, 28))
SCREENED = Scene(BOATS, (WALL, BEHIND, *AROUND), 4.0)


def test_an_object_that_only_the_partner_sees_is_reported_as_its():
    for result in results(SCREENED.frames, 2.5):
        assert [each.seen_by for each in SCREENED.reports(result, BEHIND, 0.5)] == [("bravo",)]
        assert [each.seen_by for each in SCREENED.reports(result, AROUND[4], 0.5)] == [("alpha", "bravo")]
    assert not any(SCREENED.reports(result, BEHIND) for result in results(run(SCREENED.stream, solo=True)))


@pytest.mark.parametrize("delay_s", [0.0, 0.6])
def test_a_moving_object_is_carried_forward_by_the_age_of_the_partners_data(delay_s):
    scene = Scene(BOATS, (WALL, ROWING, *AROUND), 5.5)
    for result in results(run(scene.stream, link_delay_s=delay_s), 4.5):
        (report,) = scene.reports(result, ROWING)
        assert report.x == pytest.approx(ROWING.at(seconds(result.time_ns))[0], abs=0.45)
        assert report.velocity == pytest.approx(ROWING.velocity, abs=0.3)


@pytest.mark.parametrize("delay_s", [0.0, 0.6])
def test_a_vessel_is_never_its_own_obstacle(delay_s):
    fast = replace(BOATS[0], velocity=(4, 0)), Boat("bravo", 4, 11, velocity=(3, 0))
    scene = Scene(fast, (MARKS[1], MARKS[3], MARKS[4], MARKS[5], MARKS[7]), 4.0)
    frames = run(scene.stream, link_delay_s=delay_s)
    assert any("bravo" in each.seen_by for each in results(frames)[-1].obstacles)
    assert min(np.hypot(each.x, each.y) for result in results(frames) for each in result.obstacles) > 6


def test_a_partners_points_are_used_only_once_the_views_are_matched():
    frames = between(PAIR.frames)
    locked = [any(each.locked for each in frame.messages["alignment"].partners) for frame in frames]
    fused = [bool(frame.messages["fused_points"].source.any()) for frame in frames]
    assert fused == locked and not locked[0] and locked[-1]


def test_a_partners_points_land_on_the_objects():
    for frame in between(PAIR.frames, 2.0):
        cloud, time_s = frame.messages["fused_points"], seconds(frame.result.time_ns)
        xy = PAIR.boats[0].on_ground(cloud.xyz[cloud.source == 1, :2], time_s)
        assert np.min([block.gap_m(xy, time_s) for block in MARKS], axis=0).max() < 0.4
        assert 0 <= cloud.age_s.min() <= cloud.age_s.max() < 0.2
