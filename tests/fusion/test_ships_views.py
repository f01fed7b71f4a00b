"""The live protocol between ships, hundreds of metres apart."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from fleets import EGO, HIDDEN, PARTNER, SHIP, THIRD, TUG, box, screened

from marine_perception.evaluation.fleet import live
from marine_perception.evaluation.fleet.moments import Errors, carried
from marine_perception.geometry import wrap
from marine_perception.io.data_sets import count_returns

ERRORS = {EGO: (1.0, -1.0, 1.2), PARTNER: (-1.0, 0.5, -1.5), THIRD: (0.5, 1.0, 0.8)}


def with_errors(moments, errors):
    def wrong(name, sight):
        x, y, degrees = errors.get(name, (0, 0, 0))
        return replace(sight, pose=sight.true_pose + np.array([x, y, math.radians(degrees)]))

    return [replace(each, sights={name: wrong(name, s) for name, s in each.sights.items()}) for each in moments]


def ego_frames(moments, errors=Errors(1, 1, 0.3), without=(*live.DETECTORS, "tracker")):  # noqa: B008
    return [answers[EGO][0] for answers in live.play(moments, SHIP, errors, without)]


@cache
def disturbed():
    return ego_frames(with_errors(screened(), ERRORS), without=live.DETECTORS)


def placements(frame):
    return {each.vessel.removeprefix("ship_"): each for each in frame.messages["alignment"].partners}


def misplacement(frame, moment, partner):
    """In metres and in degrees."""
    placed, own, other = placements(frame)[partner], moment.sights[EGO].true_pose, moment.sights[partner].true_pose
    true_xy = carried(np.zeros((1, 2)), other, own)[0]
    return math.dist((placed.x, placed.y), true_xy), abs(math.degrees(wrap(placed.yaw - other[2] + own[2])))


def test_a_ship_hidden_from_one_vessel_is_among_its_points_and_its_obstacles():
    moment, frame = screened()[-1], disturbed()[-1]
    hidden = box(moment, EGO, HIDDEN)
    assert count_returns(moment.sights[EGO].xyz, hidden[None]) == 0
    assert count_returns(frame.messages["fused_points"].xyz, hidden[None]) > 15
    found = [each for each in frame.result.obstacles if math.dist((each.x, each.y), hidden[:2]) < 15]
    assert found and all(f"ship_{PARTNER}" in each.seen_by and f"ship_{EGO}" not in each.seen_by for each in found)


@pytest.mark.parametrize("partner", [PARTNER, THIRD])
def test_errors_of_ten_metres_and_more_are_corrected(partner):
    metres, degrees = misplacement(disturbed()[-1], screened()[-1], partner)
    assert metres < 2.5 and degrees < 0.2


def test_partners_points_are_kept_off_the_own_hull_but_not_off_a_tug_alongside():
    moment, cloud = screened()[-1], disturbed()[-1].messages["fused_points"]
    boxes = np.array([moment.sights[EGO].hull, box(moment, EGO, TUG)])
    on_hull, on_tug = count_returns(cloud.xyz[cloud.source > 0], boxes)
    assert on_hull == 0 and on_tug > 5


def test_a_partner_with_a_failed_compass_adds_no_ghosts():
    frames = ego_frames(with_errors(screened(), {PARTNER: (0, 0, 50)}), Errors())
    assert all(frame.messages["clusters"].vessels == (f"ship_{EGO}", f"ship_{THIRD}") for frame in frames[1:])


def test_a_blind_vessel_still_has_its_partners_views(monkeypatch):
    ingested = live._ingested

    def blinded(moments, number, name, errors):
        ego, cloud = ingested(moments, number, name, errors)
        nothing = replace(cloud, xyz=cloud.xyz[:0], solid=cloud.solid[:0])
        return (replace(ego, status="blind", returns=0), nothing) if name == EGO else (ego, cloud)

    monkeypatch.setattr(live, "_ingested", blinded)
    cloud = ego_frames(screened()[:3], Errors())[-1].messages["fused_points"]
    assert count_returns(cloud.xyz, box(screened()[2], EGO, HIDDEN)[None]) > 15


def test_a_wrong_match_gives_way_to_a_better_one():
    """The partner's heading jumps, gyro and all, so that the filter is sure of a wrong one."""
    moments = screened(2 * 12)
    frames = ego_frames(moments[:6] + with_errors(moments[6:], {PARTNER: (0, 0, 2.5)}), Errors())
    metres, degrees = misplacement(frames[-1], moments[-1], PARTNER)
    assert metres < 2.5 and degrees < 0.2


def test_vessels_join_and_leave():
    moments = with_errors(screened(), ERRORS)
    away = np.array([5000.0, 0, 0])

    def without(moment, name):
        sight = moment.sights[name]
        return replace(moment, sights=moment.sights | {name: replace(sight, true_pose=sight.true_pose + away)})

    frames = ego_frames([without(m, PARTNER if n < 5 else THIRD) for n, m in enumerate(moments)], Errors(1, 1))
    heard = [frame.messages["clusters"].vessels[1:] for frame in frames]
    assert heard == [()] + 5 * [(f"ship_{THIRD}",)] + 6 * [(f"ship_{PARTNER}",)]
    assert misplacement(frames[-1], screened()[-1], PARTNER)[0] < 3


def test_partners_are_in_sight_and_have_their_own_boxes():
    moment, result = screened()[-1], disturbed()[-1].result
    assert {each.vessel for each in result.partners} == {f"ship_{PARTNER}", f"ship_{THIRD}"}
    for name in (PARTNER, THIRD):
        true = box(moment, EGO, name)
        (found,) = [each for each in result.obstacles if math.dist((each.x, each.y), true[:2]) < true[3] / 2]
        assert found.kind == "usv" and (found.length, found.width) == pytest.approx(true[3:5], abs=1)


def test_a_boat_alongside_a_partner_stays_an_obstacle():
    *_, answers = live.play(screened(), SHIP, Errors())
    for name in (PARTNER, THIRD):  # The third's tracker takes the two, which keep pace, for one.
        others = [each for each in answers[name][0].result.obstacles if each.kind != "usv"]
        boxes = np.array([(o.x, o.y, o.z, o.length, o.width, o.height, o.yaw) for o in others])
        assert count_returns(box(screened()[-1], name, TUG)[None, :3], boxes).any()
