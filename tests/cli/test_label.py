"""The way from a bag to a fine-tuned model in use, on the demo bag."""

import contextlib
import csv
import json
import math
import re
import shutil

import pytest

from marine_perception.cli.main import main
from marine_perception.io.data_set_checks import check
from marine_perception.resources import resource

BAG = str(resource("demo/bag"))
KINDS = {"dinghy": "boat", "kayak": "boat"} | {kind: kind for kind in ("sphere_buoy", "cylinder_buoy", "usv", "boat")}


def true_object(row, truth):
    lines = [line for line in truth if line["vessel"] == row["vessel"]]
    line = min(lines, key=lambda line: abs(line["stamp_ns"] / 1e9 % 86_400 - float(row["time_s"])))
    place = float(row["x_m"]), float(row["y_m"])
    near = [it for it in line["objects"] if math.dist(place, (it["x"], it["y"])) < 1 + it["length"] / 2]
    return near[0] if near else None


@pytest.fixture(scope="module")
def proposed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label") / "site"
    with contextlib.redirect_stdout(None):
        assert main(["label", BAG, "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def site(proposed, tmp_path):
    return shutil.copytree(proposed, tmp_path / "site")


def name_by_truth(site):
    truth = [json.loads(line) for line in resource("demo/truth.jsonl").read_text().splitlines()]
    rows = list(csv.DictReader((site / "names.csv").read_text().splitlines()))
    objects = [true_object(row, truth) for row in rows]
    with (site / "names.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        for row, it in zip(rows, objects, strict=True):
            writer.writerow(row | {"class": KINDS.get(it["class"], "other") if it else ""})
    return [it["id"] for it in objects if it]


@pytest.mark.usefixtures("training")
def test_four_commands_put_a_fine_tuned_model_to_use(site, tmp_path, capsys):
    objects = name_by_truth(site)
    assert 12 <= len(objects) <= 1.2 * len(set(objects))
    names = (site / "names.csv").read_bytes()
    assert main(["label", BAG, "--out", str(site)]) == 0
    assert (site / "names.csv").read_bytes() == names
    assert check(site / "data" / "ships") == ("boat",)

    train = ["train", "buoys", "--data", str(site), "--out", str(tmp_path / "mine")]
    assert main([*train, "--steps", "2", "--batch", "16", "--scenes", "1", "--workers", "1"]) == 0
    said = capsys.readouterr().out
    before, after = map(float, re.search(r"held out iou +(\S+) +(\S+)", said).groups())
    assert min(before, after) > 0.4  # Random weights score under 0.33.
    assert main(train) == 1
    assert "never overwritten" in capsys.readouterr().err

    parameters = re.search(r"--params (\S+)", said)[1]
    assert main(["run", BAG, "--params", parameters, "--end", "1", "--out", str(tmp_path / "run")]) == 0
    assert str(tmp_path / "mine" / "buoys.onnx") in (tmp_path / "run" / "settings.yaml").read_text()


@pytest.mark.usefixtures("training")
def test_training_says_what_the_labels_lack(site, tmp_path, capsys):
    def refusal():
        assert main(["train", "buoys", "--data", str(site), "--out", str(tmp_path / "mine")]) == 1
        return capsys.readouterr().err

    assert main(["label", "--out", str(site)]) == 0
    assert "no data set yet" in refusal()
    (site / "names.csv").write_text("track,class\n1,sphere buoy\n")
    assert main(["label", "--out", str(site)]) == 0
    assert "too few tracks to hold one out" in refusal()
    (site / "names.csv").write_text("track,class\n1,sphere buoy\n2,sphere buoy\n")
    assert "has changed since" in refusal()


def test_a_folder_is_never_used_for_another_recording(site, tmp_path, capsys):
    assert main(["label", BAG, "--params", "ship", "--out", str(site)]) == 1
    assert "found with other params" in capsys.readouterr().err
    (tmp_path / "bare.csv").write_text("track,class\n1,boat\n")
    assert main(["label", BAG, "--names", str(tmp_path / "bare.csv"), "--out", str(tmp_path / "new")]) == 1
    assert "holds only in the folder that gave it" in capsys.readouterr().err
    (site / "data").mkdir()
    assert main(["label", "--names", str(tmp_path / "bare.csv"), "--out", str(site)]) == 1
    assert "was not made by" in capsys.readouterr().err
