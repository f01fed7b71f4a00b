import json

import pytest

from marine_perception.cli.main import main
from marine_perception.resources import resource

TRUTH = resource("demo/truth.jsonl")


@pytest.fixture
def results(tmp_path):
    """Results that repeat the truth."""
    lines = [
        line | {"format_version": 1, "status": "ok", "obstacles": line["objects"], "pose": line | {"objects": 0}}
        for line in map(json.loads, TRUTH.read_text().splitlines())
    ]
    (tmp_path / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return tmp_path / "results.jsonl"


def evaluate(capsys, *words):
    status = main(["evaluate", *map(str, words)])
    return status, "".join(capsys.readouterr())


def test_the_truth_itself_makes_no_mistakes(capsys, results):
    figures = json.loads(evaluate(capsys, TRUTH, results, "--json")[1])
    assert figures["missed"] == figures["false_alarms"] == figures["heading_rms_deg"] == 0
    assert "| partner_missed     | 100.0% |" in evaluate(capsys, TRUTH, results.parent)[1]


def test_truth_from_a_windows_editor_in_any_order_scores_the_same(capsys, results, tmp_path):
    edited = tmp_path / "truth.jsonl"
    edited.write_bytes("\r\n\r\n".join(reversed(TRUTH.read_text().splitlines())).encode("utf-8-sig"))
    assert evaluate(capsys, edited, results) == evaluate(capsys, TRUTH, results)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"usv_', '"boat_', "answers no scan"),
        ('"x"', '"east"', "value amiss"),
        ("}\n", "\n", "line 1 is not a whole line"),
    ],
)
def test_wrong_results_are_named(capsys, results, old, new, message):
    results.write_text(results.read_text().replace(old, new))
    status, text = evaluate(capsys, TRUTH, results)
    assert status == 1 and message in text


def test_wrong_truth_and_wrong_arguments_are_named(capsys, results, tmp_path):
    (tmp_path / "cut.jsonl").write_text(TRUTH.read_text().replace('"yaw"', '"turn"'))
    assert "has no valid `yaw`" in evaluate(capsys, tmp_path / "cut.jsonl", results)[1]
    assert "name the truth first" in evaluate(capsys, results, TRUTH)[1]
    assert "give either" in evaluate(capsys, TRUTH)[1]
    assert "give either" in evaluate(capsys, TRUTH, results, "--compare")[1]
