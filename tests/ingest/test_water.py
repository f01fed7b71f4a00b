from dataclasses import replace

import numpy as np
import pytest
from outings import figures, outing, scored
from scenes import edited

from marine_perception.readings import Scan
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario

ALONE = Scenario(FIRST_SCORING_SEED + 700_001, 6, vessels=("alpha",), objects=12)


@pytest.mark.parametrize("intensity", [True, False])
@pytest.mark.parametrize("water", ["none", "foam", "carpet"])
def test_obstacles_are_found_whatever_the_water_returns(water, intensity):
    scenario = replace(ALONE, water=water)
    sources = np.concatenate(list(outing(scenario).sources.values()))
    assert np.isin(sources, (-1, -2)).any() == (water != "none")
    found = figures(scenario, intensity=intensity)
    assert found["missed"] + found["false_alarms"] <= 0.10, found


@pytest.mark.parametrize("scale", [1 / 255, 13.0], ids=["0 to 1", "up to 3300"])
def test_the_scale_of_intensity_changes_nothing_much(scale):
    foam = outing(ALONE)
    rescaled = edited(foam.stream, Scan, lambda scan: replace(scan, intensity=scan.intensity * np.float32(scale)))
    usual, found = figures(ALONE, intensity=True), scored(foam.truth, rescaled)
    assert found["missed"] + found["false_alarms"] <= usual["missed"] + usual["false_alarms"] + 0.02
