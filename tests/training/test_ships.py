import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from marine_perception.cli.main import main
from marine_perception.errors import InputError, SettingsError
from marine_perception.io.data_sets import write_scan, write_split
from marine_perception.labelled import LabelledScan
from marine_perception.ships import anchors, refining, voting
from marine_perception.ships.design import NETWORKS
from marine_perception.ships.detector import Detector, shipped
from marine_perception.ships.overlap import iou_3d, points_in_boxes
from marine_perception.training.export import export
from marine_perception.training.loading import Batches
from marine_perception.training.schedule import Schedule
from marine_perception.training.ships import anchor_batches, vote_batches, weights
from marine_perception.training.ships.augment import Example, augmented
from marine_perception.training.ships.losses import _box_loss
from marine_perception.training.ships.options import ShipOptions
from marine_perception.training.ships.scoring import TorchDetector
from marine_perception.training.ships.sources import Sources
from marine_perception.training.ships.task import ShipTask
from marine_perception.training.trainer import Trainer

BOXES = np.float32([[30, 10, 3, 40, 8, 6, 0.3], [-20, -25, 1, 10, 3, 2, 2.0]])


def scan(seed):
    """A barge and a dinghy, each filled with 300 points."""
    rng, xyz = np.random.default_rng(seed), []
    for x, y, z, *sizes, yaw in BOXES:
        local = rng.uniform(-0.49, 0.49, (300, 3)) * sizes
        plan = local[:, :2] @ (1, 1j) * np.exp(1j * yaw)
        xyz.append(np.column_stack([plan.real + x, plan.imag + y, local[:, 2] + z]))
    seen = np.array([300, 300]), np.zeros(2), np.zeros(2)
    points, lidar_m = np.concatenate(xyz, dtype=np.float32), np.array([0, 0, 5.0])
    return LabelledScan(points, np.full(600, 0.3, np.float32), lidar_m, BOXES, ("barge", "dinghy"), *seen)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name in range(4):
        write_scan(folder, str(name), scan(name))
    write_split(folder, "train", "012")
    write_split(folder, "val", "3")
    return ShipOptions(data=str(folder), voxel_m=2.0, batch=2)


@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_trains_on_a_users_classes(network, options, tmp_path, monkeypatch):
    monkeypatch.setattr("marine_perception.training.trainer.plot_curves", lambda *_: None)
    task = ShipTask(replace(options, network=network), tmp_path)
    torch.manual_seed(0)
    before = dict(task.build_model().named_parameters())
    model = Trainer(task, Schedule(steps=1, weight_decay=0), tmp_path).run()
    assert [name for name, weight in model.named_parameters() if torch.equal(weight, before[name])] == []
    assert TorchDetector(tmp_path / "checkpoint.pt").classes == ("barge", "dinghy")


@pytest.mark.parametrize("network", ["default", "paper", "pointpillars"])  # The rest are the paper's, less a part.
def test_an_exported_network_finds_what_torch_finds(network, options, tmp_path):
    task, path = ShipTask(replace(options, network=network, width=0.25), tmp_path), tmp_path / "ships.onnx"
    torch.manual_seed(0)
    model = task.build_model().eval()
    if network != "default":
        model.head.bias.data.normal_(-2, 1)
    assert export(task.graph(model), "ships", path) < 1e-4
    found, wanted = (each.detect(scan(3).xyz) for each in (Detector(path), TorchDetector(model)))
    assert found.scores[0] == pytest.approx(wanted.scores[0], abs=1e-3)
    assert not len(Detector(path).detect(scan(3).xyz[:1]).boxes)


def test_a_shipped_model_can_be_trained_further(options, tmp_path):
    xyz = scan(0).xyz
    found, wanted = TorchDetector(shipped("ship")).detect(xyz), Detector(shipped("ship")).detect(xyz)
    assert len(found.boxes) and found.boxes == pytest.approx(wanted.boxes, abs=0.01)
    task, old = ShipTask(replace(options, voxel_m=0.0), tmp_path), weights.load(shipped("ship"))
    state, model = task.adopt(shipped("ship")), task.build_model()
    model.load_state_dict(state)
    assert (model.design.classes, model.design.voxel_m) == (("barge", "dinghy"), old.design.voxel_m)
    assert torch.equal(model.vote.weight[-2:], old.vote.weight[-2:])  # The dinghy starts as a speedboat.
    with pytest.raises(SettingsError, match="holds the network default"):
        ShipTask(replace(options, network="second"), tmp_path).adopt(shipped("ship"))


def test_a_checkpoint_of_another_task_is_refused(tmp_path):
    torch.save({"format_version": 1, "model": {}}, tmp_path / "checkpoint.pt")
    with pytest.raises(InputError, match="no ship detector"):
        weights.load(tmp_path / "checkpoint.pt")


def test_range_voxels_and_anchors_follow_the_data(options, tmp_path):
    design = ShipTask(replace(options, network="paper", voxel_m=0.0), tmp_path).design
    assert design.anchors == ((3, 40, 8, 6), (1, 10, 3, 2))
    assert design.voxel_m[:2] == (0.0625, 0.05) and design.low_m[:2] == pytest.approx((-52, -52))
    with pytest.raises(SettingsError, match="smaller --range-m"):
        ShipTask(replace(options, network="paper", range_m=20_000), tmp_path)


def test_simulated_scans_are_mixed_in_by_their_share(options, tmp_path):
    sources, rng = Sources(replace(options, ratio=1 / 3, view="usv", scenes=2), tmp_path), np.random.default_rng(0)
    assert np.mean(["barge" in sources.draw(rng).kinds for _ in range(200)]) == pytest.approx(0.75, abs=0.08)
    assert {"boat", "barge"} <= set(sources.classes)


