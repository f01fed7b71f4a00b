"""The published ways of fusing, and how all are scored."""

from dataclasses import replace

import numpy as np
import pytest
from fleets import EGO, PARTNER, SHIP, THIRD, screened

from marine_perception.evaluation.fleet import published, scoring
from marine_perception.evaluation.fleet.moments import Errors, Sight
from marine_perception.evaluation.fleet.scoring import Run
from marine_perception.evaluation.fleet.tables import tables
from marine_perception.io.data_sets import count_returns
from marine_perception.io.opv2v import Clip
from marine_perception.messages import Ships


def line(start, end, count):
    return np.linspace(start, end, count, dtype=np.float32)


def sight(xyz=(), x=0.0, y=0.0, yaw=0.0):
    pose = np.array([x, y, yaw])
    return Sight(np.array(xyz, np.float32).reshape(-1, 3), 20.0, None, pose, pose)


def ships(boxes, scores):
    return Ships(0, np.array(boxes, np.float32).reshape(-1, 7), ("ship",) * len(scores), np.float32(scores), "cpu")


def test_regions_are_dense_clusters_no_longer_than_a_ship_cut_at_the_quadrants():
    ship, astride = line((100, 50, 0), (200, 80, 10), 200), line((-50, 300, 0), (50, 300, 10), 200)
    quay, sparse = line((-900, -100, 0), (-499, -100, 0), 2000), line((500, -500, 0), (510, -500, 0), 29)
    regions = published.requested_regions(np.vstack([ship, astride, quay, sparse]))
    expected = [(150, 65, 5, 100, 30, 10), (25, 300, 7.5, 50, 0, 5), (-25, 300, 2.5, 50, 0, 5)]
    assert regions == pytest.approx(np.array(expected), abs=0.3)
    assert published.requested_regions(ship[:0]).shape == (0, 6)


def test_replies_are_the_partners_points_in_the_regions_and_all_bytes_are_counted():
    ego = sight(line((100, 50, 0), (200, 80, 10), 200))
    partner = sight([(60, 150, 5), (60, 150, 11), (0, -1000, 5)], 300, 0, np.pi / 2)
    fused, sent = published.regional(ego, [partner], 2000)
    assert fused[200:] == pytest.approx(np.array([[150, 60, 5]])) and sent == 24 + 12
    assert [published.early(ego, [partner], range_m)[1] for range_m in (1000, 2000)] == [24, 36]


def test_late_fusion_keeps_the_surer_of_two_boxes_and_adds_the_partners_own():
    theirs = ships([(0, 199, 5, 100, 20, 10, -np.pi / 2), (500, 0, 5, 30, 8, 10, 0)], [0.9, 0.5])
    own = ships([(100, 0, 5, 100, 20, 10, 0)], [0.6])
    merged, ranges_m = published.late(sight(), own, [(sight([], 300, 0, np.pi / 2), theirs)])
    assert merged.boxes[:, [0, 1, 6]] == pytest.approx(np.array([[101, 0, 0], [300, 500, np.pi / 2]]), abs=1e-3)
    assert len(ranges_m) == 2


def test_only_ships_within_a_kilometre_are_partners():
    assert [screened()[0].partners(name) for name in (EGO, PARTNER)] == [[PARTNER, THIRD], [EGO, THIRD]]
    moment = screened()[0]
    far = replace(moment.sights[THIRD], true_pose=np.array([-1001.0, 0, 0]))
    assert replace(moment, sights=moment.sights | {THIRD: far}).partners(EGO) == [PARTNER]


def test_ours_finds_the_hidden_ship_that_the_papers_never_asks_for(monkeypatch, tmp_path):
    """The detector here knows the ego's truth, and finds each of those boxes that holds ten points."""
    moments = screened()
    truth = moments[-1].truth(EGO)

    def detect(xyz):
        found = truth.boxes[count_returns(xyz, truth.boxes) >= 10]
        return ships(found, [0.9] * len(found))

    monkeypatch.setattr(scoring, "read_moments", lambda clip: moments)
    plan = scoring.Plan(SHIP, (256,), Errors(1, 1, 0.3), lambda: [detect])
    (scores,) = scoring.gather([scoring.score_clip(plan, Clip(tmp_path / "scene", (EGO, PARTNER, THIRD), ("0",)))])
    egos = {run: scoring.Tally(tally.outcomes[:1]) for run, tally in scores.items()}
    ours, paper = egos[Run("ours", False, SHIP.link.budget_kbps)], egos[Run("paper")]
    assert [each.hidden() for each in (egos[Run("none")], paper, ours)] == [(0, 2), (0, 2), (2, 2)]  # the tug, too
    assert egos[Run("ours", True, SHIP.link.budget_kbps)].hidden() == (2, 2)
    assert paper.ap(0.7) < ours.ap(0.7) == 100
    assert egos[Run("ours", False, 256)].kilobytes() == pytest.approx(2 * 3.2, rel=0.02)
    assert 0 < paper.kilobytes()[-1] < egos[Run("early")].kilobytes()[-1]
    assert tables(scores, plan.errors).count("| Regional clustering") == 2
