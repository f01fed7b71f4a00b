import itertools

import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.segment.boxes import fit_boxes

YAWS = np.radians([-89, -50, -7, 0, 23, 45, 71])


def outline(corners, yaw, noise=0.0, spacing=0.1):
    """Points along a path of corners, turned by yaw and moved to (30, -12)."""
    corners = np.array(corners, float)
    sides = itertools.pairwise(corners)
    xy = np.vstack([np.linspace(a, b, int(np.linalg.norm(b - a) / spacing) + 2) for a, b in sides])
    xy += np.random.default_rng(0).normal(0, noise, xy.shape)
    xy = xy @ [[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]] + [30, -12]
    return np.column_stack([xy, np.linspace(0, 2, len(xy))])


def fit(points):
    return fit_boxes(points, np.zeros(len(points), np.int32))[0]


def yaw_error_deg(box, yaw):
    return abs((np.degrees(box[6] - yaw) + 90) % 180 - 90)


@pytest.mark.parametrize("yaw", YAWS)
@pytest.mark.parametrize(
    "corners",
    [
        [(-5, 1.5), (-5, -1.5), (5, -1.5)],
        [(-5, 1.5), (-5, -1), (-4.5, -1.5), (5, -1.5)],
        [(-5, 1.5), (-5, -1.5), (2, -1.5), (4, -0.9), (5, 0)],
    ],
    ids=["L", "cut corner", "stern, side and bow"],
)
def test_two_sides_give_the_whole_box(corners, yaw):
    box = fit(outline(corners, yaw, noise=0.02))
    assert yaw_error_deg(box, yaw) < 1.5
    np.testing.assert_allclose(box[:6], [30, -12, 1, 10, 3, 2], atol=0.2)


@pytest.mark.parametrize("yaw", YAWS)
def test_one_side_of_a_hull_follows_the_keel(yaw):
    assert yaw_error_deg(fit(outline([(-5, -1.5), (2, -1.5), (4, -0.9), (5, 0)], yaw, noise=0.02)), yaw) < 1.5


@pytest.mark.parametrize("yaw", YAWS)
@pytest.mark.parametrize("spacing", [1e-4, 0.1, 100])
def test_a_line_or_two_points_have_no_width(yaw, spacing):
    box = fit(outline([(-4, 0), (4, 0)], yaw, spacing=spacing))
    assert yaw_error_deg(box, yaw) < 0.01
    np.testing.assert_allclose(box[:6], [30, -12, 1, 8, 0, 2], atol=1e-3)


def test_rows_follow_labels_and_noise_is_ignored():
    boxes = fit_boxes(np.array([[1.0, 2, 3], [9, 9, 9], [4, 5, 6]]), np.array([2, -1, 0]))
    np.testing.assert_array_equal(boxes, [[4, 5, 6, 0, 0, 0, 0], [0] * 7, [1, 2, 3, 0, 0, 0, 0]])
    assert fit_boxes(np.empty((0, 3)), np.empty(0, np.int32)).shape == (0, 7)


def test_every_point_is_inside_its_box():
    rng = np.random.default_rng(1)
    points, labels = rng.normal(0, [5, 2, 1], (5000, 3)), rng.integers(0, 20, 5000)
    boxes = fit_boxes(points, labels)[labels]
    offset = points - boxes[:, :3]
    turned = (offset[:, 0] + 1j * offset[:, 1]) * np.exp(-1j * boxes[:, 6])
    assert (boxes[:, 3:6] / 2 + 1e-4 >= np.abs([turned.real, turned.imag, offset[:, 2]]).T).all()
    assert (boxes[:, 3] >= boxes[:, 4]).all()


def test_labels_must_match_points():
    with pytest.raises(InputError, match="3 labels"):
        fit_boxes(np.zeros((2, 3)), np.zeros(3, np.int32))
