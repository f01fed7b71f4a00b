"""The tracker with a stand-in detector, whose boxes are right or wrong on purpose."""

import math

import numpy as np
import pytest
from scenes import Block, Boat, Scene, seconds

from marine_perception.messages import Ships
from marine_perception.settings import Settings
from marine_perception.tracking.stage import Tracker

MOORED = Block(5, 35, 60, 10, 6)
BUOY = Block(10, 26)
LAUNCH = Block(-20, -12, 7, 2.5, 1.8, velocity=(3, 0))
SCENE = Scene((Boat(),), (MOORED, BUOY, LAUNCH), 4.0)


def tracked(detect):
    """`detect(time_s)` gives blocks, classes and scores."""
    tracker, answers = Tracker("alpha", Settings()), []
    for frame in SCENE.frames:
        time_s = seconds(frame.result.time_ns)
        found = detect(time_s)
        boxes = [(*b.at(time_s), b.top / 2, b.length, b.width, b.top, math.radians(b.yaw_deg)) for b, _, _ in found]
        kinds, scores = tuple(each[1] for each in found), np.array([each[2] for each in found], np.float32)
        ships = Ships(frame.result.stamp_ns, np.reshape(boxes, (-1, 7)).astype(np.float32), kinds, scores, "cpu")
        inputs = (frame.messages[topic] for topic in ("ego", "sightings", "alignment", "fused_points", "clusters"))
        answers.append(tracker.process(*inputs, frame.messages["buoy_points"], ships)[0])
    return answers


def test_a_ship_that_the_detector_misses_is_still_an_obstacle():
    last = tracked(lambda _: [])[-1]
    assert [[o.kind for o in SCENE.reports(last, block)] for block in (MOORED, LAUNCH)] == [["shore"], ["unknown"]]


def test_a_long_ship_at_rest_gets_its_class_and_its_whole_box_and_leaves_the_buoy_alone():
    last = tracked(lambda _: [(MOORED, "cargo_ship", 0.9)])[-1]
    (ship,) = SCENE.reports(last, MOORED)
    assert (ship.kind, ship.outline, ship.moving, ship.seen_by) == ("cargo_ship", None, False, ("alpha",))
    assert (ship.x, ship.y, ship.length, ship.width) == pytest.approx((5, 35, 60, 10), abs=0.3)
    assert len(SCENE.reports(last, BUOY)) == 1


def test_a_boat_keeps_its_number_and_speed_when_its_class_comes_and_goes():
    answers = tracked(lambda time_s: [(LAUNCH, "boat", 0.9)] * (1 < time_s < 2.2))
    reports = [SCENE.reports(answer, LAUNCH) for answer in answers[5:]]
    assert {len(each) for each in reports} == {1} and len({each[0].id for each in reports}) == 1
    assert [reports[0][0].kind, reports[15][0].kind, reports[-1][0].kind] == ["unknown", "boat", "unknown"]
    assert reports[15][0].velocity == pytest.approx((3, 0), abs=0.5)


def test_the_class_is_by_vote():
    last = tracked(lambda time_s: [(MOORED, "tour_boat" if time_s > 3.2 else "cargo_ship", 0.9)])[-1]
    assert [o.kind for o in SCENE.reports(last, MOORED)] == ["cargo_ship"]


def test_a_box_that_comes_now_and_then_is_not_believed():
    answers = tracked(lambda time_s: [(MOORED, "cargo_ship", 0.9)] * (round(time_s * 10) % 6 == 5))
    assert "cargo_ship" not in {o.kind for answer in answers for o in answer.obstacles}


def test_a_box_that_is_too_short_hides_nothing():
    last = tracked(lambda _: [(Block(-10, 35, 30, 10, 6), "cargo_ship", 0.9)])[-1]
    assert sorted(o.kind for o in SCENE.reports(last, MOORED)) == ["cargo_ship", "shore"]
    assert len({o.id for o in last.obstacles}) == len(last.obstacles)


def test_a_box_round_a_buoy_or_round_nothing_is_no_boat():
    last = tracked(lambda _: [(Block(11, 26, 6, 2.4), "boat", 0.95), (Block(20, -20, 6, 2.4), "boat", 0.95)])[-1]
    assert "boat" not in {o.kind for o in last.obstacles} and len(SCENE.reports(last, BUOY, 0.3)) == 1


def test_a_lone_scan_shows_its_ships():
    first = tracked(lambda _: [(MOORED, "cargo_ship", 0.9)])[0]
    assert [o.kind for o in SCENE.reports(first, MOORED)] == ["cargo_ship"]
