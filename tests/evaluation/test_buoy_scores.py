import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, jaccard_score

from marine_perception.buoys.data_set import write_passage
from marine_perception.cli.main import main
from marine_perception.evaluation.buoys import RANGES_M, confusions, mean_iou


@pytest.fixture(scope="module")
def passages():
    pytest.importorskip("embreex")
    from marine_perception.evaluation.buoys_passages import simulate_passages

    return simulate_passages(1_000_001, "held-out", 30, 4.0)


@pytest.mark.parametrize("classes", [2, 3])
def test_mean_iou_is_scikit_learns(classes):
    true, called = np.random.default_rng(0).integers(classes, size=(2, 200))
    matrix = confusion_matrix(true, called, labels=range(3))
    assert mean_iou(matrix) == pytest.approx(jaccard_score(true, called, average="macro"))


def test_the_points_of_a_true_buoy_lie_together_whoever_saw_them(passages):
    views = [(each, each.track == track) for each in passages[0] for track in np.unique(each.track[each.label > 0])]
    spans_m = [np.ptp(each.scan.xyz[on, :2], axis=0).max() for each, on in views]
    assert len(views) > 100 and any(each.scan.source[on].any() for each, on in views)
    assert np.percentile(spans_m, 99) < 2.0


def test_the_shipped_model_labels_held_out_designs_within_30_m(passages):
    assert mean_iou(confusions(passages)[: RANGES_M.index(30)].sum(axis=0)) > 0.9


def test_the_command_scores_a_data_set(passages, tmp_path, capsys):
    write_passage(tmp_path, "alpha", passages[0])
    assert main(["evaluate", "buoys", "--data", str(tmp_path)]) == 0
    assert f"| Shipped | {mean_iou(confusions(passages[:1]).sum(axis=0)):.3f} |" in capsys.readouterr().out


def test_a_missing_model_is_refused_before_anything_is_simulated(tmp_path, capsys):
    assert main(["evaluate", "buoys", "--model", str(tmp_path / "none.onnx"), "--cache", str(tmp_path)]) == 1
    assert "no model file" in capsys.readouterr().err and not any(tmp_path.iterdir())
