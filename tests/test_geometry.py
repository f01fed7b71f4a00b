import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymap3d import enu2geodetic, vincenty
from scipy.spatial.transform import Rotation

from marine_perception import geometry
from marine_perception.geometry import LocalPlane
from marine_perception.messages import Pose

angles = st.floats(-3.14, 3.14)
attitudes = st.tuples(angles, st.floats(-1.5, 1.5), angles)
latitudes, longitudes, metres = st.floats(-70, 70), st.floats(-180, 180), st.floats(-100, 100)


@given(st.floats(-1e3, 1e3))
def test_wrap_keeps_the_direction(angle):
    wrapped = geometry.wrap(angle)
    assert abs(wrapped) <= math.pi
    assert np.exp(1j * wrapped) == pytest.approx(np.exp(1j * angle))


@given(attitudes)
def test_rotations_equal_scipys(rpy):
    oracle = Rotation.from_euler("xyz", rpy)
    expected = pytest.approx(oracle.as_matrix(), abs=1e-9)
    assert geometry.rotation(*rpy) == expected
    assert geometry.from_quaternion(oracle.as_quat()) == expected
    assert geometry.from_quaternion(-1.02 * oracle.as_quat()) == expected
    assert geometry.from_rotation_vector(oracle.as_rotvec()) == expected
    assert geometry.roll_pitch_yaw(oracle.as_matrix()) == pytest.approx(rpy, abs=1e-9)


@pytest.mark.parametrize("quat", [(0, 0, 0, 0), (0, 0, 0, math.nan), (math.inf, 0, 0, 1), (1, 1, 1, 1)])
def test_what_is_no_unit_quaternion_is_no_rotation(quat):
    assert geometry.from_quaternion(np.array(quat, float)) is None


@given(metres, metres)
def test_perpendicular_is_a_quarter_turn_anticlockwise(x, y):
    xy = np.array([x, y])
    assert geometry.perpendicular(xy) == pytest.approx((-y, x))
    assert geometry.planar_rotation(math.pi / 2) @ xy == pytest.approx((-y, x), abs=1e-9)


@given(latitudes, longitudes, metres, metres)
def test_the_plane_is_east_north_up_near_its_origin(latitude, longitude, east, north):
    place = enu2geodetic(east, north, 0, latitude, longitude, 0)[:2]
    plane = LocalPlane(latitude, longitude)
    assert plane.to_xy(*place) == pytest.approx((east, north), abs=0.01)
    assert plane.to_xy(*plane.to_geodetic(np.array([east, north]))) == pytest.approx((east, north), abs=1e-6)


def test_the_plane_spans_the_antimeridian():
    latitude, longitude, _ = enu2geodetic(50, 10, 0, -17, 179.9999, 0)
    plane = LocalPlane(-17, 179.9999)
    assert longitude < 0
    assert plane.to_xy(latitude, longitude) == pytest.approx((50, 10), abs=0.01)
    assert plane.to_geodetic(np.array([50.0, 10.0])) == pytest.approx((latitude, longitude), abs=1e-7)


@pytest.mark.parametrize("course_deg", [0, 60, 90, 225])
def test_north_and_the_metre_hold_over_200_km(course_deg):
    plane, here = LocalPlane(62, 179), (62.0, 179.0)
    xy, step = np.zeros(2), 100 * np.array([math.sin(math.radians(course_deg)), math.cos(math.radians(course_deg))])
    for _ in range(2000):
        here = enu2geodetic(*step, 0, *here, 0)[:2]
        before, xy = xy, plane.follow(*here)
        assert math.dist(xy - before, step) < 0.02
    assert vincenty.vdist(62, 179, *here)[0] == pytest.approx(200_000, rel=1e-3)
    assert plane.to_xy(*enu2geodetic(0, 100, 0, *here, 0)[:2]) - xy == pytest.approx((0, 100), abs=0.02)


def test_a_northbound_vessel_has_west_to_port():
    plane, pose = LocalPlane(10, 20), Pose(10, 20, math.pi / 2, 0, 0)
    assert plane.place(pose, np.array([30.0, 5.0])) == pytest.approx((-5, 30))
    assert plane.view(pose, np.array([-5.0, 30.0])) == pytest.approx((30, 5))


def test_the_offset_between_poses_is_east_and_north():
    there = Pose(*enu2geodetic(-40, 25, 0, 55, 12, 0)[:2], 0, 0, 0)
    assert geometry.offset_m(Pose(55, 12, 1, 0, 0), there) == pytest.approx((-40, 25), abs=0.01)
