"""Finding the partner among look-alikes, saying "not in sight", and learning its templates."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scenes import BRAVO, MARKS, PAIR, Block, Boat, Scene, assert_locked, between, results, run, seconds

from marine_perception.io.results import Recorder
from marine_perception.io.templates import load_templates
from marine_perception.settings import Partner, Perception, Settings

STILL = Boat(imu_error_deg=(0, 0, 4)), Boat("bravo", 2, 20, imu_error_deg=(0, 0, -3))
TWIN = replace(STILL[1].hull, x=-6.0, y=19.2)
HIDDEN = Scene(STILL, (Block(1.2, 12, 4, 1, 3), TWIN, *MARKS[:2], *MARKS[3:6]), 4.0)
"""A wall hides the partner, and its twin lies in full view at the same range."""


def named(frames, after_s):
    return np.mean([[each.vessel for each in result.partners] == ["bravo"] for result in results(frames, after_s)])


@pytest.fixture(scope="module")
def template_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with Recorder(folder) as recorder:
        for frame in between(PAIR.frames):
            recorder.add(frame)
    (path,) = (folder / "templates").iterdir()
    return path


def test_the_partner_is_named_in_nearly_every_scan():
    assert named(PAIR.frames, 2.0) >= 0.97


def test_a_twin_where_the_compass_puts_the_partner_is_not_taken_for_it():
    """A compass 10 degrees off puts the partner 3.5 m from its place, and there the twin sails."""
    twin = replace(BRAVO.hull, x=BRAVO.x + 3.6, y=BRAVO.y - 0.7)
    scene = Scene((replace(PAIR.boats[0], imu_error_deg=(0, 0, 10)), PAIR.boats[1]), (*MARKS, twin), 5.0)
    assert_locked(scene, scene.frames, 2.0)
    assert named(scene.frames, 2.0) >= 0.97


def test_a_hidden_partner_is_not_in_sight_but_still_an_obstacle():
    for result in results(HIDDEN.frames, 1.0):
        assert result.partners == ()
        assert [each.kind for each in HIDDEN.reports(result, STILL[1].hull)] == ["usv"]
        assert [each.kind for each in HIDDEN.reports(result, TWIN)] in (["unknown"], ["boat"])
    assert not any(frame.messages["sightings"].learned for frame in HIDDEN.frames)


def test_the_match_holds_while_a_boat_passes_between():
    scene = Scene(STILL, (*MARKS[:2], *MARKS[3:6], Block(-14, 11, 6, 2, 2.5, velocity=(4, 0))), 6.0)
    assert named(scene.frames, 5.2) == 1
    for frame in between(scene.frames, 3.5, 4.1):
        (partner,) = frame.messages["alignment"].partners
        assert frame.result.partners == () and partner.locked
        assert math.dist((partner.x, partner.y), (2, 20)) < 0.5


def test_the_partner_is_found_beside_a_quay():
    scene = Scene(STILL, (Block(0, 24, 90, 3, 2.5), *MARKS[:5]), 4.0)
    assert named(scene.frames, 2.0) >= 0.95
    for result in results(scene.frames, 2.0):
        assert STILL[1].hull.gap_m(np.array([result.partners[0].x, result.partners[0].y]), 0) < 0.5


def test_templates_are_learnt_from_the_partners_hull_alone():
    learnt = [(frame, each) for frame in between(PAIR.frames) for each in frame.messages["sightings"].learned]
    frame, templates = learnt[0]
    time_s = seconds(frame.result.time_ns)
    assert (templates.vessel, set(templates.view)) == ("bravo", {3}), "alpha lies on its starboard side"
    assert BRAVO.hull.gap_m(PAIR.boats[0].on_ground(templates.xyz[:, :2], time_s), time_s).max() < 0.2


def test_templates_are_written_with_the_results_and_accepted_back(template_file):
    assert load_templates(template_file).vessel == "bravo"
    frames = run(PAIR.stream[: len(PAIR.stream) * 2 // 3], Settings(partner=Partner(templates=(str(template_file),))))
    assert_locked(PAIR, frames, 2.0)
    assert named(frames, 2.0) >= 0.97


def test_with_templates_the_paper_always_picks_and_the_default_does_not(template_file):
    partner = Partner(templates=(str(template_file),))
    assert named(run(HIDDEN.stream, Settings(partner=partner, perception=Perception("paper"))), 1.0) == 1
    assert named(run(HIDDEN.stream, Settings(partner=partner)), 1.0) == 0