def test_wrong_units_get_a_message_before_training(options, tmp_path, capsys):
    data = shutil.copytree(options.data, tmp_path / "data")
    (data / "labels" / "0.txt").write_text("30 10 3 40 8 6 17.2 barge\n")
    assert main(["train", "ships", "--data", str(data), "--out", str(tmp_path / "run")]) == 1
    assert "radians" in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_augmentation_moves_boxes_with_their_points(options, tmp_path):
    design, rng = ShipTask(options, tmp_path).design, np.random.default_rng(0)
    for _ in range(10):
        example = augmented(scan(0), design, rng, weathered=False)
        assert (points_in_boxes(example.points, example.boxes) >= 0).all()


def as_rows(boxes):
    rows = np.zeros((len(boxes), 13), np.float32)
    rows[:, :6], rows[:, 6], rows[:, 7] = boxes[:, :6], np.cos(2 * boxes[:, 6]), np.sin(2 * boxes[:, 6])
    rows[:, voting.QUALITY], rows[:, voting.BOW], rows[:, 10] = 1, np.cos(boxes[:, 6]), 1
    return rows


def test_votes_that_meet_their_targets_give_the_true_boxes(options, tmp_path, monkeypatch):
    task, example = ShipTask(options, tmp_path), Example(scan(0).xyz, BOXES.astype(float), np.arange(2))
    monkeypatch.setattr(vote_batches, "_share", lambda voxels, *_: np.arange(len(voxels.keys)))
    batch = vote_batches.vote_batch([example], task.design, np.random.default_rng(0))
    cells = voting.cells([TorchDetector(task.build_model())._voxels(example.points)], task.design)
    boxes, _ = voting.proposals(as_rows(batch["vote_boxes"]), cells.centres_m[batch["voters"]])
    assert len(boxes) == 2 and iou_3d(boxes, BOXES).max(axis=0) == pytest.approx(1, abs=1e-4)
    assert len(batch["look_boxes"]) >= 2
    for patches, box in zip(batch["patches"], batch["look_boxes"], strict=True):
        assert (points_in_boxes(patches[:, :3], box[None], 0.05 * box[4]) == 0).mean() > 0.95


def test_a_refined_box_goes_back_to_the_scans_frame():
    proposal, local = np.array([[100, 50, 0, 30, 8, 5, np.pi / 2]]), np.array([[2, 1, 3, 33, 7, 6, np.pi - 0.1]])
    assert refining.refined(proposal, as_rows(local))[0] == pytest.approx([99, 52, 3, 33, 7, 6, 1.5 * np.pi - 0.1])


def test_the_loss_estimates_iou():
    near = BOXES + np.float32([[1, 0.3, 0.2, -2, 0.5, 0.3, 0], [0, 0, 0, 0, 0, 0, 0.05]])
    estimate = _box_loss(torch.tensor(as_rows(near)), torch.tensor(BOXES))[1]
    assert estimate.numpy() == pytest.approx(np.diag(iou_3d(near, BOXES)), abs=0.01)


def test_each_ship_gets_anchors_that_decode_to_it_and_unseen_ones_are_ignored(options, tmp_path):
    design = ShipTask(replace(options, network="second", voxel_m=0.5), tmp_path).design
    example, grid = Example(scan(0).xyz, BOXES.astype(float), np.arange(2)), (design.low_m, design.shape)
    labels, ships = anchor_batches.assign(example, np.array([True, True]), design, *grid)
    matched = np.flatnonzero(labels > 0)
    at, boxes = anchors.anchors(design, matched, *grid), example.boxes[ships[matched]]
    assert set(labels[matched]) == {1, 2} and (np.diag(iou_3d(at, boxes)) > 0.1).all()
    residuals, backward = anchors.encode(boxes, at)
    residuals[:, 6] += np.pi  # The sine in the loss cannot tell.
    decoded = anchors.decode(residuals, backward, at)
    assert decoded[:, :6] == pytest.approx(boxes[:, :6]) and np.cos(decoded[:, 6] - boxes[:, 6]) == pytest.approx(1)
    hidden, _ = anchor_batches.assign(example, np.array([True, False]), design, *grid)
    assert (hidden[labels == 2] == anchor_batches.IGNORED).all()


def test_two_processes_train_one_model_under_torchrun(options, tmp_path):
    """Their averaged gradient is the one that a single process gets from both of their batches."""
    (tmp_path / "job.py").write_text(
        "import sys, torch\n"
        "from marine_perception.cli.main import main\n"
        "from marine_perception.training import export, ranks, trainer\n"
        "run = trainer.Trainer.run\n"
        "def keeping(self, loaders):\n"
        "    model = run(self, loaders)\n"
        "    kept = {name: (each, each.grad) for name, each in self._model.named_parameters()}\n"
        "    torch.save(kept, f'{self._out}/rank{ranks.rank()}.pt')\n"
        "    return model\n"
        "trainer.Trainer.run, export.export = keeping, lambda *_: 0.0\n"
        "sys.exit(main(sys.argv[1:]))\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    launch.append("--local-addr=127.0.0.1")
    flags = ["--data", options.data, "--voxel-m=2", "--batch=2", "--steps=1", "--out", tmp_path]
    command = [sys.executable, *launch, tmp_path / "job.py", "train", "ships", *flags]
    done = subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("Wrote") == 1, done.stderr
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    task = ShipTask(options, tmp_path)
    torch.manual_seed(0)
    model = task.build_model()
    for rank in (0, 1):
        (task.losses(model, Batches(task, 0, rank)[0][1])["loss"] / 2).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    for name, each in model.named_parameters():
        torch.testing.assert_close(first[name][1], each.grad, atol=1e-5, rtol=1e-3)
