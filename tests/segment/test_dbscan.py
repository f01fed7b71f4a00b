import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

import marine_perception
from marine_perception import dbscan
from marine_perception.errors import InputError

CLOUDS = {
    "uniform": lambda rng, shape: rng.uniform(0, rng.uniform(1, 25), shape),
    "lattice": lambda rng, shape: rng.integers(0, rng.integers(2, 30), shape) / 2,
    "duplicates": lambda rng, shape: rng.uniform(0, 8, (40, shape[1]))[rng.integers(0, 40, shape[0])],
    "blobs": lambda rng, shape: rng.normal(0, 0.7, shape) + rng.integers(0, 3, shape) * 4,
    "offset": lambda rng, shape: rng.uniform(0, 12, shape) + 10.0 ** rng.integers(5, 16),
    "extent": lambda rng, shape: rng.uniform(0, 4, shape) + rng.choice([-1e30, 0, 0, 1e9], shape),
}


def reference(points, eps, min_points):
    return DBSCAN(eps=eps, min_samples=min_points, algorithm="kd_tree").fit_predict(points)


@pytest.mark.parametrize("cloud", CLOUDS)
@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 600), st.sampled_from([2, 3])),
    dtype=st.sampled_from([np.float32, np.float64]),
    eps=st.sampled_from([0.3, 0.5, 1.0, 1.5, 2.5]),
    min_points=st.integers(1, 12),
)
def test_labels_equal_scikit_learns(cloud, seed, shape, dtype, eps, min_points):
    points = CLOUDS[cloud](np.random.default_rng(seed), shape).astype(dtype)
    labels = dbscan(points, eps, min_points)
    assert labels.dtype == np.int32
    np.testing.assert_array_equal(labels, reference(points, eps, min_points))


@pytest.mark.parametrize("points", [[], np.empty((0, 2)), np.empty((0, 3), np.float32)])
def test_no_points_give_no_labels(points):
    assert dbscan(points, 1.0, 3).shape == (0,)


def test_the_widest_extent_does_not_overflow():
    points = [[-1.7e308, 0], [1.7e308, 1e308], [1.7e308, 1e308], [0, 0], [0.5, 0]]
    assert dbscan(points, 1, 2).tolist() == [-1, 0, 0, 1, 1]


def test_a_million_points_in_one_spot_take_linear_memory():
    points = np.ones((1_000_000, 3), np.float32)
    dbscan(points[:9], 0.5, 5)
    tracemalloc.start()
    labels = dbscan(points, 0.5, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not labels.any()
    assert peak < 200 * len(points)


@pytest.mark.parametrize(("gap", "clusters"), [(1.02, 2), (0.999, 1)])
def test_crowded_cells_that_nearly_touch(gap, clusters):
    line = np.linspace(0, 0.4, 100_000)[:, None] * [1, -1]
    assert dbscan(np.vstack([line, line[::-1] + gap / np.sqrt(2)]), 1.0, 5).max() + 1 == clusters


def test_crowded_cells_are_joined_by_their_last_points():
    points = np.repeat([[0.0, 0], [0.4, 0], [1.45, 0], [1.39, 0]], 500, axis=0)
    points = np.vstack([points, np.add(points, [0, 9])])
    np.testing.assert_array_equal(dbscan(points, 1.0, 5), np.repeat([0, 1], 2000))


def test_input_is_left_alone_and_may_be_a_read_only_view():
    records = np.random.default_rng(0).uniform(0, 9, (300, 4))
    records.flags.writeable = False
    np.testing.assert_array_equal(dbscan(records[:, :3], 1.0, 3), reference(records[:, :3], 1.0, 3))


@pytest.mark.parametrize(
    ("points", "eps", "min_points", "cause"),
    [
        ([[0, 0], [np.nan, 0]], 1, 1, "row 1"),
        ([[0, 0, np.inf]], 1, 5, "finite"),
        (np.zeros((3, 4)), 1, 1, "shape"),
        ([[0, 0], [1]], 1, 1, "differ in length"),
        ([["a", "b"]], 1, 1, "numbers"),
        *[([[0, 0]], eps, 1, "eps") for eps in (0, -1, np.nan, np.inf, "1", None)],
        *[([[0, 0]], 1, count, "min_points") for count in (0, 2.5, None)],
    ],
)
def test_bad_input_names_its_cause(points, eps, min_points, cause):
    with pytest.raises(InputError, match=cause):
        dbscan(points, eps, min_points)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, marine_perception; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", marine_perception.__all__)
def test_public_names_resolve(name):
    assert getattr(marine_perception, name).__name__ == name
