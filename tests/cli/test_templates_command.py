import numpy as np
import pytest

from marine_perception.cli.main import main
from marine_perception.io.parameters import load_parameters
from marine_perception.io.templates import load_templates
from marine_perception.partner.matcher import VIEWS


def simulate(out, *flags):
    assert main(["simulate", "--out", str(out), "--vessels", "alpha", "bravo", "--objects", "3", *flags]) == 0
    return str(out / "bag")


def test_templates_are_saved_described_and_ready_to_name(tmp_path, capsys):
    bag = simulate(tmp_path / "outing", "--duration", "5", "--distance", "14")
    command = ["templates", bag, "--out", str(tmp_path / "my hulls: #1")]
    assert main(command) == 0
    printed = capsys.readouterr().out
    (tmp_path / "fleet.yaml").write_text(printed[printed.index("/**:") :])
    named = load_parameters([tmp_path / "fleet.yaml"]).settings("alpha").partner.templates
    found = [load_templates(path) for path in named]
    assert [templates.vessel for templates in found] == ["alpha", "bravo"]
    for templates in found:
        view = templates.xyz[templates.view == templates.view[0]]
        assert f"{VIEWS[templates.view[0]]} {len(view)} points" in printed
        assert np.hypot(*view.mean(0)[:2]) == pytest.approx(14, abs=6)
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_it_fails_when_no_partner_is_confirmed(tmp_path, capsys):
    bag = simulate(tmp_path / "outing", "--duration", "3", "--distance", "150")
    assert main(["templates", bag, "--out", str(tmp_path / "hulls")]) == 1
    assert "no partner was confirmed" in capsys.readouterr().err
    assert not (tmp_path / "hulls").exists()


def test_one_vessel_is_refused_at_once(tmp_path, capsys):
    np.save(tmp_path / "scan.npy", np.ones((50, 3), np.float32))
    assert main(["templates", str(tmp_path / "scan.npy"), "--out", str(tmp_path / "hulls")]) == 1
    assert "holds one vessel" in capsys.readouterr().err
