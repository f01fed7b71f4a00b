import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import cKDTree

from marine_perception.partner.sampling import sample_clusters
from marine_perception.training.partner import losses
from marine_perception.training.partner.network import SLIM, STANDARD, Attention, Danet, MgnnDanet, place_nodes
from marine_perception.training.trainer import as_tensors


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def clusters(size, counts=(5, 30, 300)):
    rng = np.random.default_rng(0)
    return sample_clusters([rng.normal((20, 5, 0), (1, 0.5, 0.3), (count, 3)) for count in counts], size)


def test_equation_3_places_nodes_in_the_bounding_box():
    points = torch.tensor([[[-1.0, 2, 0], [3, 4, 1], [0, 3, 2]]])
    nodes = place_nodes(torch.tensor([[[0.25, 0.5, 1], [0, 1, 0]]]), points)
    assert nodes.tolist() == [[[0, 3, 2], [-1, 4, 0]]]


def test_equation_5_on_a_line():
    points = np.zeros((2, 12, 3), np.float32)
    points[:, :, 0] = np.arange(12)
    found = losses.neighbour_distances(points, (np.arange(12) < [[12], [3]]).astype(np.float32))
    assert found[0, [0, 1, 5]] == pytest.approx([36 / 8, 29 / 8, 20 / 8])
    assert found[1, :4] == pytest.approx([1.5, 1, 1.5, 0])


def test_equation_5_agrees_with_a_kd_tree():
    sampled = clusters(64, [300])
    xyz = sampled["points"][0, :, :3]
    wanted = cKDTree(xyz).query(xyz, 9)[0][:, 1:].mean(1)
    assert losses.neighbour_distances(sampled["points"], sampled["valid"])[0] == pytest.approx(wanted, rel=1e-4)


# The box is 10 x 20 x 10 m, so a region reaches 1.5, 3 and 1.5 m from its node.
CLOUD = torch.tensor([[[0.0, 0, 0], [10, 20, 10], [5, 10, 5], [6.4, 10, 5], [5, 12.9, 5], [6.6, 10, 5], [5, 10, 5]]])
VALID = torch.tensor([[1.0, 1, 1, 1, 1, 1, 0]])
DISTANCES = torch.tensor([[9.0, 9, 1, 2, 6, 50, 70]])


def test_equations_4_and_6_with_sharp_faces():
    nodes = torch.tensor([[[5.0, 10, 5], [2, 17, 2]]])
    found = losses.vnd(nodes, CLOUD, VALID, DISTANCES, softness=1e-4)
    assert found[0].tolist() == pytest.approx([(4 + 1 + 9) / 3, 0], abs=1e-3)


def test_the_vnd_draws_a_node_towards_uneven_spacing():
    nodes = torch.tensor([[[4.0, 10, 5]]], requires_grad=True)
    losses.total_loss(torch.zeros(()), losses.vnd(nodes, CLOUD, VALID, DISTANCES)).backward()
    assert nodes.grad[0, 0, 0] < 0


def test_even_spacing_has_no_vnd_wherever_the_node_lies():
    nodes = place_nodes(torch.rand(1, 200, 3), CLOUD)
    assert losses.vnd(nodes, CLOUD, VALID, torch.ones_like(DISTANCES)).max() < 1e-9


def test_equation_7_leaves_out_masked_keys():
    attention = Attention(1, 1)
    for layer in (attention.query, attention.key, attention.value):
        layer.load_state_dict({"weight": torch.ones(1, 1), "bias": torch.zeros(1)})
    found = attention(torch.tensor([[[math.log(3)]]]), torch.tensor([[[1.0], [2], [9]]]), torch.tensor([[1.0, 1, 0]]))
    assert found.item() == pytest.approx((3 * 1 + 9 * 2) / 12)


def test_equation_8():
    logits = torch.tensor([[0.8, 0.5, 0.1]]).logit()
    found = losses.pair_error(logits, torch.tensor([[1.0, 0, 0]]), torch.tensor([[0, 0.5, 0.5]]))
    assert found.item() == pytest.approx(-(math.log(0.8) + (math.log(0.5) + math.log(0.9)) / 2) / 2)


def test_equation_9():
    error = torch.tensor(0.5)
    assert losses.total_loss(error, torch.tensor([[0.28, 0.68]])).item() == pytest.approx(0.98 * 0.5 + 0.02 / 0.5)
    assert losses.total_loss(error, torch.zeros(1, 0)).item() == pytest.approx(0.98 * 0.5)


def test_empty_slots_get_no_probability():
    logits = torch.tensor([5.0, 1, 1e3, 1e3, 1e3, 1e3, 1e3, 1e3]).log()
    found = losses.frame_log_probabilities(logits, (torch.arange(8) < 2).float()).exp()
    assert found.tolist() == pytest.approx([5 / 8, 1 / 8, 0, 0, 0, 0, 0, 0, 2 / 8])


def test_a_masked_view_is_as_good_as_absent():
    danet, templates, candidates = Danet(SLIM), torch.randn(1, 4, 2, 96), torch.randn(8, 2, 96)
    masked = danet(templates, torch.tensor([[1.0, 0, 1, 0]]), candidates)
    torch.testing.assert_close(masked, danet(templates[:, ::2], torch.ones(1, 2), candidates))
    assert not torch.allclose(masked, danet(templates, torch.ones(1, 4), candidates))


@pytest.mark.parametrize("size", [*(replace(SLIM, nodes=k) for k in range(5)), STANDARD])
def test_every_size_keeps_its_nodes_in_the_box_and_trains_all_its_weights(size):
    model, inputs = MgnnDanet(size), as_tensors(clusters(size.points))
    features, nodes = model.mgnn(**inputs)
    assert features.shape == (3, *size.feature_shape)
    assert nodes.shape == (3, size.nodes, 3)
    assert (nodes.abs() <= inputs["points"][..., :3].amax(1, keepdim=True)).all()
    model(**inputs, templates=features[:2])[1].sum().backward()
    # A bias on every key moves all of a softmax's scores alike.
    assert all(weight.grad.any() for name, weight in model.named_parameters() if not name.endswith("key.bias"))
