"""`simulate fleet` and `evaluate fleet`."""

import pytest

from marine_perception.cli.main import main
from marine_perception.io.data_set_checks import check
from marine_perception.io.data_sets import DataSet
from marine_perception.io.opv2v import find_clips

pytest.importorskip("embreex")


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet") / "test"
    options = ["--scenes", "2", "--frames", "2", "--ships", "2", "--test"]
    assert main(["simulate", "fleet", "--out", str(folder), *options]) == 0
    return folder


def test_scenes_have_their_ships_in_radio_range_and_moving(scenes):
    clips = find_clips(scenes, 12)
    assert [clip.folder.name for clip in clips] == ["1000000_island", "1000001_open_water"]
    for clip in clips:
        before, after = clip.read()
        first, second = after.values()
        assert 100 < sum((first.lidar_m - second.lidar_m) ** 2) ** 0.5 < 1000 and len(first.xyz) > 100
        moved_m = [abs(box - before[clip.agents[0]].ships[name]).max() for name, box in first.ships.items()]
        assert 0.1 < max(moved_m) < 0.8


def test_every_method_is_scored_and_drawn(scenes, tmp_path, capsys):
    pytest.importorskip("matplotlib")
    options = ["--budgets", "256", "--errors", "1", "1", "0", "--plot", str(tmp_path / "ap.png")]
    assert main(["evaluate", "fleet", str(scenes), *options]) == 0
    out = capsys.readouterr().out
    assert "4 scans" in out and "Ours, 256 kbit/s" in out and (tmp_path / "ap.png").stat().st_size > 5000
    assert all(out.count(f"| {name} ") == 2 for name in ("No fusion", "Late fusion", "Early fusion"))


def test_the_training_set_favours_no_method(scenes, tmp_path):
    assert main(["evaluate", "fleet", str(scenes), "--training-set", str(tmp_path)]) == 0
    assert check(tmp_path) == ("tour_boat", "engineering_ship", "cargo_ship")
    sets = DataSet(tmp_path), DataSet(tmp_path, "val")
    assert {name.split("_")[2] for each in sets for name in each.names} == {"none", "early", "paper", "ours"}
    assert all(scan.returns.min() > 0 for each in sets for scan in each)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("simulate fleet --out {scenes}", "no empty folder"),
        ("simulate fleet --out {new} --frames 0", "--frames must be"),
        ("simulate fleet --out {new} --seed 999999", "--seed must be"),
        ("evaluate fleet {new}", "holds no SCENARIO/AGENT/FRAME.pcd"),
        ("evaluate fleet {scenes} --training-set {scenes}", "no empty folder"),
        ("evaluate fleet {scenes} --errors 1 nan 0", "--errors must be"),
        ("evaluate fleet {scenes}", "needs 5 frames"),
        ("evaluate fleet {scenes} --errors 0 0 0 --model {new}", "/new"),
    ],
)
def test_bad_options_are_refused(scenes, tmp_path, capsys, words, cause):
    assert main([word.format(scenes=scenes, new=tmp_path / "new") for word in words.split()]) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "new").exists()
