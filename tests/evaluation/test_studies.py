import math

import pytest

pytest.importorskip("embreex")

from marine_perception.evaluation import comparison, detection, faults, runs
from marine_perception.evaluation.baselines import BASELINES
from marine_perception.simulation.scenario import FAULTS, FIRST_SCORING_SEED, Scenario


class SmallScene:
    """A mapper that notes the scenes asked for, and answers each with the outcome of one small scene."""

    def __call__(self, work, jobs):
        self.jobs = jobs
        return [work(Scenario(7, duration_s=3.5, objects=10))] * len(jobs)


def rows(table):
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines() if line.startswith("|")]
    return {row[0]: row[1:] for row in cells}


def test_the_comparison_scores_every_method_on_scoring_seeds():
    mapper = SmallScene()
    table = rows(comparison.compare(2, 12.0, mapper))
    assert table["Conditions"][1:] == [*BASELINES, comparison.PAPER, comparison.ALONE, comparison.TOGETHER]
    missed = [float(cell.partition("%")[0]) for cell in table["All"][1:]]
    assert missed[-1] < min(missed[: len(BASELINES)]) < 60
    assert min(job.seed for job in mapper.jobs) >= FIRST_SCORING_SEED


def test_tuning_keeps_to_the_tuning_seeds():
    mapper = SmallScene()
    assert "tolerance_m" in rows(comparison.tune(2, 12.0, mapper))["KDEC"][1]
    assert max(job.seed for job in mapper.jobs) < FIRST_SCORING_SEED


def test_every_fault_has_its_own_scenes_and_a_row():
    mapper = SmallScene()
    assert {f"`{fault}`" for fault in FAULTS} < rows(faults.fault_table(2, 12.0, mapper)).keys()
    assert [job.fault for job in mapper.jobs[::2]] == list(FAULTS)
    assert len({job.seed for job in mapper.jobs}) == 2 * len(FAULTS)


def test_a_delay_runs_from_the_first_clear_scan_to_the_next_report():
    def line(tenth):
        size = {"class": "raft", "y": 0, "yaw": 0, "length": 2, "width": 1, "returns": tenth + 3}
        objects = [size | {"id": name, "x": x} for name, x in (("found", 20), ("lost", -20), ("far", 40))]
        return {"vessel": "a", "stamp_ns": tenth * 10**8, "objects": objects}

    truth = [line(tenth) for tenth in range(10)]
    results = [true | {"obstacles": [{"x": 20, "y": 0}]} for true in truth[:1] + truth[6:]]
    assert detection.delays_s(truth, results, ["raft"]) == [0.4, math.inf]
    assert detection.delay_summary([0.0, 0.3, 0.4]) == "2 of 3 within 0.3 s, worst 0.4 s"


def test_an_approach_finds_a_boat_before_a_swimmer():
    ranges, delays = detection.approach_scene(Scenario(3, duration_s=14.0, vessels=("usv",)))
    assert max(ranges["boat"]) > 90 and ranges["swimmer"] == [0, 0]
    assert len(delays) == 3


def test_workers_keep_the_order_of_the_jobs():
    assert list(runs.in_parallel(abs, [-3, 2, -1], workers=2)) == [3, 2, 1]
