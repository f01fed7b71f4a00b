"""What a shore station shows."""

from dataclasses import replace

import pytest
from packets import NOW_NS, REPORT

from marine_perception.geometry import LocalPlane
from marine_perception.io import cdr, wire
from marine_perception.messages import PartnerLink, Pose
from marine_perception.outputs.display import MARKERS
from marine_perception.ros.shore_view import ShoreView

SECOND = 10**9


@pytest.fixture
def view():
    view = ShoreView("shore")
    view.add(REPORT)
    place = LocalPlane(REPORT.pose.latitude, REPORT.pose.longitude).to_geodetic((300.0, -40.0))
    view.add(replace(REPORT, vessel="delta", pose=Pose(*place, 0.0, 0.0, 0.0), tracks=()))
    return view


def texts(view, now_ns, *links):
    shown = wire.typestore().deserialize_cdr(view.markers(view.results(links, now_ns)), MARKERS).markers
    assert [each.action for each in shown].count(3) == 1 and shown[0].action == 3, "one order to delete, and first"
    return {each.ns: each.text for each in shown if each.text}


def test_each_vessel_has_its_place_its_name_and_its_tracks(view):
    edges = wire.typestore().deserialize_cdr(view.transforms(NOW_NS), cdr.TRANSFORMS).transforms
    assert [each.child_frame_id for each in edges] == ["shore/bravo/level", "shore/delta/level"]
    assert (edges[1].transform.translation.x, edges[1].transform.translation.y) == pytest.approx((300, -40))
    assert texts(view, NOW_NS) == {"bravo/status": "bravo: ok", "bravo/labels": "boat 7", "delta/status": "delta: ok"}
    hull, boat = view.results((), NOW_NS + SECOND)[0].obstacles
    assert (hull.length, boat.x, boat.y) == pytest.approx((2.2, 32, 4))


def test_a_silent_vessel_stays_where_it_was_and_does_not_look_like_clear_water(view):
    shown = texts(view, NOW_NS + 600 * SECOND)
    assert shown["bravo/status"] == "bravo: blind\nits last position is 600 s old" and "bravo/labels" not in shown


def test_stamps_that_could_be_a_recording_are_pointed_out(view):
    shown = texts(view, NOW_NS, PartnerLink("bravo", 2, 0.0, clock_offset_s=7200.0, status="ok"))
    assert shown["bravo/status"].startswith("bravo: degraded\nits stamps are 7200 s off")
