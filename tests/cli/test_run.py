import signal

import numpy as np
import pytest
from recordings import EPOCH_NS, mounting, outing, write_bag

from marine_perception import offline
from marine_perception.cli.main import main
from marine_perception.io.parameters import load_parameters
from marine_perception.io.results import read_results


def run(*words):
    return main(["run", *map(str, words)])


@pytest.fixture
def fleet_bag(tmp_path):
    records = [record for name in "ab" for record in outing(f"/{name}/points", [f"/{name}/imu"], [f"/{name}/fix"])]
    return write_bag(tmp_path / "fleet", [*records, ("/tf_static", EPOCH_NS, mounting())])


def test_every_scan_is_answered_and_the_settings_repeat_the_run(fleet_bag, tmp_path, capsys):
    first, second = tmp_path / "first", tmp_path / "second"
    assert run(fleet_bag, "--out", first, "--params", "paper", "--link-loss", 0.5, "--imu-topic", "b=imu") == 0
    assert "b: lidar /b/points, imu /b/imu, gnss /b/fix" in capsys.readouterr().out
    lines = list(read_results(first / "results.jsonl"))
    expected = [(vessel, EPOCH_NS + index * 10**8, 4) for vessel in "ab" for index in range(3)]
    assert sorted((line["vessel"], line["stamp_ns"], line["points"]) for line in lines) == expected
    assert (first / "report.html").stat().st_size
    used = load_parameters([first / "settings.yaml"])
    assert (used.settings("a").perception.method, used.settings("b").topics.imu) == ("paper", "imu")
    assert run(fleet_bag, "--out", second, "--params", first / "settings.yaml", "--link-loss", 0.5) == 0
    assert list(read_results(second / "results.jsonl")) == lines


@pytest.mark.parametrize("name", ["results.jsonl", "report.html", "settings.yaml", "tracks.geojson"])
def test_nothing_is_overwritten_unasked(fleet_bag, tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert run(fleet_bag, "--out", tmp_path) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "mine"
    assert run(fleet_bag, "--out", tmp_path, "--overwrite") == 0
    assert (tmp_path / name).read_text() != "mine"


def test_results_never_go_into_the_input(fleet_bag, capsys):
    assert run(fleet_bag, "--out", fleet_bag) == 1
    assert "is an input" in capsys.readouterr().err


def test_bad_input_leaves_no_folder(tmp_path, capsys):
    assert run(tmp_path / "absent.bag", "--out", tmp_path / "out") == 1
    assert "absent.bag does not exist" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", ["--link-loss=20", "--link-loss=nan", "--link-delay=-1"])
def test_link_options_are_bounded(tmp_path, capsys, option):
    with pytest.raises(SystemExit):
        run("any.bag", "--out", tmp_path, option)
    assert "is not from 0" in capsys.readouterr().err


def test_one_scan_is_reported_in_the_sensors_frame(tmp_path):
    y, z = np.meshgrid(np.linspace(4, 6, 30), np.linspace(-1, 0.5, 8))
    np.save(tmp_path / "scan.npy", np.column_stack([np.full(y.size, 20), y.ravel(), z.ravel()]))
    assert run(tmp_path / "scan.npy", "--out", tmp_path / "out") == 0
    (line,) = read_results(tmp_path / "out/results.jsonl")
    (obstacle,) = line["obstacles"]
    assert (line["vessel"], line["status"], "pose" in line) == ("usv", "degraded", False)
    assert (obstacle["x"], obstacle["y"]) == pytest.approx((20, 5), abs=0.3)


def test_a_window_of_a_bag_and_one_that_holds_nothing(fleet_bag, tmp_path, capsys):
    assert (
        run(fleet_bag, "--out", tmp_path / "whole") == run(fleet_bag, "--out", tmp_path / "late", "--start", 0.15) == 0
    )
    whole, late = (list(read_results(tmp_path / name / "results.jsonl")) for name in ("whole", "late"))
    assert 0 < len(late) < len(whole) and late == whole[-len(late) :]
    for window, cause in ((("--start", 60), "no scan between"), (("--start", 2, "--end", 1), "not after")):
        assert run(fleet_bag, "--out", tmp_path / "late", "--overwrite", *window) == 1
        assert cause in capsys.readouterr().err
    assert list(read_results(tmp_path / "late/results.jsonl")) == late


def test_a_run_that_is_told_to_stop_closes_all_its_files(fleet_bag, tmp_path, monkeypatch):
    def stopped(*arguments, **options):
        yield next(whole_run(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)

    whole_run = offline.run
    monkeypatch.setattr(offline, "run", stopped)
    assert run(fleet_bag, "--out", tmp_path, "--bag") == 130
    assert len(list(read_results(tmp_path / "results.jsonl"))) == 1
    assert (tmp_path / "report.html").exists() and (tmp_path / "results_bag/metadata.yaml").exists()
