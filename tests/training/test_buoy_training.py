import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from buoy_scans import CYLINDER, PILE, SPHERE, passage, ring_of

from marine_perception.buoys.data_set import write_passage
from marine_perception.cli.main import main
from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.resources import resource
from marine_perception.training.buoys import experiment, task
from marine_perception.training.buoys.network import BuoyNet
from marine_perception.training.buoys.options import BuoyOptions
from marine_perception.training.buoys.samples import passage_samples
from marine_perception.training.buoys.sphereformer import STEPS, Pairs, SphereFormerBlock, Windows, exponential_split
from marine_perception.training.export import load_weights
from marine_perception.training.trainer import as_tensors

WINDOWS = Windows(1.0, 6.0)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A passage with tracks 1 to 6."""
    return write_passage(tmp_path_factory.mktemp("own"), "alpha", passage(ring_of([SPHERE, CYLINDER, PILE] * 2), 20))


@pytest.fixture
def simulated(tmp_path, monkeypatch):
    """Stands in for the simulated outings: a passage with tracks from 101."""
    scans = [replace(each, track=each.track + 100) for each in passage(ring_of([SPHERE, CYLINDER] * 2, 9.0), 20)]
    path = write_passage(tmp_path / "simulated", "bravo", scans)
    for module in (task, experiment):
        monkeypatch.setattr(module, "cached_passages", lambda *_: [path])


def test_range_bins_double_in_pairs_and_mirror():
    edges = 0.0125 * np.cumsum([1, 1, 2, 2, 4, 4, 8])
    assert exponential_split(torch.tensor(edges - 1e-4)).tolist() == list(range(STEPS, STEPS + 7))
    assert exponential_split(torch.tensor(-edges - 1e-4)).tolist() == list(range(STEPS - 2, STEPS - 9, -1))
    assert exponential_split(torch.tensor([-500.0, 500.0])).tolist() == [0, 2 * STEPS - 1]


def test_a_radial_window_reaches_along_the_ray_and_a_cubic_one_does_not():
    xyz = torch.tensor([[[0.0, 0, 0], [30, 0, 0], [0, 0.4, 0], [0, 0, 0]]])
    spherical = torch.tensor([[[0.0, 0, 0], [0, 0, 30], [5, 0, 0], [0, 0, 0]]])
    bias, _ = Pairs(WINDOWS)(xyz, spherical, torch.tensor([[1.0, 1, 1, 0]]))
    assert (bias[0, :, 0] == 0).tolist() == [[True, False, True, False], [True, True, False, False]]


def test_attention_equals_embedding_each_pair():
    torch.manual_seed(0)
    block, features = SphereFormerBlock(8, WINDOWS), torch.randn(1, 5, 8)
    bias, entries = block.pairs(0.3 * torch.randn(1, 5, 3), 2 * torch.randn(1, 5, 3), torch.ones(1, 5))
    (query, key, value), wanted = block.qkv(features)[0].reshape(5, 3, 2, 4).unbind(1), torch.empty(5, 2, 4)
    for head, i in product(range(2), range(5)):
        tables = block.query_table.mT, block.key_table.mT, block.value_table
        q, k, v = (sum(table[head, axis, entries[0, head, axis, i]] for axis in range(3)) for table in tables)
        scores = (key[:, head] + q) @ query[i, head] + (key[:, head] * k).sum(1)
        wanted[i, head] = (scores / 2 + bias[0, head, i]).softmax(0) @ (value[:, head] + v)
    torch.testing.assert_close(block.attend(features, bias, entries)[0], wanted.flatten(1))


def test_the_shipped_file_gives_back_its_torch_weights(own):
    samples, network, path = passage_samples(own, 0.2, 1), BuoyNet(), resource("models/buoys.onnx")
    inputs = {name: samples[name].astype(np.float32) for name in task.INPUTS}
    load_weights(network, path, "buoys")
    np.testing.assert_allclose(network(**as_tensors(inputs)).detach(), Model(path, "buoys").run(inputs)[0], atol=1e-3)


@pytest.mark.parametrize("ratio", [0, 4])
def test_batches_mix_in_that_much_simulation_and_never_a_held_out_track(own, simulated, tmp_path, ratio):
    made = task.BuoyTask(BuoyOptions(data=str(own.parent), ratio=ratio, batch=4000), tmp_path)
    tracks = made.batch(np.random.default_rng(0))["track"]
    assert set(made.validation["held_out_iou"]["track"]) == {4, 5, 6}
    assert set(tracks[tracks < 100]) == {1, 2, 3}
    assert np.mean(tracks > 100) == pytest.approx(ratio / (1 + ratio), abs=0.02)


def test_data_with_nothing_to_hold_out_is_refused(tmp_path):
    with pytest.raises(InputError, match="held out"):
        task.own_samples([write_passage(tmp_path, "alpha", passage(ring_of([SPHERE, PILE]), 3))])


@pytest.mark.parametrize("sphereformer", [True, False])
def test_the_loss_reaches_every_weight(simulated, tmp_path, sphereformer):
    torch.manual_seed(0)
    made = task.BuoyTask(BuoyOptions(sphereformer=sphereformer, batch=16), tmp_path)
    network = made.build_model()
    made.losses(network, as_tensors(made.batch(np.random.default_rng(0))))["loss"].backward()
    assert len(network.blocks) == 2 * sphereformer
    assert all(weight.grad.isfinite().all() and weight.grad.any() for weight in network.parameters())


def test_the_experiment_gives_a_row_for_each_ratio_and_a_plot(simulated, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(experiment, "RATIOS", (0, 4))
    monkeypatch.setattr(experiment, "FINE_TUNING", replace(experiment.FINE_TUNING, steps=2))
    assert main(["evaluate", "buoys", "--experiment", str(tmp_path / "out")]) == 0
    assert [row["r"] for row in json.loads((tmp_path / "out/experiment.json").read_text())] == [-1, 0, 4]
    assert (tmp_path / "out/experiment.png").read_bytes().startswith(b"\x89PNG")
    assert "No fine-tuning" in capsys.readouterr().out
    assert main(["evaluate", "buoys", "--experiment", str(tmp_path / "out")]) == 1
