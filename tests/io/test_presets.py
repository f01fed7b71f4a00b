"""The presets, on bags with the topics and frames that MAVROS and VRX publish."""

from dataclasses import replace

import numpy as np
import pytest
from recordings import write_bag
from scenes import ALPHA, MARKS, Scene

from marine_perception.cli.main import main
from marine_perception.errors import InputError
from marine_perception.fleet import Fleet
from marine_perception.io import cdr
from marine_perception.io.parameters import load_parameters
from marine_perception.io.recording import open_recording
from marine_perception.offline import replay
from marine_perception.readings import Fix, ImuSample, Scan
from marine_perception.simulation import drivers

KINDS = {
    Scan: (cdr.CLOUD, lambda scan: cdr.serialize_scan(replace(scan, ring=scan.ring.astype("u2")))),
    ImuSample: (cdr.IMU, lambda sample: drivers.imu(replace(sample, attitude_sigma=np.zeros(3)))),
    Fix: (cdr.FIX, drivers.fix),
}
VRX = {
    Scan: (["/wamv/sensors/lidars/lidar_wamv_sensor/points"], "wamv/wamv/base_link/lidar_wamv_sensor"),
    ImuSample: (["/wamv/sensors/imu/imu/data"], "wamv/wamv/imu_wamv_link/imu_wamv_sensor"),
    Fix: (["/wamv/sensors/gps/gps/fix"], "wamv/wamv/gps_wamv_link/navsat"),
}
MAVROS = {
    Scan: (["/velodyne_points"], "velodyne"),
    ImuSample: (["/mavros/imu/data", "/vectornav/imu"], "base_link"),
    Fix: (["/mavros/global_position/global", "/ublox/fix"], "base_link"),
}


def bag_of(scene, layout, path):
    """With no /tf_static."""
    records = []
    for _, arrival_ns, reading in scene.stream:
        if type(reading) in KINDS:
            (msgtype, serialize), (topics, frame) = KINDS[type(reading)], layout[type(reading)]
            records += [(topic, arrival_ns, (msgtype, serialize(replace(reading, frame_id=frame)))) for topic in topics]
    return write_bag(path, records)


def last_result(bag, params):
    with open_recording([bag], load_parameters(params)) as recording:
        return list(replay(Fleet(recording.settings), recording.readings()))[-1].result


def test_vrx(tmp_path):
    wamv = replace(ALPHA, lidar_xyz=(0.7, 0, 1.8), antenna_xyz=(-0.85, 0, 1.3), yaw_deg=30)
    scene = Scene((wamv,), MARKS[:4], 2.0)
    bag = bag_of(scene, VRX, tmp_path / "bag")
    result = last_result(bag, ["vrx"])
    assert (result.vessel, result.reasons) == ("wamv", ())
    assert [len(scene.reports(replace(result, vessel="alpha"), block, 0.3)) for block in scene.blocks] == [1] * 4
    assert (main(["doctor", str(bag)]), main(["doctor", str(bag), "--params", "vrx"])) == (1, 0)


def test_mavros_with_a_file_for_the_lidar(tmp_path):
    scene = Scene((replace(ALPHA, antenna_xyz=(0, 0, 0), yaw_deg=30),), MARKS[:4], 2.0)
    bag = bag_of(scene, MAVROS, tmp_path / "bag")
    (tmp_path / "boat.yaml").write_text("mounting.lidar_xyz_m: [0, 0, 1.2]\n")
    with pytest.raises(InputError, match="several imu topics"):
        last_result(bag, [tmp_path / "boat.yaml"])
    result = last_result(bag, ["mavros", tmp_path / "boat.yaml"])
    assert result.reasons == ()
    assert [len(scene.reports(replace(result, vessel="alpha"), block, 0.3)) for block in scene.blocks] == [1] * 4
