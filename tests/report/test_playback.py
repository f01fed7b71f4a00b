import base64
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from made_frames import NORTHWARD, START_NS, frame

from marine_perception.messages import Cloud
from marine_perception.report import playback
from marine_perception.report.playback import Dots, Playback


def play(frames, line="{}"):
    recording = Playback()
    for each in frames:
        recording.add(each.messages, each.seconds, line)
    return recording.as_json()


def decode(cloud):
    return np.frombuffer(base64.b64decode(cloud["rows"]), "<i2").reshape(-1, 2) * cloud["unit_m"]


def test_a_short_run_is_kept_whole():
    (vessel,) = play(frame(index) for index in range(20))["vessels"]
    scan = vessel["scans"][3]
    assert (len(vessel["scans"]), scan["start_s"], scan["correction_deg"]) == (20, 0.3, [2, 0, 0])
    expected = np.sort(frame().messages["level_points"].xyz[:, :2], axis=0)
    np.testing.assert_allclose(np.sort(decode(scan["clouds"]["before"]), axis=0), expected, atol=0.02)


def test_a_long_run_is_thinned_evenly_and_counted_in_full():
    frames = (frame(index, points=3000, status="blind" if index in (77, 2001) else "ok") for index in range(2500))
    (vessel,) = play(frames)["vessels"]
    scans = vessel["scans"]
    assert vessel["statuses"] == {"ok": 2498, "blind": 2}
    assert playback.MAX_SCANS / 2 <= len(scans) <= playback.MAX_SCANS
    assert sum(len(decode(scan["clouds"]["after"])) for scan in scans) <= playback.MAX_POINTS
    np.testing.assert_allclose(np.diff([scan["start_s"] for scan in scans]), vessel["stride"] / 10)


def test_the_worst_scan_of_each_stretch_is_shown():
    recording = Playback()
    for index in range(1000):
        status = {77: "blind", 78: "degraded", 901: "degraded", 903: "blind"}.get(index, "ok")
        recording.add(frame(index, status=status).messages, {}, json.dumps([index, status]))
    lines = [scan["line"] for scan in recording.as_json()["vessels"][0]["scans"]]
    assert [line for line in lines if line[1] != "ok"] == [[77, "blind"], [903, "blind"]]


def test_crowded_lines_are_thinned_too():
    scans = play(map(frame, range(100)), json.dumps("x" * 200_000))["vessels"][0]["scans"]
    assert 10 <= len(scans) <= 20


def test_thinning_spares_a_far_buoy_among_near_water():
    xyz = np.random.default_rng(0).uniform(-5, 5, (20_000, 3)).astype(np.float32)
    xyz[9000:9004, 0] = 90
    dots = Dots.sample(xyz, xyz[:, 0] > 50, 1000)
    assert (len(dots.rows), (dots.rows[:, 0] & 1).sum()) == (1000, 4)


@pytest.mark.parametrize("offset_s", [0, 37, -1_790_000_000])
def test_vessels_play_together_whatever_their_clocks(offset_s):
    clocks = {"alpha": START_NS, "bravo": START_NS + offset_s * 10**9}
    run = play(frame(vessel=name, time_ns=ns + i * 10**8) for i in range(30) for name, ns in clocks.items())
    assert [vessel["scans"][-1]["start_s"] for vessel in run["vessels"]] == [2.9, 2.9]
    assert run["clock_adjusted"] == bool(offset_s)


def test_jumps_and_repeats_of_a_clock_become_ordinary_steps():
    scans = play(map(frame, [0, 1, 90_000, 5, 5]))["vessels"][0]["scans"]
    assert [scan["start_s"] for scan in scans] == [0, 0.1, 0.2, 0.3, 0.4]


def test_before_is_levelled_by_the_imus_own_attitude():
    made = frame(pose=replace(NORTHWARD, roll=0.0, pitch=0.0))
    made.messages["ego"].imu_rpy = np.radians([0, 30, 90])
    made.messages["level_points"] = Cloud(0, np.array([[0, 0, 10]], np.float32), np.ones(1, np.float32))
    (scan,) = play([made])["vessels"][0]["scans"]
    assert scan["correction_deg"] == [0, 0, -30]
    np.testing.assert_allclose(decode(scan["clouds"]["before"]), [[5, 0]], atol=0.02)


def test_rejected_points_are_kept_by_reason():
    scan = frame(rejected=np.array([(3, 0, 0, 0), (4, 0, 0, 0), (1, 0, 0, 1)], np.float32))
    scan.messages["segments"] = SimpleNamespace(labels=np.arange(50) - 4)
    playback = Playback()
    playback.add(scan.messages, {}, "{}")
    rejected = playback.as_json()["vessels"][0]["scans"][0]["rejected"]
    assert {why: dots["total"] for why, dots in rejected.items()} == {"water": 2, "hull": 1, "unclustered": 4}
