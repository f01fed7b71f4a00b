import json
import shlex
import subprocess
import sys

import pytest

from marine_perception.cli.main import main


def simulate_run_and_score(capsys, folder, *words):
    """Follows the commands that `simulate` prints."""
    assert main(["simulate", "--out", str(folder), *words]) == 0
    run, evaluate = (shlex.split(line)[1:] for line in capsys.readouterr().out.splitlines()[1:])
    assert main(run) == 0
    capsys.readouterr()
    assert main([*evaluate, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_two_raw_bags_score_within_a_point_of_one_tidy_bag(capsys, tmp_path):
    pytest.importorskip("embreex")
    outing = ("--seed", "21", "--duration", "10", "--lidars", "VLP-16", "OS1-32")
    tidy, separate = (
        simulate_run_and_score(capsys, tmp_path / f"{layout} bags", *outing, "--layout", layout)
        for layout in ("tidy", "separate")
    )
    assert tidy["scans_unanswered"] == separate["scans_unanswered"] == 0
    assert tidy["missed"] + tidy["false_alarms"] < 0.1
    for name in ("missed", "false_alarms", "partner_wrong", "partner_unreported"):
        assert separate[name] == pytest.approx(tidy[name], abs=0.01)


def test_a_wrong_condition_is_named_and_nothing_is_written(capsys, tmp_path):
    pytest.importorskip("embreex")
    assert main(["simulate", "--out", str(tmp_path / "out"), "--duration", "9000"]) == 1
    assert "from 3 to 120" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_without_embree_the_message_names_the_extra(tmp_path):
    program = "import sys; sys.modules['embreex'] = None; from marine_perception.cli.main import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", program, "simulate", "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "marine-perception[sim]" in done.stderr and "Traceback" not in done.stderr
