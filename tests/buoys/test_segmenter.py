from dataclasses import replace

import numpy as np
import pytest
from buoy_scans import CYLINDER, PILE, RAFT, SPHERE, WALL, passage, ring_of, scan_of

from marine_perception.buoys import stage
from marine_perception.buoys.sampling import SIZE, sample_sites
from marine_perception.buoys.sites import MAX_SITES, Sites
from marine_perception.buoys.stage import MAX_ASKED, Segmenter
from marine_perception.buoys.views import AGE, FOREIGN, MEASURES
from marine_perception.errors import InputError
from marine_perception.evaluation.buoys import confusions, ious
from marine_perception.geometry import planar_rotation
from marine_perception.resources import resource

ARC = np.array([(10.1, -0.2, 0.4), (10.0, 0.0, 0.4), (10.1, 0.2, 0.4)])


@pytest.fixture
def asked(monkeypatch):
    """How many candidates each call of the network had."""
    counts = []

    def counted(sites, scan, chosen):
        counts.append(len(chosen))
        return sample_sites(sites, scan, chosen)

    monkeypatch.setattr(stage, "sample_sites", counted)
    return counts


@pytest.mark.parametrize("range_m", [10.0, 22.0])
def test_the_shipped_model_tells_buoys_from_each_other_and_from_look_alikes(range_m):
    scans = passage(ring_of([SPHERE, CYLINDER, PILE, RAFT], range_m), 50)
    assert ious(confusions([scans]).sum(axis=0)).min() > 0.85


def test_large_and_distant_things_never_reach_the_network(asked):
    assert not confusions([passage([(WALL, (0, 15)), (PILE, (70, 0))], 5)])[..., 1:].any()
    assert asked == []


def test_a_crowd_is_labelled_a_few_at_a_time_and_all_get_their_turn(asked):
    scans, segmenter = passage(ring_of([CYLINDER] * 40), 25), Segmenter()
    found = [segmenter.probabilities(each.scan) for each in scans]
    assert max(asked) == MAX_ASKED
    assert found[-1][:, 2].min() > 0


def test_when_sites_run_out_the_nearest_things_have_them():
    xy = np.mgrid[-40:40:2, -40:40:2].reshape(2, -1).T + 1.0
    sites = Sites()
    sites.update(scan_of(np.column_stack([xy, np.full(len(xy), 0.4)]), np.arange(len(xy))))
    range_m = np.hypot(*xy.T)
    assert np.count_nonzero(sites.owner >= 0) == MAX_SITES
    assert range_m[sites.owner >= 0].max() <= range_m[sites.owner < 0].min()


def test_an_empty_scan_and_unclustered_points_are_answered():
    segmenter = Segmenter()
    assert segmenter.probabilities(scan_of([], [])).shape == (0, 3)
    assert segmenter.probabilities(scan_of(ARC, [-1] * 3, 0.1)).tolist() == [[1, 0, 0]] * 3


def test_a_site_holds_to_the_ground_while_the_vessel_moves_and_turns():
    sites = Sites()
    for number in range(10):
        travel, xyz = np.array([0.0, 1.5 * number, 0.3 * number]), ARC.copy()
        xyz[:, :2] = (ARC[:, :2] - travel[:2]) @ planar_rotation(travel[2])
        sites.update(replace(scan_of(xyz, [0] * 3, number / 10), travel=travel))
    assert sites.rows["views"][sites.rows["views"] > 0].tolist() == [10]


def test_a_partners_view_is_measured_from_the_partner():
    from_north = np.column_stack([10 + ARC[:, 1], 10.2 - ARC[:, 0], ARC[:, 2]])
    scan = scan_of(np.vstack([ARC, from_north]), [0] * 6)
    sites = Sites()
    sites.update(replace(scan, observers=np.array([(0, 0), (10.0, 20.0)]), source=np.repeat(np.int32([0, 1]), 3)))
    mean = dict(zip(MEASURES, sites.rows["mean"][0], strict=True))
    assert (mean["width"], mean["depth"], mean["partner"]) == pytest.approx((0.4, 0.1, 0.5), abs=0.01)


@pytest.mark.parametrize(("next_s", "views"), [(100.1, 2), (103.0, 1), (99.0, 1)])
def test_sites_do_not_outlive_a_break_in_time(next_s, views):
    sites = Sites()
    for time_s in (100.0, next_s):
        sites.update(scan_of(ARC, [0] * 3, time_s))
    assert sites.rows["views"].sum() == views


def test_a_sample_holds_fresh_remembered_and_foreign_points_and_slots_name_the_fresh():
    sites = Sites()
    for number in range(3):
        scan = scan_of([*(ARC + np.array([0, 0, 0.1 * number])), (10, 2.5, 1)], [0, 0, 0, 1], number / 10)
        sites.update(scan)
    inputs, slots = sample_sites(sites, scan, sites.owner[:1].astype(np.int64))
    points = inputs["points"][0, inputs["valid"][0] > 0]
    assert inputs["points"].shape[:2] == (1, SIZE)
    assert np.count_nonzero(points[:, AGE]) == 6
    assert points[points[:, FOREIGN] > 0, 1] == pytest.approx(2.5)
    assert slots[3] == -1
    np.testing.assert_allclose(points[slots[:3], 1:3], scan.xyz[:3, 1:], atol=1e-5)


def test_another_tasks_model_is_refused():
    with pytest.raises(InputError, match="not 'buoys'"):
        Segmenter(resource("models/water.onnx"))
