"""Cooperation does no harm in simulated outings in which something is wrong."""

import pytest
from outings import figures

from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario

FAULTS = "hidden_partner", "decoy", "gnss_jump", "bad_compass", "clock_offset", "slow_imu"


@pytest.mark.parametrize("fault", FAULTS)
def test_together_is_no_worse_than_alone(fault):
    scenario = Scenario(FIRST_SCORING_SEED + 710_000 + FAULTS.index(fault), 6, objects=14, fault=fault)
    together, alone = figures(scenario), figures(scenario, solo=True)
    errors, alone_errors = (each["missed"] + each["false_alarms"] for each in (together, alone))
    assert errors <= min(alone_errors + 0.02, 0.10), together
    assert together.get("partner_wrong", 0) <= 0.005 and together["scans_unanswered"] == 0, together
