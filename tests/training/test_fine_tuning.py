from pathlib import Path

import numpy as np
import pytest
import torch
from label_scenes import proposal

from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.io.parameters import load_parameters
from marine_perception.labelling.data_set import write_data_sets
from marine_perception.labelling.matching import Named
from marine_perception.partner.sampling import sample_clusters
from marine_perception.resources import resource
from marine_perception.training import fine_tuning
from marine_perception.training.catalogue import PartnerOptions
from marine_perception.training.partner.task import PartnerTask
from marine_perception.training.trainer import as_tensors

SHIPPED = resource("models/partner.onnx")


def test_only_data_with_a_start_changes_the_defaults(tmp_path):
    assert fine_tuning.plan("ships", {"data": str(tmp_path)}, None).flags == {"data": str(tmp_path)}
    assert not fine_tuning.plan("partner", {}, fine_tuning.SHIPPED).is_fine_tuning
    plan = fine_tuning.plan("partner", {"data": str(tmp_path), "steps": 7}, fine_tuning.SHIPPED)
    assert (plan.start, plan.flags["ratio"], plan.flags["steps"]) == (SHIPPED, 4, 7)
    with pytest.raises(InputError, match="no file"):
        fine_tuning.plan("partner", {"data": str(tmp_path)}, Path("absent.onnx"))


def test_the_comparison_says_when_it_is_unsure_or_no_better():
    before = {"held_out_iou": 0.5, "simulated_iou": 0.9}
    better = fine_tuning.comparison(before, {"held_out_iou": 0.6, "simulated_iou": 0.7}, 8)
    worse = fine_tuning.comparison(before, {"held_out_iou": 0.4, "simulated_iou": 1.0}, 1)
    assert [("too few" in text, "no better" in text) for text in (better, worse)] == [(False, False), (True, True)]


def test_the_parameter_file_takes_any_path_and_replaces_nothing(tmp_path):
    model = tmp_path / 'a: "b" #é.onnx'
    _, file = fine_tuning.write_parameters("ships", model)
    assert load_parameters([str(file)]).settings("usv").ships.model == str(model)
    assert fine_tuning.write_parameters("ships", model)[1] is None


def test_the_shipped_matcher_comes_back_as_torch_weights(tmp_path):
    task, rng = PartnerTask(PartnerOptions(), tmp_path), np.random.default_rng(0)
    model = task.build_model().eval()
    model.load_state_dict(task.adopt(SHIPPED))
    inputs = sample_clusters([rng.normal(size=(count, 3)) + 9 for count in (8, 90)], 64)
    inputs["templates"] = rng.normal(size=(3, 2, 96)).astype(np.float32)
    with torch.no_grad():
        for ours, theirs in zip(model(**as_tensors(inputs)), Model(SHIPPED, "partner").run(inputs), strict=True):
            assert ours.numpy() == pytest.approx(theirs, abs=1e-3)
    with pytest.raises(InputError, match="another network"):
        PartnerTask(PartnerOptions(nodes=3), tmp_path).adopt(SHIPPED)


def test_the_matcher_weighs_a_users_hull_by_the_ratio(tmp_path):
    named = [Named("a", "usv", [4]), Named("b", "usv", [5]), Named("c", "other", [3])]
    write_data_sets(named, proposal(tmp_path / "tracks"), tmp_path)
    task = PartnerTask(PartnerOptions(families=20, data=str(tmp_path / "partner"), ratio=0.0), tmp_path)
    model = task.build_model()
    with torch.no_grad():
        losses = task.losses(model, as_tensors(task.batch(np.random.default_rng(0))))
    assert float(losses["loss"]) == pytest.approx(float(losses["own_error"]))
