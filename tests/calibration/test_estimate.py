"""Known mountings and delays are recovered, and what a recording cannot show is not claimed."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from marine_perception.calibration.estimate import TOLERANCES, calibrate
from marine_perception.calibration.vessel_file import propose
from marine_perception.errors import InputError
from marine_perception.geometry import rotation
from marine_perception.ingest.hull import Hull
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.settings import Mounting, Settings
from marine_perception.simulation.scenario import Scenario

SCENARIO = Scenario(1_000_500, duration_s=16.0, vessels=("usv",))


@cache
def outing(turning=False, **conditions):
    pytest.importorskip("embreex")
    from marine_perception.simulation.misaligned import misaligned

    return misaligned(replace(SCENARIO, **conditions), turning=turning)


def assert_honest(calibration, truth):
    for name, estimate in calibration.estimates.items():
        assert abs(math.remainder(estimate.value - truth[name], 360)) <= estimate.bound, name


def shown(calibration):
    return {name for name, estimate in calibration.estimates.items() if estimate.shown}


def test_figures_of_eight_show_tilt_height_and_delay():
    readings, truth = outing(turning=True, duration_s=45.0)
    calibration = calibrate(readings, Settings())
    assert shown(calibration) >= {"roll", "pitch", "height", "delay"}
    assert calibration.estimates["yaw"].bound < 5
    assert_honest(calibration, truth)
    values = propose(calibration, Settings()).values
    assert values["mounting.lidar_rpy_deg"][:2] == pytest.approx([truth["roll"], truth["pitch"]], abs=0.5)
    assert 1000 * values["lidar.delay_s"] == pytest.approx(truth["delay"], abs=TOLERANCES["delay"])


def test_a_straight_run_gives_tilt_only_roughly_and_keeps_a_value_that_fits():
    readings, truth = outing()
    right = [round(truth[name], 2) for name in ("roll", "pitch", "yaw")]
    settings = Settings(mounting=Mounting(lidar_rpy_deg=tuple(right)))
    calibration = calibrate(readings, settings)
    assert not shown(calibration) & {"roll", "pitch", "yaw"}
    assert_honest(calibration, truth)
    proposal = propose(calibration, settings)
    assert proposal.values["mounting.lidar_rpy_deg"] == right
    assert "cannot show" in proposal.lines[0] and "figures of eight" in proposal.lines[0]


@pytest.mark.parametrize("wrong", [(0, 0, 180), (180, 0, 0), (15, -12, 60), None])
def test_a_mounting_that_is_far_off_or_absent_is_found_roughly(wrong):
    readings, truth = outing()
    readings = [each for each in readings if not (isinstance(each, StaticTransform) and "lidar" in each.child)]
    settings = Settings(mounting=Mounting(lidar_rpy_deg=wrong and tuple(np.add(wrong, (0, 0, truth["yaw"])))))
    calibration = calibrate(readings, settings)
    assert_honest(calibration, truth)
    values = propose(calibration, settings).values
    assert abs(math.remainder(values["mounting.lidar_rpy_deg"][2] - truth["yaw"], 360)) < 10
    assert wrong or values["mounting.lidar_xyz_m"] == pytest.approx([0, 0, truth["height"]], abs=0.1)


def test_calm_water_that_returns_nothing_shows_neither_delay_nor_height():
    readings, truth = outing(sea_state=0, water="none")
    calibration = calibrate(readings, Settings())
    assert not shown(calibration)
    assert_honest(calibration, truth)


def test_nothing_in_view_gives_no_estimate():
    readings = [Scan(r.stamp_ns, r.xyz[:0], frame_id=r.frame_id) if isinstance(r, Scan) else r for r in outing()[0]]
    assert all(math.isinf(estimate.bound) for estimate in calibrate(readings, Settings()).estimates.values())


def test_without_gnss_neither_yaw_delay_nor_hull_is_claimed():
    readings, truth = outing()
    calibration = calibrate([each for each in readings if not isinstance(each, Fix)], Settings())
    assert_honest(calibration, truth)
    assert not (calibration.estimates["yaw"].usable or calibration.estimates["delay"].usable)
    assert calibration.own_xyz is None


def test_the_hull_mask_takes_in_a_far_fitting_and_not_the_water():
    readings, truth = outing()
    base_from_lidar = rotation(*np.radians([truth[name] for name in ("roll", "pitch", "yaw")]))
    staff = (np.array([[-4.0, 0.0, 0.0], [-4.0, 0.0, 0.3]]) @ base_from_lidar).astype(np.float32)

    def with_staff(scan):
        times = np.append(scan.time_s, np.zeros(2, np.float32))
        return Scan(scan.stamp_ns, np.vstack([scan.xyz, staff]), time_s=times, frame_id=scan.frame_id)

    calibration = calibrate([with_staff(each) if isinstance(each, Scan) else each for each in readings], Settings())
    values = propose(calibration, Settings()).values
    lidar_m, hull = np.array(values["mounting.lidar_xyz_m"]), Hull(values["mounting.hull_outline_m"])
    places = staff @ rotation(*np.radians(values["mounting.lidar_rpy_deg"])).T + lidar_m
    assert hull.contains(np.vstack([places, [0, 0, 0]]), lidar_m).all()
    assert not hull.contains(np.array([[4.0, 0, 0], [0, 3.0, 0], [0, -3.0, 0]]), lidar_m).any()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda sample: replace(sample, angular_velocity=None), "needs an IMU with"),
        (lambda sample: replace(sample, acceleration=sample.acceleration / 9.81), "not upright under 1 g"),
        (lambda sample: replace(sample, frame_id="nowhere"), "has no mounting"),
        (lambda sample: replace(sample, stamp_ns=sample.stamp_ns // 250_000_000 * 250_000_000), "reports at 4 Hz"),
    ],
)
def test_an_unfit_imu_is_refused(edit, message):
    with pytest.raises(InputError, match=message):
        calibrate([edit(each) if isinstance(each, ImuSample) else each for each in outing()[0]], Settings())
