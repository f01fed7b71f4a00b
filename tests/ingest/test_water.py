from dataclasses import replace

import numpy as np
import pytest
from outings import figures, outing

from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario

ALONE = Scenario(FIRST_SCORING_SEED + 700_001, 6, vessels=("alpha",), objects=12)


@pytest.mark.parametrize("intensity", [True, False])
@pytest.mark.parametrize("water", ["none", "foam", "carpet"])
def test_obstacles_are_found_whatever_the_water_returns(water, intensity):
    scenario = replace(ALONE, water=water)
    sources = np.concatenate(list(outing(scenario).sources.values()))
    assert np.isin(sources, (-1, -2)).any() == (water != "none")
    scored = figures(scenario, intensity=intensity)
    assert scored["missed"] + scored["false_alarms"] <= 0.10, scored
