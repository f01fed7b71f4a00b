import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from marine_perception.grid import by_label, grid_cells


@given(st.integers(0, 1000), st.integers(0, 200), st.sampled_from([0.0, -4000.0]))
def test_cells_and_neighbours_equal_brute_force(seed, count, centre_m):
    xyz = np.random.default_rng(seed).normal(centre_m, 2, (count, 3)).astype(np.float32)
    cell, neighbours = grid_cells(xyz, 0.5)
    index = np.floor(xyz[:, :2] / 0.5)
    apart = np.abs(index[:, None] - index).max(axis=2)
    assert np.array_equal(cell[:, None] == cell, apart == 0)
    assert np.array_equal((neighbours[cell][:, :, None] == cell).any(axis=1), apart <= 1)


@given(st.lists(st.integers(-1, 5)))
def test_points_are_listed_by_label(labels):
    labels = np.array(labels, np.int32)
    order, starts = by_label(labels, 6)
    for label in range(6):
        assert order[starts[label] : starts[label + 1]].tolist() == np.flatnonzero(labels == label).tolist()
