"""Attitudes and partners' places recovered from wrong compasses, tilted IMUs and jumping fixes."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import (
    ALONE,
    ALPHA,
    BRAVO,
    MARKS,
    PAIR,
    Boat,
    Scene,
    assert_locked,
    attitude_error_deg,
    between,
    east_north,
    edited,
    results,
    run,
    seconds,
)
from scipy.spatial.transform import Rotation

from marine_perception.readings import Fix, ImuSample


def errors_deg(scene, frames, after_s, boat=0):
    """The root mean squares of roll, pitch and yaw."""
    own = scene.boats[boat]
    return np.sqrt(
        np.mean([attitude_error_deg(own, r) ** 2 for r in results(frames, after_s, vessel=own.name)], axis=0)
    )


def compass_off_by(degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True)
    return lambda sample: replace(sample, quat_xyzw=(turn * Rotation.from_quat(sample.quat_xyzw)).as_quat())


def jump(fix):
    """10 m north."""
    return replace(fix, latitude=fix.latitude + 9e-5)


@pytest.mark.parametrize("boat", [0, 1])
def test_two_vessels_with_rtk_find_true_north(boat):
    assert errors_deg(PAIR, PAIR.frames, 2.0, boat)[2] < 0.4
    assert_locked(PAIR, PAIR.frames, 2.0, PAIR.boats[boat].name)


def test_the_stated_heading_uncertainty_covers_the_error_and_shrinks():
    frames = between(PAIR.frames)
    sigmas_deg = np.degrees([frame.messages["alignment"].attitude_covariance[2, 2] ** 0.5 for frame in frames])
    assert (np.abs([attitude_error_deg(PAIR.boats[0], frame.result)[2] for frame in frames]) < 3 * sigmas_deg).all()
    assert sigmas_deg[-1] < 1.0 < sigmas_deg[0]


def test_a_tilted_imu_is_corrected_alone():
    scene = replace(ALONE, boats=(replace(ALPHA, imu_error_deg=(2.0, -1.5, 0)),))
    assert np.hypot(*errors_deg(scene, scene.frames, 3.0)[:2]) < 0.7


def test_a_vessel_under_way_alone_finds_its_heading_from_still_things():
    scene = Scene((Boat(velocity=(2.0, 0.3), imu_error_deg=(0, 0, 5)),), MARKS[:6], 6.0)
    assert errors_deg(scene, scene.frames, 5.0)[2] < 2.0


def test_a_compass_that_swings_turns_neither_the_pose_nor_the_buoys():
    frames = run(edited(ALONE.stream, ImuSample, compass_off_by(25), 2.5))
    assert errors_deg(ALONE, frames, 2.5)[2] < 2.0
    assert not any(each.moving for result in results(frames) for each in result.obstacles)


def test_a_compass_30_degrees_off_is_found_out():
    frames = run(edited(PAIR.stream, ImuSample, compass_off_by(33), vessel="bravo"))
    for number, boat in enumerate(PAIR.boats):
        assert errors_deg(PAIR, frames, 3.0, number)[2] < 1.0
        assert_locked(PAIR, frames, 3.0, boat.name)


def test_a_gnss_jump_moves_nothing_in_either_view():
    frames = run(edited(PAIR.stream, Fix, jump, 3.0, vessel="bravo"))
    for number, boat in enumerate(PAIR.boats):
        assert errors_deg(PAIR, frames, 2.0, number)[2] < 1.0
        assert_locked(PAIR, frames, 2.0, boat.name)
        obstacles = [each for result in results(frames, 2.0, vessel=boat.name) for each in result.obstacles]
        assert len({each.id for each in obstacles}) == len(MARKS) + 1
        assert not any(each.moving for each in obstacles if each.kind != "usv")


def test_fixes_that_are_10_m_off_from_the_start_do_no_harm():
    frames = run(edited(PAIR.stream, Fix, jump, vessel="bravo"))
    assert_locked(PAIR, frames, 4.0)


def test_one_wild_fix_is_forgotten():
    frames = run(edited(ALONE.stream, Fix, lambda fix: replace(fix, latitude=fix.latitude + 0.01), 2.0, 2.1))
    for result in results(frames, 2.5):
        assert east_north(result.pose) == pytest.approx(ALPHA.hull.at(seconds(result.time_ns)), abs=0.3)
        assert [len(ALONE.reports(result, block, 0.3)) for block in ALONE.blocks] == [1] * 4


def test_two_vessels_in_empty_water_match_by_each_other():
    scene = replace(PAIR, blocks=(), duration_s=4.0)
    assert_locked(scene, scene.frames, 3.0)
    assert errors_deg(scene, scene.frames, 3.0)[2] < 1.0


def test_three_vessels_all_match():
    charlie = Boat("charlie", -18, 4, 200, (-0.5, -0.2), imu_error_deg=(0, 0, 6))
    scene = Scene((PAIR.boats[0], BRAVO, charlie), MARKS, 4.0)
    for boat in scene.boats:
        assert_locked(scene, scene.frames, 3.0, boat.name)
        assert len({each.id for each in results(scene.frames, vessel=boat.name)[-1].obstacles}) == len(MARKS) + 2
