"""The `paper` preset stays the paper's method."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import ALONE, PAIR, between, results, run, seconds
from scipy.spatial.transform import Rotation
from sklearn.cluster import DBSCAN

from marine_perception.io.parameters import load_parameters

PAPER = load_parameters(["paper"]).settings("alpha")
SCENE = replace(PAIR, duration_s=2.5)


@pytest.fixture(scope="module")
def sighted():
    frames = [frame for frame in between(run(SCENE.stream, PAPER), 1.0) if frame.result.partners]
    assert len(frames) >= 10
    return frames


def test_the_partner_is_turned_onto_its_gnss_bearing(sighted):
    for frame in sighted:
        result, (partner,) = frame.result, frame.result.partners
        segments, corrected = frame.messages["segments"], frame.messages["corrected_points"].xyz
        cluster = np.hypot(*(segments.boxes[:, :2] - (partner.x, partner.y)).T).argmin()
        x, y, _ = corrected[segments.labels == cluster].mean(axis=0)
        east, north = np.subtract(*(boat.hull.at(seconds(result.time_ns)) for boat in SCENE.boats[::-1]))
        assert np.degrees(result.pose.yaw + np.arctan2(y, x) - np.arctan2(north, east)) == pytest.approx(0, abs=1.0)


def test_the_correction_is_the_least_rotation(sighted):
    """It is rigid, and has no part about the line to the partner."""
    for frame in sighted:
        before, after = (
            Rotation.from_euler("z", pose.yaw).apply(frame.messages[topic].xyz.astype(float))
            for pose, topic in ((frame.messages["ego"].pose, "level_points"), (frame.result.pose, "corrected_points"))
        )
        turn = Rotation.align_vectors(after, before)[0]
        np.testing.assert_allclose(turn.apply(before), after, atol=1e-3)
        (partner,) = frame.result.partners
        line = Rotation.from_euler("z", frame.messages["ego"].pose.yaw).apply([partner.x, partner.y, 0])
        assert 2 < np.degrees(turn.magnitude()) < 7, "the compass is 4 degrees off"
        assert abs(np.degrees(turn.as_rotvec() @ line / np.linalg.norm(line))) < 0.25


def test_both_views_are_clustered_by_dbscan(sighted):
    for frame in sighted:
        fused, clusters = frame.messages["fused_points"], frame.messages["clusters"]
        solid = fused.solid >= 0.5
        oracle = DBSCAN(PAPER.paper.eps_m, min_samples=PAPER.paper.min_points).fit_predict(fused.xyz[solid])
        assert clusters.vessels == ("alpha", "bravo")
        assert np.array_equal(clusters.labels[solid], oracle)
        assert [each.kind for each in SCENE.reports(frame.result, SCENE.boats[1].hull)] == ["usv"]
        assert not SCENE.reports(frame.result, SCENE.boats[0].hull)


def test_alone_it_keeps_the_imus_attitude_and_no_tracks():
    frames = run(ALONE.stream[:150], PAPER)
    for frame in frames:
        pose = frame.result.pose
        assert (pose.roll, pose.pitch, pose.yaw) == pytest.approx(frame.messages["ego"].imu_rpy)
    numbers = [each.id for result in results(frames) for each in result.obstacles]
    assert len(set(numbers)) == len(numbers) > len(frames)
