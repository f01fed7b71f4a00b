from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from marine_perception.errors import InputError, SettingsError, SetupError
from marine_perception.inference import Model
from marine_perception.training.export import export
from marine_perception.training.schedule import Schedule
from marine_perception.training.task import Graph
from marine_perception.training.trainer import Trainer, learning_rate

SCHEDULE = Schedule(steps=60, learning_rate=0.03, checkpoint_every=30)


class Summing:
    """Learns to add two numbers."""

    def __init__(self, stop_after=None, scale=1.0):
        self.batches, self._stop_after, self._scale = 0, stop_after, scale

    def build_model(self):
        return nn.Sequential(nn.Linear(2, 16), nn.Dropout(0.02), nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 1))

    def batch(self, rng):
        if self.batches == self._stop_after:
            raise KeyboardInterrupt
        self.batches += 1
        return {"input": rng.normal(size=(32, 2)).astype(np.float32)}

    def losses(self, model, batch):
        return {"loss": self._scale * (model(batch["input"])[:, 0] - batch["input"].sum(1)).square().mean()}

    def validate(self, model):
        return {"sum": model(torch.tensor([0.25, 0.5])).item()}

    def graph(self, model):
        examples = [{"input": np.full((rows, 2), 0.5, np.float32)} for rows in (4, 1, 9)]
        return Graph(model, examples, {"input": {0: "rows"}}, ["sum"], {"unit": "m"})


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    trainer = Trainer(Summing(), SCHEDULE, out)
    model = trainer.run()
    export(Summing().graph(model), "summing", out / "summing.onnx")
    return out, model, trainer.history


def test_it_learns_and_draws_its_curves(trained):
    out, _, history = trained
    assert [record["step"] for record in history] == [30, 60]
    assert history[-1]["sum"] == pytest.approx(0.75, abs=0.1)
    assert (out / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_resumed_run_equals_an_unbroken_one(trained, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        Trainer(Summing(stop_after=41), SCHEDULE, tmp_path).run()
    task = Summing()
    resumed = Trainer(task, SCHEDULE, tmp_path).run()
    assert task.batches == 30
    torch.testing.assert_close(resumed.state_dict(), trained[1].state_dict(), atol=0, rtol=0)


def test_loaders_give_the_same_weights(trained, tmp_path):
    task = Summing()
    loaded = Trainer(task, SCHEDULE, tmp_path).run(loaders=2)
    assert task.batches == 1
    torch.testing.assert_close(loaded.state_dict(), trained[1].state_dict(), atol=0, rtol=0)


def test_minutes_replace_steps(tmp_path, monkeypatch):
    task, schedule = Summing(), Schedule(steps=1, minutes=0.5, checkpoint_every=20)
    monkeypatch.setattr("marine_perception.training.trainer.time.monotonic", lambda: 100.0 + task.batches)
    trainer = Trainer(task, schedule, tmp_path)
    trainer.run()
    assert [(record["step"], record["wall_s"]) for record in trainer.history] == [(20, 19), (31, 30)]
    Trainer(task, schedule, tmp_path).run()
    assert task.batches == 31
    assert [learning_rate(schedule, 0, wall_s) for wall_s in (0.3, 5, 19.5)] == pytest.approx([1.5e-3, 3e-3, 1.5e-3])


def test_a_checkpoint_from_before_minutes_resumes(trained, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        Trainer(Summing(stop_after=31), SCHEDULE, tmp_path).run()
    state = torch.load(tmp_path / "checkpoint.pt")
    del state["recipe"]["minutes"], state["history"][0]["wall_s"]
    torch.save(state, tmp_path / "checkpoint.pt")
    resumed = Trainer(Summing(), SCHEDULE, tmp_path).run()
    torch.testing.assert_close(resumed.state_dict(), trained[1].state_dict(), atol=0, rtol=0)


def test_fine_tuning_starts_from_the_other_runs_weights(trained, tmp_path):
    trainer = Trainer(Summing(), Schedule(steps=1, learning_rate=1e-8, seed=5), tmp_path)
    with pytest.raises(InputError, match="no checkpoint file"):
        trainer.start_from(tmp_path / "absent.pt")
    trainer.start_from(trained[0] / "checkpoint.pt")
    torch.testing.assert_close(trainer.run().state_dict(), trained[1].state_dict())


def test_another_runs_checkpoint_is_refused(trained):
    with pytest.raises(SettingsError, match="seed 0"):
        Trainer(Summing(), replace(SCHEDULE, seed=1), trained[0])


@pytest.mark.parametrize("length", [0, 3, 2000])
def test_a_damaged_checkpoint_is_named(trained, tmp_path, length):
    (tmp_path / "checkpoint.pt").write_bytes((trained[0] / "checkpoint.pt").read_bytes()[:length])
    with pytest.raises(InputError, match=r"checkpoint\.pt is damaged"):
        Trainer(Summing(), SCHEDULE, tmp_path)


def test_divergence_stops_the_run(tmp_path):
    with pytest.raises(SettingsError, match="diverged at step 1"):
        Trainer(Summing(scale=np.inf), SCHEDULE, tmp_path).run()


def test_cuda_is_refused_where_there_is_none(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SetupError, match="--device cpu"):
        Trainer(Summing(), SCHEDULE, tmp_path, device="cuda")


def test_the_export_carries_its_settings_and_no_paths(trained):
    path = trained[0] / "summing.onnx"
    model, rows = Model(path, "summing"), np.random.default_rng(0).normal(size=(7, 2)).astype(np.float32)
    assert model.preprocessing == {"unit": "m"}
    assert model.run({"input": rows})[0] == pytest.approx(trained[1](torch.tensor(rows)).detach().numpy(), abs=1e-5)
    assert b".py" not in path.read_bytes()


def test_a_model_is_never_overwritten(trained):
    with pytest.raises(InputError, match="never overwritten"):
        export(Summing().graph(trained[1]), "summing", trained[0] / "summing.onnx")


def test_an_export_that_differs_from_torch_is_not_written(tmp_path):
    class TwoFaced(nn.Module):
        def forward(self, input):
            return input * (2 if torch.compiler.is_exporting() else 3)

    with pytest.raises(SetupError, match="differs from torch"):
        export(Summing().graph(TwoFaced()), "summing", tmp_path / "wrong.onnx")
    assert not list(tmp_path.iterdir())


def test_models_of_another_task_format_or_origin_are_refused(trained, tmp_path):
    with pytest.raises(InputError, match="'summing', not 'partner'"):
        Model(trained[0] / "summing.onnx", "partner")
    proto = onnx.load(trained[0] / "summing.onnx")
    newer = proto.metadata_props[0].value.replace('"format_version": 1', '"format_version": 2')
    for metadata, message in (({"marine_perception": newer}, "model format 2"), ({}, "lacks its settings")):
        onnx.helper.set_model_props(proto, metadata)
        onnx.save(proto, tmp_path / "other.onnx")
        with pytest.raises(InputError, match=message):
            Model(tmp_path / "other.onnx", "summing")
