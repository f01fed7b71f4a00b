"""IMUs and receivers as their drivers really publish them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scenes import (
    ALONE,
    ALPHA,
    EPOCH_NS,
    attitude_error_deg,
    east_north,
    edited,
    having,
    results,
    run,
    scans,
    seconds,
    without,
)
from scipy.spatial.transform import Rotation

from marine_perception.readings import Fix, ImuSample
from marine_perception.settings import Navigation, Settings

SHORT, LONG = replace(ALONE, duration_s=2.0), replace(ALONE, duration_s=7.5)


def assert_navigates(found, degrees=0.7):
    for result in found:
        assert result.status == "ok"
        assert np.abs(attitude_error_deg(ALPHA, result)).max() < degrees
        assert math.dist(east_north(result.pose), ALPHA.hull.at(seconds(result.time_ns))) < 0.15
        assert all(ALONE.reports(result, block) for block in ALONE.blocks)


def assert_reports_without_a_pose(found, cause):
    for result in found:
        assert (result.status, result.pose) == ("degraded", None)
        assert cause in " ".join(result.reasons)
        assert all(ALONE.reports(result, block) for block in ALONE.blocks)
        assert all(each.velocity is None for each in result.obstacles)


def in_world(world_from_enu):
    return lambda sample: replace(sample, quat_xyzw=(world_from_enu * Rotation.from_quat(sample.quat_xyzw)).as_quat())


NED = edited(SHORT.stream, ImuSample, in_world(Rotation.from_matrix([[0, 1, 0], [1, 0, 0], [0, 0, -1]])))


def test_sound_sensors_give_the_pose():
    assert_navigates(results(ALONE.frames, 1.0))


def test_north_east_down_is_read_when_declared():
    assert_navigates(results(run(NED, Settings(navigation=Navigation(imu_world="ned"))), 1.0))


def test_undeclared_north_east_down_is_named():
    assert_reports_without_a_pose(results(run(NED), 1.5), "navigation.imu_world")


def test_a_level_imu_that_reads_a_roll_of_180_degrees_is_not_believed():
    def rolled(sample):
        return replace(
            sample, quat_xyzw=(Rotation.from_quat(sample.quat_xyzw) * Rotation.from_quat([1, 0, 0, 0])).as_quat()
        )

    assert_reports_without_a_pose(results(run(edited(SHORT.stream, ImuSample, rolled)), 1.5), "IMU")


@pytest.mark.parametrize("declination_deg", [10.0, -10.0])
def test_declination_is_east_positive(declination_deg):
    """True heading is magnetic heading plus declination; headings run clockwise, and yaw the other way."""
    magnetic = edited(SHORT.stream, ImuSample, in_world(Rotation.from_euler("z", declination_deg, degrees=True)))
    assert_navigates(results(run(magnetic, Settings(navigation=Navigation(declination_deg=declination_deg))), 1.0))


@pytest.mark.parametrize(
    "fields",
    [
        {"angular_velocity": None},
        {"acceleration": None},
        {"angular_velocity": None, "acceleration": None},
        {"acceleration": np.zeros(3)},
        {"angular_velocity": np.full(3, np.nan), "acceleration": np.full(3, np.inf)},
        {"attitude_sigma": np.ones(3)},
        {"attitude_sigma": np.zeros(3)},
        {"attitude_sigma": np.full(3, np.nan)},
    ],
    ids=["no gyro", "no force", "neither", "zero force", "not finite", "sigma 1", "sigma 0", "sigma NaN"],
)
def test_an_orientation_is_enough(fields):
    assert_navigates(results(run(edited(SHORT.stream, ImuSample, having(**fields))), 1.0), degrees=1.0)


@pytest.mark.parametrize("quat", [None, np.zeros(4), np.full(4, np.nan)], ids=["none", "zeros", "NaN"])
def test_an_imu_without_orientation_is_named(quat):
    frames = run(edited(SHORT.stream, ImuSample, having(quat_xyzw=quat)))
    assert_reports_without_a_pose(results(frames, 1.5), "no orientation")


def test_a_4_hz_imu_still_levels_every_scan():
    slow = edited(ALONE.stream, ImuSample, lambda each: None if (each.stamp_ns - EPOCH_NS) % 240_000_000 else each)
    frames = run(slow)
    assert len(frames) == len(scans(slow))
    assert_navigates(results(frames, 1.0), degrees=1.0)


BAD_FIXES = {
    "no fix": {"status": -1},
    "NaN": {"latitude": math.nan, "longitude": math.nan},
    "NaN longitude": {"longitude": math.nan},
    "0, 0": {"latitude": 0.0, "longitude": 0.0, "status": 0},
    "unknown": {"status": -2, "latitude": 1.0},
}


@pytest.mark.parametrize("fault", BAD_FIXES)
def test_bad_fixes_give_no_position_and_leave_no_trace(fault):
    frames = run(edited(SHORT.stream, Fix, having(**BAD_FIXES[fault]), until_s=0.9))
    cause = "navigation.accept_unknown_fix" if fault == "unknown" else "no fix"
    assert_reports_without_a_pose(results(frames, 0.7, 0.85), cause)
    assert_navigates(results(frames, 1.5))


def test_unknown_fixes_are_used_on_request():
    stream = edited(SHORT.stream, Fix, having(status=-2))
    assert_navigates(results(run(stream, Settings(navigation=Navigation(accept_unknown_fix=True))), 1.0))


@pytest.mark.parametrize("sigma_m", [None, 0.0, math.nan, math.inf])
def test_any_claim_of_accuracy_gives_a_position(sigma_m):
    result = run(edited(SHORT.stream, Fix, having(sigma_m=sigma_m)))[-1].result
    assert math.dist(east_north(result.pose), ALPHA.hull.at(seconds(result.time_ns))) < 1.0


@pytest.mark.parametrize(("kind", "cause"), [(Fix, "GNSS"), (ImuSample, "IMU")])
def test_a_sensor_may_fail_and_return(kind, cause):
    stream = without(LONG.stream, kind, 1.5, 5.5)
    frames = run(stream)
    assert [frame.result.stamp_ns for frame in frames] == [scan.stamp_ns for scan in scans(stream)]
    assert all(frame.result.time_ns == frame.result.stamp_ns for frame in frames)
    assert_reports_without_a_pose(results(frames, 4.7, 4.9), cause)
    assert_navigates(results(frames, 6.5))
    assert [len(result.obstacles) for result in results(frames, 6.5)] == [4] * len(results(frames, 6.5))


def test_a_short_gap_in_the_fixes_is_bridged():
    found = results(run(without(ALONE.stream, Fix, 2.5, 3.5)), 1.0)
    assert_navigates(found)
    assert len({each.id for result in found for each in result.obstacles}) == 4
