"""Numbers, speeds and closest approaches, against values worked by hand."""

import math

import numpy as np
import pytest
from scenes import ALONE, MARKS, Block, Boat, Scene, results, seconds

from marine_perception.io.results import result_line

ABOUT = MARKS[2], MARKS[3], MARKS[6]


def followed(scene, block, after_s):
    """The block's one report in each result, which keeps its number."""
    found = [(result, scene.reports(result, block)) for result in results(scene.frames, after_s)]
    assert [len(reports) for _, reports in found] == [1] * len(found)
    assert len({reports[0].id for _, reports in found}) == 1
    return [(result, reports[0]) for result, reports in found]


def test_buoys_keep_their_numbers_and_lie_still():
    for block in ALONE.blocks:
        for _, report in followed(ALONE, block, 0.7):
            assert not report.moving and np.hypot(*report.velocity) < 0.05
            assert report.length < 1.5 and report.seen_by == ("alpha",)
    assert {len(result.obstacles) for result in results(ALONE.frames, 0.7)} == {4}


def test_closest_approach_of_a_crossing_boat():
    """Northbound at 2 m/s; a boat from (20, 15) heads west at 2 m/s. At 8.75 s it is at (2.5, -2.5) from us."""
    boat = Block(20, 15, 2.0, 1.0, velocity=(-2, 0))
    scene = Scene((Boat(yaw_deg=90, velocity=(0, 2)),), (boat, *ABOUT), 5.0)
    for result, report in followed(scene, boat, 3.0):
        assert report.moving and report.velocity == pytest.approx((0, 2), abs=0.25)
        assert report.cpa_m == pytest.approx(math.hypot(2.5, 2.5), abs=0.9)
        assert report.tcpa_s == pytest.approx(8.75 - seconds(result.time_ns), abs=0.5)
        assert np.linalg.eigvalsh(report.velocity_covariance).min() > 0
        (entry,) = [each for each in result_line(result)["obstacles"] if each["id"] == report.id]
        assert entry["course_deg"] == pytest.approx(270, abs=6)


def test_closest_approach_of_a_buoy_ahead_and_of_one_astern():
    ahead, astern = Block(20, 4), Block(-6, -8)
    scene = Scene((Boat(velocity=(2, 0)),), (ahead, astern), 3.0)
    for result, report in followed(scene, ahead, 2.0):
        assert (report.cpa_m, report.tcpa_s) == pytest.approx((4, 10 - seconds(result.time_ns)), abs=0.5)
    for result, report in followed(scene, astern, 2.0):
        assert report.tcpa_s == 0
        assert report.cpa_m == pytest.approx(math.hypot(6 + 2 * seconds(result.time_ns), 8), abs=0.5)


@pytest.mark.parametrize(
    "boat",
    [
        Block(-20, -18, 6, 2.2, 1.6, velocity=(10, 0)),
        Block(52, 4, 6, 2.2, 2.0, velocity=(-10, 0)),
        Block(-20, -12, 2.5, 1.1, velocity=(10, 0)),
    ],
    ids=["crossing", "head on", "jet ski"],
)
def test_a_boat_at_10_m_s_is_one_track_with_no_trail(boat):
    scene = Scene(blocks=(boat, *ABOUT), duration_s=4.0)
    for result, report in followed(scene, boat, 2.0):
        assert report.moving and report.velocity == pytest.approx(boat.velocity, abs=1.0)
        assert report.length < 1.5 * boat.length + 1
        assert len(result.obstacles) == 4


@pytest.mark.parametrize(
    ("ship", "in_range_s"),
    [
        (Block(-20, -30, 60, 10, 6, velocity=(4, 0)), 0.0),
        (Block(65, -20, 60, 10, 6, velocity=(-4, 0)), 0.0),
        (Block(75, -20, 60, 10, 6, velocity=(-4, 0)), 1.5),
    ],
    ids=["abeam", "approaching", "stern beyond the LiDAR's range at first"],
)
def test_a_60_m_ship_under_way_is_one_track_with_its_speed(ship, in_range_s):
    scene = Scene(blocks=(ship, *ABOUT), duration_s=5.0)
    for _, report in followed(scene, ship, in_range_s + 3.0):
        assert report.kind != "shore" and report.moving
        assert report.velocity == pytest.approx(ship.velocity, abs=0.4)
        assert 40 < report.length < 70


def test_two_boats_that_pass_keep_their_numbers():
    boats = Block(-6, -12, 3, 1.2, velocity=(2, 0)), Block(6, -15.5, 3, 1.2, 2.2, velocity=(-2, 0))
    scene = Scene(blocks=(*boats, *ABOUT), duration_s=6.0)
    early, late = (results(scene.frames, after_s)[0] for after_s in (1.5, 5.5))
    for boat in boats:
        (before,), (after,) = scene.reports(early, boat), scene.reports(late, boat)
        assert before.id == after.id and after.velocity == pytest.approx(boat.velocity, abs=0.4)


def test_a_buoy_keeps_its_number_behind_a_passing_boat():
    buoy = Block(0, -20)
    scene = Scene(blocks=(buoy, Block(-10, -10, 4, 1.5, 2.5, velocity=(3, 0)), *ABOUT), duration_s=5.0)
    assert not any(report.moving for _, report in followed(scene, buoy, 1.0))


def test_what_has_gone_is_dropped_within_ten_seconds():
    gone = Block(10, -5, 2, 1, during_s=(0, 1.5))
    scene = Scene(blocks=(gone, *ABOUT), duration_s=12.0)
    assert scene.reports(results(scene.frames, 1.4)[0], gone)
    assert not scene.reports(scene.frames[-1].result, gone)
