import pytest
import torch

from marine_perception.training.pointnet import Backbone, Level, SetAbstraction, interpolation_weights, max_pool

LEVELS = (Level(8, 4, (8, 8), (8,)), Level(4, 3, (8, 16), (8,)), Level(0, 0, (16,), (8,)))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_interpolation_weighs_the_three_nearest_valid_centres_by_inverse_square_distance():
    centres = torch.tensor([[[10.0, 0, 0], [0, 20, 0], [0, 0, 1], [0, 0, 90], [-20, 0, 0]]])
    weights = interpolation_weights(torch.zeros(1, 1, 3), centres, torch.tensor([[1.0, 1, 0, 1, 1]]))
    assert weights[0, 0].tolist() == pytest.approx([4 / 6, 1 / 6, 0, 0, 1 / 6], abs=1e-4)


def test_set_abstraction_equals_a_pointnet_on_each_centres_offsets():
    layer, xyz, features = SetAbstraction(2, LEVELS[0]), torch.randn(3, 12, 3), torch.randn(3, 12, 2)
    found = layer(xyz, features, torch.ones(3, 12))
    offsets = xyz[2] - xyz[2, 5]
    nearest = offsets.norm(dim=1).argsort()[:4]
    hidden = (layer.feature(features[2, nearest]) + layer.offset(offsets[nearest])).relu()
    torch.testing.assert_close(found[2, 5], layer.norm(layer.layers(hidden).amax(0)), atol=1e-4, rtol=0)


def test_pooling_is_the_same_in_training():
    groups = torch.randn(2, 3, 4, 5)
    assert torch.equal(max_pool(groups.clone().requires_grad_()), groups.amax(2))


def test_repeats_do_not_change_the_features():
    backbone, xyz = Backbone(3, LEVELS), torch.randn(1, 6, 3)
    short, long = (xyz[:, torch.arange(count) % 6] for count in (8, 20))
    found = [backbone(cloud, cloud, (torch.arange(cloud.shape[1]) < 6).float()[None]) for cloud in (short, long)]
    torch.testing.assert_close(found[0][:, :6], found[1][:, :6])


def test_asking_for_the_first_points_gives_their_features():
    backbone, xyz, valid = Backbone(3, LEVELS), torch.randn(2, 20, 3), torch.ones(2, 20)
    torch.testing.assert_close(backbone(xyz, xyz, valid, first=2), backbone(xyz, xyz, valid)[:, :2])
