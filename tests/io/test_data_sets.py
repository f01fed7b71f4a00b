import json
import shutil

import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.io.data_sets import DataSet, write_classes, write_scan, write_split
from marine_perception.labelled import LabelledScan

SCAN = LabelledScan(
    xyz=np.array([[100, 5, 2], [110, 5, 3], [-40, 0, 1], [0, 300, 9]], np.float32),
    intensity=np.array([0.1, 0.2, 0.3, 1.0], np.float32),
    lidar_m=np.array([0.0, 0.0, 12.0]),
    boxes=np.array([[105, 0, 8, 90, 14, 16, 0.125], [-40, 0, 1.5, 9, 3, 3, -2.5]], np.float32),
    kinds=("tour_boat", "cargo_ship"),
    returns=np.array([70, 8]),
    occlusion=np.array([0.25, 0.5]),
    truncation=np.array([0.0, 0.125]),
    weather="fog 500 m",
)
LINES = "105.0 0.0 8.0 90.0 14.0 16.0 0.125 tour_boat\n-40.0 0.0 1.5 9.0 3.0 3.0 -2.5 cargo_ship\n"


@pytest.fixture
def folder(tmp_path):
    write_scan(tmp_path, "7", SCAN)
    write_split(tmp_path, "train", ["7"])
    return tmp_path


def test_a_scan_comes_back_as_it_was_written(folder):
    data = DataSet(folder)
    [scan] = data
    for name, value in vars(SCAN).items():
        assert np.array_equal(getattr(scan, name), value), name
    assert data.classes == ("cargo_ship", "tour_boat") and len(data[:5]) == 1
    write_classes(folder, ["tour_boat", "junk", "cargo_ship"])
    assert DataSet(folder).classes == ("tour_boat", "junk", "cargo_ship")


def test_the_files_are_as_openpcdet_reads_them(folder):
    """It splits each line at single spaces, and knows no header, comment or blank line."""
    assert (folder / "labels/7.txt").read_text() == LINES
    assert (folder / "ImageSets/train.txt").read_text() == "7\n"
    points = np.load(folder / "points/7.npy")
    assert points.dtype == np.float32 and np.array_equal(points, np.column_stack([SCAN.xyz, SCAN.intensity]))


def test_without_extras_returns_are_counted_and_z_comes_from_the_water(folder):
    shutil.rmtree(folder / "extras")
    np.save(folder / "points/7.npy", np.vstack([SCAN.xyz - (0, 0, 12), [np.nan] * 3]))
    (folder / "labels/7.txt").write_text(LINES.replace(" 8.0 ", " -4.0 ").replace(" 1.5 ", " -10.5 "))
    scan = DataSet(folder)[0]
    assert scan.returns.tolist() == [2, 1] and scan.lidar_m.tolist() == [0, 0, 12] and scan.weather == "clear"
    assert np.array_equal(scan.xyz, SCAN.xyz) and np.array_equal(scan.boxes, SCAN.boxes)
    assert not scan.intensity.any() and not scan.occlusion.any()


def test_extras_follow_their_boxes_when_labels_are_edited(folder):
    (folder / "labels/7.txt").write_text("0 300 5 30 8 10 0 tour_boat\n" + LINES.splitlines()[1])
    scan = DataSet(folder)[0]
    assert scan.returns.tolist() == [1, 8] and scan.occlusion.tolist() == [0, 0.5]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LINES.replace("\n", "\r\n"),
        LINES.replace(" ", ", ") + ",,,,\n",
        LINES.replace(" ", ";").replace("tour_boat", '"tour_boat"'),
        "# x y z dx dy dz heading class\n\n  " + LINES.replace(" ", "\t").replace("\n", "  # checked\n\n").rstrip(),
    ],
)
def test_labels_as_people_save_them_read_alike(folder, text):
    (folder / "labels/7.txt").write_bytes(text.encode())
    scan = DataSet(folder)[0]
    assert np.array_equal(scan.boxes, SCAN.boxes) and scan.kinds == SCAN.kinds


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labels/7.txt", LINES.replace(".", ",").encode(), "line 1: .* decimal points"),
        ("labels/7.txt", LINES.replace("cargo_ship", "cargo ship").encode(), "line 2: .* one word"),
        ("labels/7.txt", b"1 2 3 40 8 9 0.5 0.98", "line 1: expected"),
        ("labels/7.txt", b"#N/A,2,3,40,8,9,0,boat", "line 1: expected"),
        ("labels/7.txt", b"1 2 nan 40 8 9 0 boat", "finite"),
        ("labels/7.txt", b"1 2 3 40 -8 9 0 boat", "above 0"),
        ("labels/7.txt", LINES.encode("utf-16"), "UTF-8"),
        ("points/7.npy", b"", "no NumPy array"),
        ("points/7.npy", b"1 2 3\n", "no NumPy array"),
        ("extras/7.json", b"{", "damaged"),
        ("extras/7.json", json.dumps({"format_version": 2}).encode(), "version 2"),
        ("ImageSets/train.txt", b"\n", "names no scan"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(folder, name, content, message):
    (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        DataSet(folder)[0]


def test_nothing_is_overwritten(folder):
    with pytest.raises(InputError, match="exists"):
        write_scan(folder, "7", SCAN)
    with pytest.raises(InputError, match="exists"):
        write_split(folder, "train", ["8"])
