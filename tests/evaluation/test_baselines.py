import numpy as np
import pytest

from marine_perception.evaluation.baselines import (
    BASELINES,
    MIN_POINTS,
    adaptive_radius,
    clusters,
    merge,
    point_distance,
)
from marine_perception.geometry import LocalPlane
from marine_perception.messages import Pose


def points(*xy):
    return np.array([(x, y, 0.0) for x, y in xy], np.float32)


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_finds_objects_that_stand_apart(name):
    centres = points((-30, 0), (0, 15), (20, 0))
    cloud = np.repeat(centres, 40, axis=0) + np.random.default_rng(0).uniform(-0.3, 0.3, (120, 3)).astype(np.float32)
    found = clusters(BASELINES[name], cloud, BASELINES[name].tuned)
    np.testing.assert_allclose(sorted((it["x"], it["y"]) for it in found), centres[:, :2], atol=0.15)
    assert [it["points"] for it in found] == [40] * 3
    assert clusters(BASELINES[name], cloud[:0], BASELINES[name].tuned) == []


@pytest.mark.parametrize("name", BASELINES)
def test_tuned_values_are_among_those_tried(name):
    tried = BASELINES[name].grid | {"min_points": MIN_POINTS}
    assert all(BASELINES[name].tuned[key] in values for key, values in tried.items())


def test_the_adaptive_radius_joins_far_points_that_it_parts_nearby():
    labels = adaptive_radius(points((5, 0), (5, 2), (60, 0), (60, 2)), radius_m=0.5, growth=0.05)
    assert labels[0] != labels[1] and labels[2] == labels[3]


def test_point_distance_goes_by_bearing_and_range():
    labels = point_distance(points((60, -0.8), (60, 0.8), (5, -0.8), (5, 0.8), (70, 0)), angle_deg=2.0, step_m=3.0)
    assert labels[0] == labels[1] and len(set(labels)) == 4


def test_merging_places_the_partners_points_and_drops_those_of_the_own_hull():
    own = Pose(50.0, 8.0, yaw=0.0, roll=0.0, pitch=0.0)
    partner = Pose(*LocalPlane(50.0, 8.0).to_geodetic(np.array([0.0, 20.0])), yaw=-np.pi / 2, roll=0.0, pitch=0.0)
    merged = merge(points((1, 1)), own, points((5, 10), (20, 0)), partner)
    np.testing.assert_allclose(merged, points((1, 1), (10, 15)), atol=1e-3)
