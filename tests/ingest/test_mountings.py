"""Wherever the sensors sit, the same world comes out; and where that is unknown, nothing is guessed."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import (
    EPOCH_NS,
    MARKS,
    Boat,
    Scene,
    attitude_error_deg,
    east_north,
    edited,
    results,
    run,
    seconds,
    transform,
    turn,
    without,
)

from marine_perception.readings import StaticTransform
from marine_perception.settings import Mounting, Settings

BOAT = Boat(
    yaw_deg=50,
    lidar_xyz=(0.9, -0.4, 1.5),
    lidar_rpy_deg=(180, 0, 90),
    imu_rpy_deg=(180, 0, -90),
    antenna_xyz=(-1, 0.3, 1),
)
SCENE = Scene((BOAT,), MARKS[:3], 1.5)
BARE = without(SCENE.stream, StaticTransform)
MOUNTING = Mounting(BOAT.lidar_xyz, BOAT.lidar_rpy_deg, BOAT.imu_rpy_deg, BOAT.antenna_xyz)


def assert_true_to_the_scene(frames):
    for result in results(frames, 1.0):
        assert (result.status, result.reasons) == ("ok", ())
        assert [len(SCENE.reports(result, block, 0.2)) for block in SCENE.blocks] == [1, 1, 1]
        assert np.abs(attitude_error_deg(BOAT, result)).max() < 0.5
        assert np.hypot(*east_north(result.pose)) < 0.1


def lacking(frame):
    return edited(SCENE.stream, StaticTransform, lambda each: None if each.child == frame else each)


def test_mountings_come_from_static_transforms():
    assert_true_to_the_scene(SCENE.frames)


def test_a_chain_of_transforms_is_followed_in_either_direction():
    mast_xyz, base_from_mast = np.array([0.5, 0.2, 1.0]), turn(yaw=90)
    chain = [
        transform("/alpha/base_link", "mast", mast_xyz, (0, 0, 90)),
        transform("mast", "/lidar", (BOAT.lidar_xyz - mast_xyz) @ base_from_mast, (180, 0, 0)),
        transform("gnss", "alpha/base_link", np.negative(BOAT.antenna_xyz)),
        transform("mast", "imu", -mast_xyz @ base_from_mast, (180, 0, 180)),
        transform("bravo/base_link", "bravo/lidar", (5, 5, 5)),
    ]
    assert_true_to_the_scene(run([("alpha", EPOCH_NS - 1, link) for link in chain] + BARE))


def test_mountings_come_from_settings():
    assert_true_to_the_scene(run(BARE, Settings(mounting=MOUNTING)))


def test_settings_overrule_transforms():
    wrong = edited(SCENE.stream, StaticTransform, lambda each: transform("base_link", each.child))
    assert_true_to_the_scene(run(wrong, Settings(mounting=MOUNTING)))


def test_a_lidar_without_a_mounting_reports_in_its_own_frame():
    level = replace(SCENE, boats=(replace(BOAT, sway_deg=0, lidar_rpy_deg=(0, 0, 90)),))
    stream = edited(level.stream, StaticTransform, lambda each: None if each.child == "lidar" else each)
    result = run(stream)[-1].result
    assert (result.status, result.pose) == ("degraded", None)
    assert "mounting.lidar_xyz_m" in " ".join(result.reasons) and "sensor's frame" in " ".join(result.reasons)
    x, y, _ = (np.array([12, 7, 0]) @ turn(yaw=50) - BOAT.lidar_xyz) @ turn(yaw=90)
    assert min(np.hypot(each.x - x, each.y - y) for each in result.obstacles) < 0.6


@pytest.mark.parametrize(
    ("frame", "setting", "posed"), [("imu", "mounting.imu_rpy_deg", False), ("gnss", "mounting.antenna_xyz_m", True)]
)
def test_a_missing_mounting_is_named(frame, setting, posed):
    result = run(lacking(frame))[-1].result
    assert (result.status, result.pose is not None) == ("degraded", posed)
    assert setting in " ".join(result.reasons)


def test_a_transform_that_is_no_pose_is_no_mounting():
    void = StaticTransform("base_link", "lidar", np.zeros(3), np.zeros(4))
    result = run([("alpha", EPOCH_NS - 1, void), *lacking("lidar")])[-1].result
    assert "mounting.lidar_xyz_m" in " ".join(result.reasons)


def test_the_vessel_and_its_buoys_stay_put_while_it_spins():
    scene = Scene((replace(BOAT, spin_deg_s=60),), MARKS[:3], 6.5)
    for result in results(scene.frames, 1.0):
        assert np.hypot(*east_north(result.pose)) < 0.1, seconds(result.time_ns)
        assert [len(scene.reports(result, block, 0.2)) for block in scene.blocks] == [1, 1, 1]
        assert not any(each.moving for each in result.obstacles)
    assert len({each.id for result in results(scene.frames, 1.0) for each in result.obstacles}) == 3
