import json
import subprocess
import sys

import numpy as np
import pytest

from marine_perception.evaluation.metrics import FIGURES, score


def buoy(name="buoy", x=20.0, **changes):
    size = {"length": 1.0, "width": 1.0, "yaw": 0.0, "speed": 0.0}
    return {"id": name, "class": "sphere_buoy", "x": x, "y": 0.0, "returns": 9, "fleet_returns_2s": 99} | size | changes


def truth_of(*objects):
    pose = {"heading_deg": 359.0, "roll_deg": 0.0, "pitch_deg": 0.0}
    return [{"vessel": "a", "stamp_ns": second * 10**9, "objects": objects} | pose for second in range(1, 7)]


def answers(truth, **content):
    return [{"vessel": line["vessel"], "stamp_ns": line["stamp_ns"]} | content for line in truth]


def sloppy_results(truth, rng):
    """The truth with every kind of mistake in it."""

    def blurred(thing):
        kind = str(rng.choice([thing["class"], thing["class"], "unknown", "shore", "sphere_buoy"]))
        values = {key: thing[key] + rng.normal(0, 1.2) for key in ("x", "y", "length", "width", "speed")}
        return values | {"class": kind, "id": thing["id"] if rng.random() < 0.9 else int(rng.integers(3))}

    for line in (line for line in truth if rng.random() < 0.95):
        yield {
            "vessel": line["vessel"],
            "stamp_ns": line["stamp_ns"],
            "pose": {key: line[key] + rng.normal(0, 2) for key in ("heading_deg", "roll_deg", "pitch_deg")},
            "partners": [blurred(t) | {"vessel": t["id"]} for t in line["objects"] if t["class"] == "usv"],
            "obstacles": [blurred(thing) for thing in line["objects"] for _ in range(rng.poisson(1))],
        }


@pytest.mark.parametrize("left_out", [None, "id", "speed", "length", "class"])
@pytest.mark.parametrize("trial", ["open-water", "rough-decoy", "harbour-plain-gnss"])
def test_figures_equal_those_of_the_trials_own_scorer(shared, tmp_path, trial, left_out):
    truth_path, results_path = shared / "trials" / trial / "truth.jsonl", tmp_path / "results.jsonl"
    truth = [json.loads(line) for line in truth_path.read_text().splitlines()]
    results = list(sloppy_results(truth, np.random.default_rng(1)))
    for obstacle in (obstacle for result in results for obstacle in result["obstacles"]):
        obstacle.pop(left_out, None)
    results_path.write_text("".join(json.dumps(result) + "\n" for result in results))
    theirs = subprocess.check_output([sys.executable, shared / "trials/score.py", truth_path, results_path])
    assert score(truth, results) == json.loads(theirs)


def test_a_repeat_is_a_false_alarm_and_an_unreported_object_a_miss():
    truth = truth_of(buoy(), buoy("other", x=-20.0))
    figures = score(truth, answers(truth, obstacles=[{"x": 20.0, "y": 0.0}, {"x": 21.0, "y": 0.0}]))
    assert (figures["missed"], figures["false_alarms"], figures["speed_rms_still"]) == (0.5, 0.5, None)
    assert set(figures) <= set(FIGURES)


def test_heading_error_goes_the_short_way_round():
    truth = truth_of()
    figures = score(truth, answers(truth, pose={"heading_deg": 1.0, "roll_deg": 3.0, "pitch_deg": 4.0}))
    assert (figures["heading_rms_deg"], figures["tilt_rms_deg"]) == (2.0, 5.0)


def test_windows_run_on_the_common_clock():
    truth = truth_of(buoy(returns=0))
    uptime = [line | {"vessel": "b", "stamp_ns": n, "time_ns": line["stamp_ns"]} for n, line in enumerate(truth)]
    both = [line for pair in zip(truth, uptime, strict=True) for line in pair]
    figures = score(both, answers(uptime[2:], obstacles=[{"x": 20.0, "y": 0.0}]))
    assert (figures["scans_unanswered"], figures["missed_shared"]) == (0.5, 0.5)
