import numpy as np
import pytest

from marine_perception.cli import train
from marine_perception.cli.main import main
from marine_perception.messages import Templates
from marine_perception.partner.matcher import Matcher


@pytest.mark.usefixtures("training")
def test_train_writes_a_model_that_the_matcher_runs_and_keeps_it(tmp_path, capsys):
    command = ["train", "partner", "--out", str(tmp_path), "--steps", "3", "--families", "20", "--nodes", "3"]
    assert main(command) == 0
    assert "agrees with torch" in capsys.readouterr().out
    path = tmp_path / "partner.onnx"
    templates = Templates("b", np.eye(3, dtype=np.float32), np.zeros(3, np.int32))
    assert Matcher(path).encode(templates).shape == (1, 3, 96)
    written = path.read_bytes()
    assert main(command) == 1
    assert "never overwritten" in capsys.readouterr().err
    assert path.read_bytes() == written


@pytest.mark.usefixtures("training")
def test_score_partner_prints_a_row_for_each_band(capsys):
    assert main(["train", "score-partner", "--hulls", "20", "--templates", "one"]) == 0
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if line.startswith("|")][2:5]
    assert [row[1].strip() for row in rows] == ["5-9", "10-50", "over 50"]
    assert sum(int(row[2]) for row in rows) == 20 * 16


def test_without_torch_it_names_the_extra(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(train, "find_spec", lambda name: None if name == "torch" else name)
    assert main(["train", "partner", "--out", str(tmp_path / "run")]) == 1
    assert "marine-perception[train]" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flag", [["--steps", "0"], ["--learning-rate", "nan"], ["--nodes", "two"]])
def test_a_bad_number_is_refused(tmp_path, capsys, flag):
    with pytest.raises(SystemExit):
        main(["train", "partner", "--out", str(tmp_path), *flag])
    assert flag[1] in capsys.readouterr().err
