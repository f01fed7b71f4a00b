"""A covered LiDAR is blind, calm water is not, and time may jump back."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import ALONE, edited, having, results, run, seconds

from marine_perception.ingest.cover import Cover
from marine_perception.readings import Scan, StaticTransform

SHORT = replace(ALONE, duration_s=3.0)
NOTHING = np.zeros((0, 3), np.float32)


def around(radius_m, elevations_deg=(-15, 15), azimuths_deg=(-180, 180), count=3000):
    rng = np.random.default_rng(0)
    up, round_ = np.radians(rng.uniform(*elevations_deg, count)), np.radians(rng.uniform(*azimuths_deg, count))
    return radius_m * np.column_stack([np.cos(up) * np.cos(round_), np.cos(up) * np.sin(round_), np.sin(up)])


@pytest.mark.parametrize("radius_m", [0.15, 0.9])
def test_a_cover_that_returns_is_known_from_the_first_scan(radius_m):
    assert "covered" in Cover().fault(around(radius_m))


@pytest.mark.parametrize(
    "xyz",
    [NOTHING, around(0.8, elevations_deg=(-15, -9)), around(0.3, azimuths_deg=(150, 210))],
    ids=["water", "deck", "mast"],
)
def test_calm_water_a_deck_and_a_mast_are_no_cover(xyz):
    assert not Cover().fault(xyz)


def test_a_view_that_fades_is_no_cover_but_one_that_goes_at_once_is_until_it_returns():
    fading, covered = Cover(), Cover()
    assert not any(fading.fault(around(50, count=count)) for count in [*range(300, 0, -20), 0, 0])
    faults = [covered.fault(around(50, count=count)) for count in [300] * 3 + [0] * 100 + [10, 0]]
    assert [bool(fault) for fault in faults[:-1]] == [False] * 3 + [True] * 100 + [False]


def test_a_covered_lidar_gives_blind_results_that_still_count_its_returns():
    cover = having(xyz=around(0.3).astype(np.float32), intensity=None, time_s=None, ring=None)
    frames = run(edited(SHORT.stream, Scan, cover, 1.0, 2.0))
    assert {(result.status, result.returns) for result in results(frames, 1.0, 2.0)} == {("blind", 3000)}
    assert {result.status for result in results(frames, 2.0)} == {"ok"}


def test_time_that_jumps_back_by_only_a_second_starts_afresh():
    again = [item for item in SHORT.stream if seconds(item[1]) > 2.0 and not isinstance(item[2], StaticTransform)]
    first, both = run(SHORT.stream), run([*SHORT.stream, *again])
    before, after = first[-1], both[-1]
    assert after.messages["ego"].odometry.epoch > before.messages["ego"].odometry.epoch
    assert after.result.obstacles
    assert not {each.id for each in after.result.obstacles} & {each.id for each in before.result.obstacles}
