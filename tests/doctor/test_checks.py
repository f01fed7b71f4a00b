"""Each fault is put into a good recording, and must be named; good recordings raise no alarm."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from marine_perception.cli.main import main
from marine_perception.doctor import software, streams
from marine_perception.doctor.checks import examine
from marine_perception.doctor.findings import FAULT, FINE, WARNING
from marine_perception.doctor.observation import Observation
from marine_perception.io.flat_settings import from_flat
from marine_perception.link.envelope import VERSION
from marine_perception.messages import Drops, LinkStatus, PartnerLink
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.simulation.scenario import Scenario


@cache
def good():
    pytest.importorskip("embreex")
    from marine_perception.simulation.outing import simulate

    return simulate(Scenario(1_000_500, duration_s=14.0, vessels=("usv",))).stream


def alarms(kind=Scan, edit=lambda reading, _: reading, **parameters):
    """`edit` takes a reading of that kind and the seconds from the start, and gives another or None."""
    seen = Observation("usv", from_flat(parameters))
    for _, arrival_ns, reading in good():
        edited = edit(reading, (arrival_ns - good()[0][1]) / 1e9) if isinstance(reading, kind) else reading
        if edited is not None:
            seen.add(edited, arrival_ns)
    return [finding for finding in examine(seen) if finding.level != FINE]


def later(seconds, from_s=0):
    return lambda reading, at_s: replace(reading, stamp_ns=reading.stamp_ns + round(seconds * 1e9) * (at_s >= from_s))


def having(**values):
    return lambda reading, _: replace(reading, **values)


def scaled(name, factor):
    return lambda reading, _: replace(reading, **{name: getattr(reading, name) * factor})


def turned(degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True)
    return lambda sample, _: replace(sample, quat_xyzw=(turn * Rotation.from_quat(sample.quat_xyzw)).as_quat())


CASES = {
    "no GNSS": (Fix, lambda *_: None, FAULT, "no GNSS topic"),
    "LiDAR stops": (Scan, lambda scan, at_s: scan if at_s < 6 else None, FAULT, "LiDAR is silent"),
    "lost scans": (Scan, lambda scan, _: scan if scan.stamp_ns // 10**8 % 4 else None, FAULT, "scans are missing"),
    "2 Hz IMU": (ImuSample, lambda it, at_s: it if at_s % 0.5 < 0.02 else None, FAULT, "IMU at 2.0 Hz"),
    "unreadable": (Scan, having(fault="no x"), FAULT, "cannot be read: no x"),
    "covered": (Scan, lambda scan, _: Scan(scan.stamp_ns, scan.xyz[:0], frame_id=scan.frame_id), FAULT, "no scan has"),
    "hooded": (Scan, scaled("xyz", np.float32([1e-3, 1e-3, 0])), FAULT, "all its returns are within 1 m"),
    "covered later": (Scan, lambda it, at_s: it if at_s < 5 else Scan(it.stamp_ns, it.xyz[:0]), FAULT, "went at once"),
    "millimetres": (Scan, scaled("xyz", 1000), FAULT, "beyond lidar.max_range_m"),
    "no intensity": (Scan, having(intensity=None), WARNING, "no intensity"),
    "TAI": (Scan, later(37), WARNING, "LiDAR's stamps are 3"),
    "early LiDAR": (Scan, later(0.3), FAULT, "ahead of the IMU's"),
    "late LiDAR": (Scan, later(-0.08), FAULT, "LiDAR's delay is"),
    "GPS time": (Fix, later(18), FAULT, "GNSS's stamps are 1"),
    "unstamped": (Fix, having(stamp_ns=0), FAULT, "stand still"),
    "clock step": (ImuSample, later(-100, from_s=7), FAULT, "jump by 100.0 s"),
    "no tf": (StaticTransform, lambda it, _: None if "lidar" in it.child else it, FAULT, "LiDAR's frame"),
    "facing aft": (Scan, scaled("xyz", np.float32([-1, -1, 1])), FAULT, "LiDAR's yaw is"),
    "raw IMU": (ImuSample, having(quat_xyzw=None), FAULT, "no orientation"),
    "deg/s": (ImuSample, scaled("angular_velocity", 57.3), FAULT, "far faster"),
    "gyro signs": (ImuSample, scaled("angular_velocity", -1), FAULT, "disagree about"),
    "gravity's sign": (ImuSample, scaled("acceleration", -1), FAULT, "gravity lies"),
    "in g": (ImuSample, scaled("acceleration", 1 / 9.81), WARNING, "not 9.81"),
    "yaw from north": (ImuSample, turned(90), FAULT, "heading and course"),
    "no fix": (Fix, having(status=-1), FAULT, "has no fix"),
    "unknown status": (Fix, having(status=-2), FAULT, "UNKNOWN"),
    "rough fixes": (Fix, having(sigma_m=8.0), WARNING, "only 8 m"),
    "jump": (Fix, lambda fix, at_s: replace(fix, latitude=fix.latitude + 1e-4 * (at_s > 7)), WARNING, "jumps by 11 m"),
}


def test_a_good_recording_raises_no_alarm():
    assert alarms() == []


@pytest.mark.parametrize("case", CASES)
def test_each_fault_is_named_with_a_mend(case):
    kind, edit, level, words = CASES[case]
    found = alarms(kind, edit)
    assert any(each.level == level and words in each.text and each.mend for each in found), found
    assert level == FAULT or all(each.level == WARNING for each in found), found


def test_settings_make_faults_and_mend_them():
    assert "from upright" in alarms(**{"navigation.imu_world": "ned"})[0].text
    assert "link.key_file" in alarms(Fix, having(status=-1), **{"link.peers": ["192.0.2.7"]})[-1].text
    assert alarms(Scan, later(0.2), **{"lidar.delay_s": 0.2}) == []
    added = alarms(ImuSample, turned(90))[0].mend.split("add ")[1].split()[0]
    assert not any(
        each.subject == "north" for each in alarms(ImuSample, turned(90), **{"navigation.declination_deg": added})
    )


def test_a_provider_that_was_asked_for_and_not_got_is_a_fault():
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this ONNX Runtime has CUDA")
    (finding,) = software.check_inference(Observation("usv", from_flat({"ships.provider": "cuda"})))
    assert finding.level == FAULT and "runs on cpu" in finding.text


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ({"partners": (PartnerLink("bravo", VERSION, 0.1),)}, None),
        ({"partners": (PartnerLink("bravo", VERSION + 1, 0.1),)}, "bravo has protocol version"),
        ({"partners": (PartnerLink("bravo", VERSION, 20.0),)}, "silent for 20 s"),
        ({"dropped": Drops(tag=50)}, "another key"),
        ({}, "no partner is heard"),
    ],
)
def test_the_link(status, words):
    seen = Observation("usv", from_flat({}), live=True)
    seen.link += [LinkStatus(0, 0), LinkStatus(1, 0, radio="on air", **status)]
    faults = [each.text for each in software.check_link(seen) if each.level == FAULT]
    assert words in faults[0] if words else not faults


def test_a_best_effort_lidar_needs_a_large_buffer():
    seen = Observation("usv", from_flat({}), live=True)
    seen.streams["lidar"].best_effort, seen.buffer_bytes = True, 425_984
    assert "rmem_max" in list(streams.check_qos(seen))[-1].mend


@pytest.mark.parametrize(
    "name",
    [
        *(f"trials/{trial}/bag" for trial in ("open-water", "rough-decoy", "harbour-plain-gnss")),
        "data/bags/ros1-luminar.bag",
        "data/velodyne/vlp16-dual-return",
        "data/velodyne/sample_velodyne_vlp16_gps.pcap",
    ],
)
def test_outside_recordings_have_no_fault(shared, name, capsys):
    assert main(["doctor", str(shared / name)]) == 0
    assert name.startswith("data") or f"  {WARNING}" not in capsys.readouterr().out
