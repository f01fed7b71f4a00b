"""LiDARs on clocks of their own, and the motion within a sweep."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import ALPHA, EPOCH_NS, MARKS, Block, Boat, Scene, between, edited, having, run, scans, seconds

from marine_perception.readings import Scan
from marine_perception.settings import Lidar, Settings

WALLS = Block(15, 0, 1, 12, 3), Block(-15, 0, 1, 12, 3), Block(0, 12, 12, 1, 3)
OFFSETS_NS = {"uptime": 3484 * 10**9 - EPOCH_NS, "37 s ahead": 37 * 10**9, "37 s behind": -37 * 10**9}
TURNING = {
    at_start: Scene((replace(ALPHA, spin_deg_s=20, stamps_at_start=at_start),), MARKS[:4], 2.0)
    for at_start in (True, False)
}


def worst_gap_m(scene, frames):
    """How far any levelled point lies from the nearest block."""
    gaps = []
    for frame in between(frames, 1.2):
        time_s = seconds(frame.result.time_ns)
        xy = scene.boats[0].on_ground(frame.messages["level_points"].xyz[:, :2], time_s)
        gaps.append(np.min([block.gap_m(xy, time_s) for block in scene.blocks], axis=0).max())
    return max(gaps)


@pytest.mark.parametrize("at_start", [True, False])
def test_points_are_moved_to_the_stamp(at_start):
    scene = Scene((Boat(velocity=(3, 0), spin_deg_s=40, sway_deg=5, stamps_at_start=at_start),), WALLS, 2.0)
    assert worst_gap_m(scene, scene.frames) < 0.15
    assert worst_gap_m(scene, run(edited(scene.stream, Scan, having(time_s=None)))) > 0.4


def test_constant_point_times_are_as_good_as_none():
    stream = TURNING[False].stream
    constant = run(edited(stream, Scan, lambda scan: replace(scan, time_s=np.zeros_like(scan.time_s))))
    absent = run(edited(stream, Scan, having(time_s=None)))
    np.testing.assert_allclose(*(frames[-1].messages["level_points"].xyz for frames in (constant, absent)), atol=1e-3)


@pytest.mark.parametrize("timed_arrival", [True, False])
@pytest.mark.parametrize("at_start", [True, False])
@pytest.mark.parametrize("clock", OFFSETS_NS)
def test_a_lidars_own_clock_is_mapped_to_the_vessels(clock, at_start, timed_arrival):
    def restamp(scan):
        return replace(
            scan, stamp_ns=scan.stamp_ns + OFFSETS_NS[clock], received_ns=scan.received_ns * timed_arrival or None
        )

    scene = TURNING[at_start]
    frames = run(edited(scene.stream, Scan, restamp))
    for frame, scan in zip(frames, scans(scene.stream), strict=True):
        assert frame.result.stamp_ns == scan.stamp_ns + OFFSETS_NS[clock]
        # Within one IMU step; but the first scan alone cannot show how long a sweep lasts.
        assert abs(frame.result.time_ns - scan.stamp_ns) <= (100_000_000 if frame is frames[0] else 20_000_000)
        assert frame.result.pose is not None
    assert [len(scene.reports(frames[-1].result, block, 0.3)) for block in scene.blocks] == [1] * 4


def test_a_lidar_that_restarts_its_uptime_is_mapped_again():
    scene = TURNING[False]
    stream = edited(scene.stream, Scan, lambda scan: replace(scan, stamp_ns=scan.stamp_ns - EPOCH_NS))
    stream = edited(stream, Scan, lambda scan: replace(scan, stamp_ns=scan.stamp_ns + 900 * 10**9), until_s=1.0)
    for frame, scan in zip(run(stream), scans(scene.stream), strict=True):
        assert abs(frame.result.time_ns - scan.stamp_ns) <= 20_000_000


def test_a_late_scan_keeps_its_stamp():
    late = [
        (name, arrival_ns + 200_000_000, replace(reading, received_ns=arrival_ns + 200_000_000))
        if isinstance(reading, Scan)
        else (name, arrival_ns, reading)
        for name, arrival_ns, reading in TURNING[False].stream
    ]
    frames = run(sorted(late, key=lambda item: item[1]))
    assert all(frame.result.time_ns == frame.result.stamp_ns for frame in frames)
    assert worst_gap_m(TURNING[False], frames) < 0.15


def test_the_lidars_delay_is_taken_off_its_stamps():
    scene = TURNING[False]
    stream = edited(scene.stream, Scan, lambda scan: replace(scan, stamp_ns=scan.stamp_ns + 80_000_000))
    frames = run(stream, Settings(lidar=Lidar(delay_s=0.08)))
    assert all(frame.result.time_ns == frame.result.stamp_ns - 80_000_000 for frame in frames)
    assert worst_gap_m(scene, frames) < 0.15
