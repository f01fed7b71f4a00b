import subprocess
import sys

import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.geometry import rotation
from marine_perception.messages import Templates
from marine_perception.partner.matcher import Matcher
from marine_perception.partner.sampling import sample_clusters


def blob(count, size=(1.0, 0.4, 0.3)):
    return (np.random.default_rng(count).uniform(-1, 1, (count, 3)) * size + (15, 8, 0)).astype(np.float32)


@pytest.fixture(scope="module")
def matcher():
    return Matcher()


@pytest.fixture(scope="module")
def encoded(matcher):
    return matcher.encode(Templates("b", blob(200), np.repeat(np.int32([1, 3]), 100)))


def test_sampling_takes_the_farthest_points_first_and_marks_repeats():
    line = np.array([[20.0, y, 0] for y in (-2, -1.5, -1, 0.5, 4)])
    found = sample_clusters([line], 7)
    assert np.abs(found["points"][0, :, 1]) == pytest.approx([3, 3, 0.5, 2, 2.5, 3, 3], abs=1e-5)
    assert found["valid"].tolist() == [[1, 1, 1, 1, 1, 0, 0]]


def test_sampling_leaves_its_input_alone():
    cluster = np.asfortranarray(blob(30))
    sample_clusters([cluster], 64)
    assert np.array_equal(cluster, blob(30))


def test_bearing_height_and_point_order_do_not_matter_but_scale_does(matcher, encoded):
    cluster = blob(90)
    same = [cluster, cluster @ rotation(0, 0, 2.0).T, cluster + np.array([0, 0, 3]), cluster[::-1]]
    logits = matcher.logits(encoded, [*same, blob(90, (3.0, 1.2, 0.9))])
    assert logits[:4] == pytest.approx(logits[0], abs=1e-2)
    assert logits[4] < logits[0] - 2


def test_each_candidate_is_scored_alone(matcher, encoded):
    candidates = [blob(count) for count in (5, 9, 20, 63, 64, 65, 500, 5000, 7)]
    alone = [matcher.logits(encoded, [candidate])[0] for candidate in candidates]
    assert matcher.logits(encoded, candidates) == pytest.approx(alone, abs=1e-3)


def test_too_few_points_are_no_evidence(matcher, encoded):
    assert matcher.logits(encoded, []).shape == (0,)
    assert (matcher.logits(encoded, [blob(0), blob(5), blob(4)]) == 0).tolist() == [True, False, True]


def test_odd_clusters_are_refused_with_finite_logits(matcher, encoded):
    logits = matcher.logits(encoded, [np.zeros((9, 3)), blob(50_000, (150, 1, 2)), blob(40, (0, 0, 5))])
    assert np.isfinite(logits).all()
    assert (logits[1:] < -2).all()


def test_bad_input_is_named(matcher, encoded, tmp_path):
    with pytest.raises(InputError, match="finite"):
        matcher.logits(encoded, [np.full((9, 3), np.nan)])
    with pytest.raises(InputError, match="hold no points"):
        matcher.encode(Templates("b", blob(0), np.zeros(0, np.int32)))
    with pytest.raises(InputError, match="no model file"):
        Matcher(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_text("a note")
    with pytest.raises(InputError, match="not a usable ONNX model"):
        Matcher(tmp_path / "model.onnx")


def test_matching_needs_no_torch():
    code = "import sys, marine_perception.partner.matcher as m; m.Matcher(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
