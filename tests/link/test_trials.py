"""A poor radio, on data that the product was not built around."""

from scenes import run

from marine_perception.evaluation.metrics import score
from marine_perception.evaluation.truth_file import read_truth
from marine_perception.io.recording import open_recording
from marine_perception.io.results import result_line


def test_loss_and_delay_cost_under_two_points_and_the_budget_holds(shared):
    folder, errors = shared / "trials/rough-decoy", []
    with open_recording([folder / "bag"]) as recording:
        stream = list(recording.readings())
    for link in ({}, {"link_loss": 0.3, "link_delay_s": 0.3}):
        results = [frame.result for frame in run(stream, **link)]
        figures = score(read_truth(folder / "truth.jsonl"), list(map(result_line, results)))
        errors.append(figures["missed"] + figures["false_alarms"])
        for vessel in recording.vessels:
            first, *rest = (each for each in results if each.vessel == vessel)
            assert 0 < sum(each.link_bytes for each in rest) * 8 <= 256_000 * (rest[-1].time_ns - first.time_ns) / 1e9
    assert errors[1] <= errors[0] + 0.02
