import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.errors import InputError
from marine_perception.io.data_set_checks import check
from marine_perception.io.data_sets import write_classes, write_scan, write_split
from marine_perception.simulation.ships import ship_scan
from marine_perception.simulation.ships.scans import with_boxes


@pytest.fixture(scope="module", params=["ship", "usv"])
def scans(request):
    whole = [ship_scan(seed, request.param) for seed in range(10)]
    return [with_boxes(scan, scan.returns > 0) for scan in whole]


def write(folder, scans):
    """As a user's own: with no extras."""
    for number, scan in enumerate(scans):
        write_scan(folder, str(number), scan)
    write_split(folder, "train", map(str, range(1, len(scans))))
    write_split(folder, "val", ["0"])
    shutil.rmtree(folder / "extras")
    return folder


def boxes(change):
    return lambda scan: replace(scan, boxes=change(scan.boxes))


def column(index, change):
    return boxes(lambda b: np.where(np.arange(7) == index, change(b)[:, None], b))


def camera(rows):
    return np.column_stack([-rows[:, 1], -rows[:, 2], rows[:, 0], rows[:, 3:]])


MISTAKES = {
    "not centimetres": lambda scan: replace(scan, xyz=100 * scan.xyz, boxes=scan.boxes * (*[100] * 6, 1)),
    "points are in centimetres": lambda scan: replace(scan, xyz=100 * scan.xyz),
    "points are in millimetres": lambda scan: replace(scan, xyz=1000 * scan.xyz),
    "not degrees": column(6, lambda b: np.degrees(b[:, 6])),
    "Length and width are swapped": boxes(lambda b: b[:, [0, 1, 2, 4, 3, 5, 6]]),
    "KITTI's h, w, l": boxes(lambda b: b[:, [0, 1, 2, 5, 4, 3, 6]]),
    "z is at the bottom": column(2, lambda b: b[:, 2] - b[:, 5] / 2),
    "z is at the top": column(2, lambda b: b[:, 2] + b[:, 5] / 2),
    "wrong sign": column(6, lambda b: -b[:, 6]),
    "quarter turn": column(6, lambda b: b[:, 6] + math.pi / 2),
    "compass heading": column(6, lambda b: math.pi / 2 - b[:, 6]),
    "y points the other way": boxes(lambda b: b * (1, -1, 1, 1, 1, 1, -1)),
    "as in a camera's axes": lambda scan: replace(scan, xyz=camera(scan.xyz), boxes=camera(scan.boxes)),
    "hold no point": lambda scan: replace(scan, xyz=camera(scan.xyz)),
    "intensity runs from": lambda scan: replace(scan, intensity=255 * scan.intensity),
}


def renamed(scans, names):
    return [replace(scan, kinds=tuple(names.get(kind, kind) for kind in scan.kinds)) for scan in scans]


def test_a_sound_data_set_passes_and_gives_its_classes(tmp_path, scans):
    assert check(write(tmp_path, scans))[:3] == ("cargo_ship", "engineering_ship", "tour_boat")


@pytest.mark.parametrize("message", MISTAKES)
def test_each_mistake_is_named(tmp_path, scans, message):
    with pytest.raises(InputError, match=message):
        check(write(tmp_path, [MISTAKES[message](scan) for scan in scans]))


@pytest.mark.parametrize(("name", "hint"), [("Tour_Baot", "did you mean tour_boat"), ("Car", "the classes are")])
def test_an_unknown_class_is_refused_until_it_is_listed(tmp_path, scans, name, hint):
    write(tmp_path, renamed(scans, {"tour_boat": name}))
    with pytest.raises(InputError, match=rf"\.txt, line \d+: unknown class '{name}'; {hint}"):
        check(tmp_path)
    write_classes(tmp_path, names := (name, "cargo_ship", "engineering_ship", "speedboat", "boat"))
    assert check(tmp_path) == names


def test_names_that_are_all_the_users_own_need_no_list_unless_two_are_alike(tmp_path, scans):
    own = {"cargo_ship": "large_ship", "engineering_ship": "medium_ship", "tour_boat": "medium_ship"}
    own |= {"speedboat": "small_ship", "boat": "small_ship"}
    assert check(write(tmp_path / "a", renamed(scans, own))) == ("large_ship", "medium_ship", "small_ship")
    with pytest.raises(InputError, match="did you mean medium_shi"):
        check(write(tmp_path / "b", renamed(scans, own | {"tour_boat": "medium_shipp"})))


def test_missing_files_and_a_scan_in_both_splits_are_named(tmp_path, scans):
    write(tmp_path, scans)
    (tmp_path / "ImageSets/val.txt").write_text("0\n3\n")
    with pytest.raises(InputError, match=r"scan 3 .* both train and val"):
        check(tmp_path)
    (tmp_path / "points/4.npy").unlink()
    with pytest.raises(InputError, match=r"4\.npy is missing"):
        check(tmp_path)
    with pytest.raises(InputError, match=r"train\.txt is missing"):
        check(tmp_path / "points")
