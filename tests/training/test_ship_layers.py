import numpy as np
import pytest
import torch
from torch.nn import functional

from marine_perception.ships import anchors, sparse
from marine_perception.ships.design import Design
from marine_perception.training.ships.anchor_network import AnchorNetwork
from marine_perception.training.ships.layers import SparseConv

SHAPE = (17, 16, 19)
KINDS = {
    "submanifold": ((3, 3, 3), (1, 1, 1), (1, 1, 1)),
    "halving": ((3, 3, 3), (2, 2, 2), (1, 1, 1)),
    "halving with no padding in z": ((3, 3, 3), (2, 2, 2), (1, 1, 0)),
    "by pairs": ((2, 2, 2), (2, 2, 2), (0, 0, 0)),
    "second branch": ((8, 8, 8), (8, 8, 8), (0, 0, 0)),
    "height compression": ((1, 1, 3), (1, 1, 2), (0, 0, 0)),
}


def places(keys, stride=(1, 1, 1)):
    return torch.tensor(np.column_stack([keys // sparse.SCAN, sparse.coordinates(keys) // stride]))


def case(kind):
    """A layer's input, its output and where that lies, for a batch of two scans that touch the grid's edges."""
    (kernel, stride, padding), rng = KINDS[kind], np.random.default_rng(0)
    keys = sparse.batch_keys([sparse.voxelise(rng.random((500, 3)) * SHAPE, (0, 0, 0), (1, 1, 1), SHAPE) for _ in "ab"])
    offsets, shape = sparse.taps(kernel, (1, 1, 1), padding), (np.add(SHAPE, padding) + padding - kernel) // stride + 1
    sites = keys if kind == "submanifold" else sparse.reached(keys, offsets, stride, shape)
    torch.manual_seed(0)
    layer, features = SparseConv(len(offsets), 3, 5), torch.randn(len(keys), 3, requires_grad=True)
    output = layer(features, torch.tensor(sparse.rulebook(keys, sites, offsets)))
    return layer, features, places(keys), output, places(sites, stride)


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_convolution_matches_dense_forward_and_backward(kind):
    (kernel, stride, padding), (layer, features, at, output, output_at) = KINDS[kind], case(kind)
    grid = torch.zeros(2, *SHAPE, 3).index_put(tuple(at.T), features).permute(0, 4, 1, 2, 3)
    weight = layer.weight.view(5, *kernel, 3).permute(0, 4, 1, 2, 3)
    dense = functional.conv3d(grid, weight, layer.bias, stride, padding).permute(0, 2, 3, 4, 1)
    torch.testing.assert_close(output, dense[tuple(output_at.T)])
    pull, leaves = torch.randn_like(output), (features, layer.weight, layer.bias)
    wanted = torch.autograd.grad(dense[tuple(output_at.T)], leaves, pull)
    torch.testing.assert_close(torch.autograd.grad(output, leaves, pull), wanted, atol=1e-4, rtol=1e-4)
    if kind != "submanifold":
        assert (dense != layer.bias).any(dim=4).nonzero().tolist() == output_at.tolist()


@pytest.fixture
def spconv():
    """On one thread, since with more its CPU build gives wrong answers."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield pytest.importorskip("spconv.pytorch")
    torch.set_num_threads(threads)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_sparse_convolution_matches_spconv(kind, spconv):
    (kernel, stride, padding), (layer, features, at, output, output_at) = KINDS[kind], case(kind)
    theirs = (spconv.SubMConv3d if kind == "submanifold" else spconv.SparseConv3d)(
        3, 5, kernel, stride, padding, bias=False
    )
    with torch.no_grad():
        theirs.weight.copy_(layer.weight.view(5, *kernel, 3))
        found = theirs(spconv.SparseConvTensor(features.detach(), at.int().contiguous(), SHAPE, 2))
    order = np.lexsort(found.indices.numpy().T[::-1])
    assert found.indices[order].tolist() == output_at.tolist()
    torch.testing.assert_close(found.features[order] + layer.bias, output)


@pytest.mark.parametrize(("network", "channels"), [("paper", 768), ("single-branch", 768), ("no-pass-through", 512)])
def test_the_papers_network_has_the_papers_shapes(network, channels):
    design = Design(network, ("ship",), ((8, 93, 45, 16),), (0.5, 0.4, 0.7), (-320, 0, -11), (1600, 800, 41))
    voxels = sparse.voxelise(np.random.default_rng(0).random((50, 4)) * 10, design.low_m, design.voxel_m, design.shape)
    inputs, model = anchors.inputs([voxels], design, design.shape), AnchorNetwork(design)
    assert inputs["canvas"].shape == (1, 200, 100, 2)
    assert model.encoder({name: torch.tensor(each) for name, each in inputs.items()}).shape[1] == 128
    assert model.neck(torch.zeros(1, 256, 4, 6)).shape == (1, channels, 4, 6)
    assert ("leap" in inputs) == (model.encoder.leap is not None) == (network != "single-branch")
