"""Points as bytes."""

import numpy as np
import pytest

from marine_perception.link import points


@pytest.mark.parametrize(("range_m", "fine_m"), [(100, 0.013), (2000, 0.25)])
def test_points_come_back_within_half_a_step(range_m, fine_m):
    rng = np.random.default_rng(0)
    xyz = rng.uniform((-range_m, -range_m, 0), (range_m, range_m, range_m / 40), (200, 3)).astype(np.float32)
    coarse = np.arange(200) >= 120
    solid = np.where(coarse, 0.99, rng.uniform(0.03, 1, 200)).astype(np.float32)
    block = points.pack(xyz, solid, coarse)
    assert len(block) == points.HEADER_BYTES + 120 * 5 + 80 * 4
    back, back_solid = points.unpack(block)
    assert np.abs(back - xyz)[~coarse].max() < fine_m < np.abs(back - xyz)[coarse].max() < 2 * fine_m
    assert back_solid == pytest.approx(solid, abs=0.04)


@pytest.mark.parametrize("count", [0, 1])
def test_none_or_one_point_comes_back_as_it_was(count):
    xyz = np.full((count, 3), 1234.5, np.float32)
    assert np.array_equal(points.unpack(points.pack(xyz, np.ones(count, np.float32)))[0], xyz)


def test_a_damaged_block_is_refused_or_gives_points_within_bounds():
    rng = np.random.default_rng(1)
    block = points.pack(rng.uniform(-99, 99, (20, 3)).astype(np.float32), rng.random(20), np.arange(20) > 9)
    refused = 0
    for _ in range(2000):
        damaged = bytearray(block[: rng.integers(len(block)) if rng.random() < 0.3 else None] or b"0")
        for place in rng.integers(min(len(damaged), 30), size=2):
            damaged[place] = rng.choice([0, 0x7F, 0xFF, rng.integers(256)])
        if (found := points.unpack(bytes(damaged))) is None:
            refused += 1
        else:
            assert np.abs(found[0]).max(initial=0) <= 10_000 and ((found[1] > 0) & (found[1] < 1)).all()
    assert 200 < refused < 1900
