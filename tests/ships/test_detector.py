from dataclasses import replace

import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.evaluation.precision import average_precision, mean_precision
from marine_perception.evaluation.ships import WEATHERS, near, play
from marine_perception.ships import refining, sparse
from marine_perception.ships.detector import Detector, shipped
from marine_perception.simulation.ships import TEST_SEEDS, ship_scan


@pytest.fixture(scope="module")
def detector():
    return Detector(shipped("ship"))


def test_the_shipped_model_finds_ships_in_clear_air_fog_and_rain(detector):
    scans = map(ship_scan, TEST_SEEDS["ship"][:40])
    scores = play(lambda scan: detector.detect(scan.xyz), scans, weathers=WEATHERS[:3])
    clear, fog, rain = (mean_precision(each, scores.kinds, near()) for each in scores.by_weather.values())
    assert average_precision(scores.plain, replace(near(0.7), kind="cargo_ship")) >= 85
    assert clear >= 85 and min(fog, rain) >= 0.9 * clear


def test_the_usv_model_finds_boats():
    detector, scans = Detector(shipped("usv")), (ship_scan(seed, "usv") for seed in TEST_SEEDS["usv"][:30])
    scores = play(lambda scan: detector.detect(scan.xyz), scans, weathers=WEATHERS[:1])
    assert average_precision(scores.plain, replace(near(), kind="boat")) >= 70


@pytest.mark.parametrize("points", [[], [[50, 3, 2]], [[np.nan] * 3] * 9, [[1e30, -np.inf, 0]] * 9])
def test_next_to_nothing_gives_no_ships(detector, points):
    found = detector.detect(np.float32(points).reshape(-1, 3), 7)
    assert (found.stamp_ns, found.boxes.shape, found.kinds, found.scores.shape) == (7, (0, 7), (), (0,))


@pytest.mark.parametrize(("shape", "intensities"), [((9, 2), 9), ((3, 9), 3), ((9,), 9), ((9, 3), 8)])
def test_a_wrong_shape_is_refused(detector, shape, intensities):
    with pytest.raises(InputError, match="shape"):
        detector.detect(np.ones(shape), intensity=np.ones(intensities))


def test_broken_points_change_nothing(detector):
    xyz = ship_scan(0).xyz[:3000]
    clean = detector.detect(xyz)
    found = detector.detect(np.vstack([xyz, [[np.nan, 1, 1], [3e38, 0, 0], [0, -np.inf, 0], [5, 5, 1e9]]]))
    assert len(clean.boxes) and found.kinds == clean.kinds and found.scores == pytest.approx(clean.scores, abs=0.02)
    assert (found.boxes[:, 3] >= found.boxes[:, 4]).all() and (np.diff(found.scores) <= 0).all()


def test_voxels_hold_their_points_and_means():
    points = np.random.default_rng(0).uniform(-1, 9, (2000, 4)).astype(np.float32)
    voxels = sparse.voxelise(points, (0, 0, 0), (2, 1, 4), (4, 8, 2))
    assert voxels.counts.sum() == ((points[:, :3] >= 0) & (points[:, :3] < 8)).all(axis=1).sum()
    for place, mean, start, count in zip(
        sparse.coordinates(voxels.keys), voxels.means, voxels.starts, voxels.counts, strict=True
    ):
        own = voxels.points[start : start + count]
        assert (own[:, :3] // (2, 1, 4) == place).all() and own.mean(axis=0) == pytest.approx(mean, abs=1e-5)


def test_a_flood_of_voxels_keeps_the_nearest(monkeypatch):
    monkeypatch.setattr(sparse, "MAX_VOXELS", 5)
    line = np.column_stack([np.arange(-20, 21), np.zeros((41, 2))])
    assert sparse.voxelise(line, (-32, -1, -1), (1, 1, 1), (64, 4, 4)).means[:, 0].tolist() == [-2, -1, 0, 1, 2]


def test_patches_keep_a_hulls_extremes_and_leave_out_what_is_far():
    hull = np.random.default_rng(0).uniform((95, 20, 0), (105, 80, 9), (300, 3))
    voxels = sparse.voxelise(np.vstack([hull, [[140, 50, 3]]]), (0, 0, 0), (8, 8, 8), (32, 32, 4))
    crops = refining.crops(voxels, np.array([[100, 50, 4, 60, 10, 9, np.pi / 2]]), 8.0)
    patches, local = crops["patches"][0], np.column_stack([hull[:, 1] - 50, 100 - hull[:, 0], hull[:, 2]])
    assert crops["frames"][0] == pytest.approx([60, 10, -50, 100, 300], abs=1e-3) and patches[:, 9].sum() == 300
    assert patches[:, 3:6].min(axis=0) == pytest.approx(local.min(axis=0), abs=1e-3)
    assert patches[:, 6:9].max(axis=0) == pytest.approx(local.max(axis=0), abs=1e-3)
