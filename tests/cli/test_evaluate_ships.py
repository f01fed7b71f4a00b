from dataclasses import replace

import numpy as np

from marine_perception.cli.main import main
from marine_perception.io.data_sets import write_scan, write_split
from marine_perception.labelled import LabelledScan

XYZ = np.random.default_rng(0).uniform((60, 45, 0), (140, 55, 10), (300, 3)).astype(np.float32)
BOX = np.array([[100, 50, 5, 80, 10, 10, 0]], np.float32)
LABELS = BOX, ("cargo_ship",), np.array([300]), np.zeros(1), np.zeros(1)
SCAN = LabelledScan(XYZ, np.full(300, 0.3, np.float32), np.array([0, 0, 20.0]), *LABELS)


def evaluate(folder, scans):
    for number, scan in enumerate(scans):
        write_scan(folder, str(number), scan)
    write_split(folder, "val", map(str, range(len(scans))))
    return main(["evaluate", "ships", "--data", str(folder)])


def test_a_set_with_no_training_split_is_scored_whole_whatever_its_weathers(capsys, tmp_path):
    assert evaluate(tmp_path, [replace(SCAN, weather="rain 5 mm/h"), SCAN]) == 0
    (row,) = (line for line in capsys.readouterr().out.splitlines() if "3D at 0.5, moderate" in line)
    assert row.strip("| ").split("|")[-1].strip() == "2"


def test_classes_that_the_model_lacks_are_named(capsys, tmp_path):
    assert evaluate(tmp_path, [replace(SCAN, kinds=("barge",))]) == 1
    assert "has barge, but the model knows cargo_ship" in capsys.readouterr().err
