import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.simulation.lidar import LIDARS
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.shapes import KINDS, look_alike, make_shape
from marine_perception.simulation.shapes.mesh import assemble, box


def wall(reflectivity):
    return Target(assemble("shore", [box((0, 0, -1), (2, 10, 6))], reflectivity))


@pytest.mark.parametrize("kind", KINDS)
def test_shapes_vary_and_float_centred_on_their_footprint(kind):
    shapes = [make_shape(kind, np.random.default_rng(seed)) for seed in range(20)]
    assert len({shape.height for shape in shapes}) == 20
    for shape in shapes:
        np.testing.assert_allclose(shape.bounds.sum(axis=0)[:2], 0, atol=1e-5)
        assert shape.kind == kind and shape.bounds[0, 2] < 0 < shape.height


def test_a_look_alike_has_the_size_but_not_the_mesh():
    rng = np.random.default_rng(0)
    hull = make_shape("usv", rng)
    twin = look_alike(hull, rng)
    np.testing.assert_allclose([twin.length, twin.width, twin.height], [hull.length, hull.width, hull.height], 0.081)
    assert len(twin.faces) != len(hull.faces)


@pytest.mark.parametrize("name", LIDARS)
def test_a_scan_of_a_wall_has_every_ray_that_geometry_allows(name):
    lidar = LIDARS[name]
    xyz, _ = wall(0.8).scan(lidar, np.random.default_rng(0), (21, 0, -1), (0, 0, 0))
    ahead = lidar.directions[lidar.directions[..., 0] > 0.5]
    _, y, z = (ahead * 20 / ahead[:, :1]).T
    assert len(xyz) == pytest.approx(np.sum((np.abs(y) < 5) & (z > -1) & (z < 4)), rel=0.05)
    assert xyz[:, 0].mean() == pytest.approx(20, abs=0.01)


def test_a_dark_wall_drops_out_sooner_than_a_white_one():
    rng = np.random.default_rng(0)
    dark, white = (wall(paint).scan(LIDARS["OS1-128"], rng, (70, 0, -1), (0, 0, 0))[0] for paint in (0.05, 0.8))
    assert len(dark) < len(white) / 10
