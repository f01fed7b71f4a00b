"""Default settings on data that the product was not built around."""

from functools import cache

import numpy as np
import pytest
from outings import scored

from marine_perception.evaluation.truth_file import read_truth
from marine_perception.fleet import Fleet
from marine_perception.io.recording import open_recording
from marine_perception.offline import replay

LIMITS = {
    "missed": (0.015, 0.03),
    "missed_shared": (0.10, 0.15),
    "false_alarms": (0.015, 0.025),
    "heading_rms_deg": (0.4, 3.0),
    "tilt_rms_deg": (0.7, 0.8),
    "partner_wrong": (0.005, 0.005),
    "partner_missed": (0.03, 0.05),
    "partner_unreported": (0.005, 0.005),
    "shore_missed": (0.0, 0.01),
    "speed_rms_still": (0.05, 0.15),
    "speed_rms_moving": (0.25, 0.4),
    "id_switches": (0.002, 0.004),
    "oversize": (0.02, 0.03),
    "scans_unanswered": (0.0, 0.0),
}
"""With RTK in open water; and with plain GNSS, or in a harbour."""
TRIALS = {"open-water": 0, "rough-decoy": 0, "harbour-plain-gnss": 1}


@cache
def trial_figures(folder, **options):
    with open_recording([folder / "bag"]) as recording:
        return scored(read_truth(folder / "truth.jsonl"), list(recording.readings()), **options)


@pytest.mark.parametrize("intensity", [True, False], ids=["intensity", "no intensity"])
@pytest.mark.parametrize("trial", TRIALS)
def test_simulated_trials_are_within_the_limits(shared, trial, intensity):
    figures = trial_figures(shared / "trials" / trial, intensity=intensity)
    assert {"missed", "false_alarms", "heading_rms_deg", "partner_wrong"} <= set(figures)
    limits = {name: pair[TRIALS[trial]] for name, pair in LIMITS.items() if name in figures}
    over = {name: figures[name] for name, limit in limits.items() if figures[name] is None or figures[name] > limit}
    assert not over, str(over)


@pytest.mark.parametrize(("figure", "limit"), [("buoy_class_wrong", 0.07), ("called_buoy", 0.02)])
def test_buoys_are_classed_within_the_limits_on_average(shared, figure, limit):
    assert np.mean([trial_figures(shared / "trials" / trial, intensity=True)[figure] for trial in TRIALS]) <= limit


@pytest.mark.parametrize("trial", ["rough-decoy", "harbour-plain-gnss"])
def test_cooperation_does_no_harm_in_the_trials(shared, trial):
    both, solo = (trial_figures(shared / "trials" / trial, **o) for o in ({"intensity": True}, {"solo": True}))
    assert both["missed"] + both["false_alarms"] <= solo["missed"] + solo["false_alarms"] + 0.02


@cache
def pohang(shared, name):
    with open_recording([shared / f"data/pohang/{name}.bin"], bin_format="pohang") as recording:
        (frame,) = replay(Fleet(recording.settings), recording.readings())
    return frame.result.obstacles


def within(obstacles, x_m, y_m):
    """Those with their centre, or a point of their outline, in a rectangle."""
    low, high = np.transpose([x_m, y_m])
    places = (np.array([(each.x, each.y), *(() if each.outline is None else each.outline)]) for each in obstacles)
    return [each for each, xy in zip(obstacles, places, strict=True) if ((low < xy) & (xy < high)).all(axis=1).any()]


UNDER_WAY, CARPET = "1625125379152256637", "1625124354187668691"


def test_pohang_boat_ahead_is_one_obstacle(shared):
    (boat,) = within(pohang(shared, UNDER_WAY), (37, 59), (-4, 5))
    assert 15 < boat.length < 25


@pytest.mark.parametrize("area", [((2, 34), (45, 56)), ((-5, 35), (-56, -43))], ids=["port", "starboard"])
def test_pohang_hulls_abeam_are_one_obstacle_each(shared, area):
    (hull,) = within(pohang(shared, UNDER_WAY), *area)
    assert 25 < hull.length < 45


@pytest.mark.parametrize("name", [UNDER_WAY, CARPET])
def test_pohang_water_is_no_obstacle(shared, name):
    assert [each for each in pohang(shared, name) if 3 < each.x < 12 and abs(each.y) < 4] == []
    # The outline of a pontoon reaches into that corner, beyond x = 9 and y = 1.
    assert within(pohang(shared, name), (3, 9), (-4, 4)) == within(pohang(shared, name), (3, 12), (-4, 1)) == []


@pytest.mark.parametrize("name", [UNDER_WAY, CARPET])
def test_pohang_own_hull_is_no_obstacle(shared, name):
    assert [(each.x, each.y) for each in pohang(shared, name) if np.hypot(each.x, each.y) < 3] == []


def test_pohang_pontoons_beyond_the_carpet_are_obstacles(shared):
    for area in ((9, 19), (1, 6)), ((11, 19), (-9, -4)):
        assert within(pohang(shared, CARPET), *area), area
