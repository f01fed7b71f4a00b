import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.readings import Scan
from marine_perception.simulation.buoys.designs import DESIGNS
from marine_perception.simulation.buoys.field import buoy_outing, buoy_world, random_lidar
from marine_perception.simulation.outing import record


@pytest.mark.parametrize("domain", DESIGNS)
def test_each_design_is_of_its_kind_and_stands_in_the_water(domain):
    rng = np.random.default_rng(0)
    for kind, makers in DESIGNS[domain].items():
        for shape in (make(rng) for make in makers for _ in range(5)):
            assert shape.kind == kind
            assert shape.bounds[0, 2] < 0.05 < shape.height < 6


def test_scored_buoy_designs_are_not_trained_on():
    def recipes(domain):
        makers = DESIGNS[domain]["sphere_buoy"] + DESIGNS[domain]["cylinder_buoy"]
        return {getattr(make, "args", (make,))[0] for make in makers}

    assert not recipes("training") & (recipes("held-out") | recipes("shifted"))


def test_lidars_span_the_papers_fields_of_view_at_many_resolutions():
    rng = np.random.default_rng(0)
    lidars = [random_lidar(rng) for _ in range(200)]
    spans = [np.ptp(lidar.elevations_deg) for lidar in lidars]
    assert 20 <= min(spans) < 21 and 34 < max(spans) <= 35
    assert len({(len(lidar.elevations_deg), lidar.columns) for lidar in lidars}) >= 8


def test_masks_take_returns_away_with_their_sources():
    world = buoy_world(3, "held-out", 5, 3.0)
    whole, masked = record(world), buoy_outing(world)
    scans = [(vessel, scan) for vessel, _, scan in masked.stream if isinstance(scan, Scan)]
    assert all(len(scan.xyz) == len(scan.ring) == len(masked.sources[v, scan.stamp_ns]) for v, scan in scans)
    assert 0.3 < sum(map(len, masked.sources.values())) / sum(map(len, whole.sources.values())) < 0.99
