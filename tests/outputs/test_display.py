import numpy as np
import pytest
from consumers import decoded
from made_frames import obstacle, result
from pymap3d import geodetic2ecef
from scipy.spatial.transform import Rotation

from marine_perception.geometry import LocalPlane
from marine_perception.io import cdr
from marine_perception.messages import Pose
from marine_perception.outputs import display
from marine_perception.outputs.frames import MapFrame

CLASSES = "unknown usv boat sphere_buoy cylinder_buoy cargo_ship engineering_ship tour_boat speedboat"


def markers(answer):
    return decoded(display.markers(answer), display.MARKERS).markers


def test_a_detection_has_its_class_score_number_and_box():
    answer = result(obstacles=(obstacle(kind="tour_boat", x=3.0, y=20.0, yaw=0.5),))
    array = decoded(display.detections(answer), display.DETECTIONS)
    (found,) = array.detections
    assert (array.header.frame_id, array.header.stamp.sec) == ("alpha/level", answer.stamp_ns // 10**9)
    assert (found.id, found.results[0].hypothesis.class_id, found.results[0].hypothesis.score) == (
        "7",
        "tour_boat",
        0.9,
    )
    centre, size = found.bbox.center, found.bbox.size
    assert (centre.position.x, centre.position.y, size.x, size.y, size.z) == (3, 20, 2, 1, 0.5)
    assert 2 * np.arctan2(centre.orientation.z, centre.orientation.w) == pytest.approx(0.5)


def test_every_class_has_a_labelled_marker_on_its_own_side():
    obstacles = [obstacle(id=n, kind=kind, y=5.0 + n) for n, kind in enumerate(CLASSES.split())]
    obstacles += [obstacle(kind="shore", outline=np.array([(0, 9), (1, 9)], np.float32))]
    obstacles += [obstacle(y=30.0, moving=True, velocity=np.array([0.0, 2.0]))]
    shown = markers(result(obstacles=tuple(obstacles)))
    by_group = {marker.ns: marker for marker in shown}
    assert shown[0].action == shown[0].DELETEALL and len({marker.id for marker in shown}) == len(shown)
    assert all(by_group[kind].pose.position.y > 0 for kind in CLASSES.split())
    assert {f"{kind} {n}" for n, kind in enumerate(CLASSES.split())} <= {marker.text for marker in shown}
    shapes = [by_group[group].type for group in ("sphere_buoy", "cylinder_buoy", "shore", "courses")]
    assert shapes == [shown[0].SPHERE, shown[0].CYLINDER, shown[0].LINE_STRIP, shown[0].ARROW]
    assert by_group["courses"].scale.x == 10 and "unseen" not in by_group


def test_water_that_is_not_seen_is_painted():
    assert [point.y > 0 for point in markers(result(unseen_sectors=(18,)))[-1].points] == [False, True, True]
    _, status, unseen = markers(result(status="blind", reasons=("the LiDAR is silent",), obstacles=()))
    assert status.text == "alpha: blind\nthe LiDAR is silent" and len(unseen.points) == 3 * 72


def test_fog_is_painted_from_where_the_view_ends():
    corners = markers(result(visibility_m=80.0))[-1].points
    assert {round(np.hypot(each.x, each.y)) for each in corners} == {80, 110} and len(corners) == 6 * 72


def test_the_transforms_put_two_vessels_in_one_frame():
    pose = Pose(35.93, 120.18, 0.0, 0.0, 0.0)
    transform = decoded(MapFrame("usv", pose).on_earth(0), cdr.TRANSFORMS).transforms[0].transform
    shift, turn = transform.translation, transform.rotation
    placed = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([40, -70, 0])
    placed += (shift.x, shift.y, shift.z)
    latitude, longitude = LocalPlane(pose.latitude, pose.longitude).to_geodetic(np.array([40, -70]))
    np.testing.assert_allclose(placed, geodetic2ecef(latitude, longitude, 0), rtol=0, atol=0.01)
