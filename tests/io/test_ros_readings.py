import numpy as np
import pytest
from recordings import EPOCH_NS, fix, imu, mounting

from marine_perception.io.ros_readings import Converter


def convert(message):
    (reading,) = Converter().convert(message)
    return reading


def test_imu():
    sample = convert(imu(frame="imu_link"))
    assert (sample.stamp_ns, sample.frame_id) == (EPOCH_NS, "imu_link")
    np.testing.assert_allclose(sample.quat_xyzw, [0, 0, 0.6, 0.8])
    np.testing.assert_allclose(sample.attitude_sigma, 0.01)
    np.testing.assert_allclose(sample.acceleration, [0, 0, 9.81])


@pytest.mark.parametrize("change", [{"variance": -1}, {"quat": (0, 0, 0, 0)}, {"quat": (np.nan, 0, 0, 1)}])
def test_an_absent_or_broken_orientation_is_none(change):
    sample = convert(imu(**change))
    assert (sample.quat_xyzw, sample.attitude_sigma) == (None, None)
    assert sample.angular_velocity is not None


def test_absent_rates_and_unknown_variance_are_none():
    message = imu(variance=0, gravity=np.nan)
    message.angular_velocity_covariance[0] = -1
    sample = convert(message)
    assert (sample.attitude_sigma, sample.angular_velocity, sample.acceleration) == (None, None, None)
    assert sample.quat_xyzw is not None


def test_a_fix_needs_no_altitude():
    reading = convert(fix())
    assert (reading.latitude, reading.longitude, reading.sigma_m, reading.status) == (35.9, 120.2, 0.2, 0)


@pytest.mark.parametrize("change", [{"kind": 0}, {"variance": 0}, {"variance": -1}, {"variance": np.nan}])
def test_an_unknown_covariance_is_none(change):
    assert convert(fix(**change)).sigma_m is None


def test_a_nan_position_is_no_fix():
    assert convert(fix(latitude=np.nan)).status == -1


def test_only_rigid_transforms_pass():
    transform = convert(mounting(2.0))
    assert (transform.parent, transform.child, transform.translation_m[2]) == ("base_link", "lidar", 2.0)
    assert Converter().convert(mounting(quat=(0, 0, 0, 0))) == []
