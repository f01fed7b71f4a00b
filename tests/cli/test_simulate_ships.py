import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.cli.main import main
from marine_perception.io.data_set_checks import check
from marine_perception.io.data_sets import DataSet
from marine_perception.io.parameters import load_parameters
from marine_perception.io.recording import open_recording
from marine_perception.simulation.ships import ship_scan


def simulate(folder, *words):
    return main(["simulate", "ships", "--out", str(folder), *words])


def test_workers_write_the_seeds_scans_as_a_sound_data_set(tmp_path):
    assert simulate(tmp_path, "--view", "usv", "--scans", "10", "--seed", "5", "--workers", "2") == 0
    train, val = DataSet(tmp_path), DataSet(tmp_path, "val")
    assert (train.names[0], len(train), val.names) == ("0000005", 9, ["0990000"])
    assert np.array_equal(train[2].xyz, ship_scan(7, "usv").xyz)
    assert "boat" in check(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ImageSets", "extras", "labels", "points"]


def test_the_test_scenes_can_be_written_in_fog(tmp_path):
    assert simulate(tmp_path, "--test", "--scans", "2", "--fog", "500") == 0
    data = DataSet(tmp_path, "val")
    assert data.names == ["1000000", "1000001"] and data[0].weather == "fog 500 m"
    assert data[0].returns.all() and data[0].returns.sum() < ship_scan(1_000_000).returns.sum()


def test_a_bag_opens_with_the_hull_outline_beside_it(capsys, tmp_path):
    assert simulate(tmp_path, "--bag", "--duration", "3", "--rain", "25") == 0
    params = f"ship_a={tmp_path / 'ship_a.yaml'}"
    assert f"--params ship --params {params}" in capsys.readouterr().out
    with open_recording([tmp_path / "bag"], load_parameters([params]), None) as recording:
        assert recording.scan_count == len((tmp_path / "truth.jsonl").read_text().splitlines()) > 20
        assert len(recording.settings["ship_a"].mounting.hull_outline_m) == 8


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--scans 1", "2 scans or more"),
        ("--seed 989999", "seeds from 0 to 989999"),
        ("--test --seed 3", "fixed"),
        ("--workers 0", "workers"),
        ("--fog 0", "visibility"),
        ("--bag --view usv", "--view is only for a data set"),
        ("--ships 2", "--ships is only for --bag"),
        ("--bag --ships 9", "1 to 5"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(capsys, tmp_path, words, message):
    assert simulate(tmp_path / "out", *words.split()) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_folder_that_holds_something_is_left_alone(capsys, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert simulate(tmp_path, "--scans", "2") == 1
    assert "no empty folder" in capsys.readouterr().err and len(list(tmp_path.iterdir())) == 1
