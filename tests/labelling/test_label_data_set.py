from dataclasses import replace

import numpy as np
import pytest
from label_scenes import POINTS, SCANS, THINGS, TRACKED, level, proposal

from marine_perception.buoys.data_set import passage_files, read_passage
from marine_perception.errors import InputError
from marine_perception.io.data_set_checks import check
from marine_perception.io.data_sets import DataSet
from marine_perception.labelling.data_set import write_data_sets
from marine_perception.labelling.matching import match, present_rows
from marine_perception.labelling.names import Row
from marine_perception.partner.data_set import read_sighted


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return proposal(tmp_path_factory.mktemp("tracks"))


def named(found, name, kind, **numbers):
    row = found.row(TRACKED.index(name) + 1)
    return replace(row, kind=kind, numbers=row.numbers | numbers)


def marked(name, kind, radius_m, time_s=100.0, **numbers):
    x, y = level(name)
    return Row(name, kind, "alpha", {"time_s": time_s, "x_m": x, "y_m": y, "radius_m": radius_m} | numbers)


def buoy_labels(rows, found, folder):
    """For each thing, the labels that its points have in all scans."""
    write_data_sets(match(rows, found).named, found, folder)
    labels = np.array([each.label for path in passage_files(folder / "buoys") for each in read_passage(path)])
    assert len(labels) == SCANS
    return {name: set(labels[:, n * POINTS : (n + 1) * POINTS].ravel().tolist()) for n, name in enumerate(THINGS)}


def test_a_name_labels_every_point_and_no_name_labels_none(found, tmp_path):
    rows = [named(found, "near buoy", "cylinder_buoy"), named(found, "moored boat", "boat")]
    wanted = {name: {-1} for name in THINGS} | {"near buoy": {2}, "moored boat": {0}}
    assert buoy_labels(rows, found, tmp_path) == wanted


def test_marks_stay_on_the_ground_and_clutter_spares_unnamed_tracks(found, tmp_path):
    labels = buoy_labels([marked("foam", "clutter", 12), marked("missed buoy", "sphere_buoy", 1)], found, tmp_path)
    assert labels == {name: {-1} for name in THINGS} | {"missed buoy": {1}, "foam": {0}}


def test_a_mark_leaves_alone_what_passes_over_it(found, tmp_path):
    rows = [marked("passing boat", "sphere_buoy", 4), named(found, "near buoy", "sphere_buoy")]
    assert buoy_labels(rows, found, tmp_path)["passing boat"] == {-1}


def test_marks_at_two_times_follow_a_moving_object(found, tmp_path):
    first = marked("passing boat", "boat", 1.5, length_m=9)
    x, y = level("passing boat") + 2 * 2.9 * np.array([np.cos(0.5), -np.sin(0.5)])
    last = replace(first, numbers=first.numbers | {"time_s": 102.9, "x_m": x, "y_m": y})
    assert buoy_labels([first, last, named(found, "near buoy", "sphere_buoy")], found, tmp_path)["passing boat"] == {0}


def test_names_outlive_the_numbers(found, tmp_path):
    rows = [named(found, "near buoy", "cylinder_buoy"), named(found, "passing boat", "boat")]
    renumbered = proposal(tmp_path / "tracks", TRACKED[::-1])
    assert buoy_labels(rows, renumbered, tmp_path / "new") == buoy_labels(rows, found, tmp_path / "old")
    kinds = [row.kind for row in present_rows(match(rows, renumbered), renumbered)]
    assert kinds == ["boat", "", "", "", "cylinder_buoy"]


def test_a_row_that_finds_nothing_is_kept_and_most_such_are_refused(found):
    good, lost = named(found, "pile", "other"), named(found, "near buoy", "boat", x_m=300.0)
    matches = match([good, lost], found)
    assert matches.lost == [lost]
    assert present_rows(matches, found)[-1].numbers == lost.numbers
    with pytest.raises(InputError, match="another recording"):
        match([named(found, "pile", "other", time_s=5000.0)], found)
    with pytest.raises(InputError, match="same track"):
        match([good, replace(good, track="x", kind="boat")], found)


def test_ships_get_boxes_and_whole_tracks_are_held_out(found, tmp_path):
    rows = [
        named(found, "moored boat", "boat"),
        named(found, "passing boat", "speedboat"),
        named(found, "pile", "other"),
    ]
    summary = write_data_sets(match(rows, found).named, found, tmp_path)[0]["ships"]
    assert (summary.tracks, summary.held_out, summary.labels) == (2, 1, 2 * SCANS)
    assert check(tmp_path / "ships") == ("boat",)
    for split, name, things in (("train", "moored boat", 2), ("val", "passing boat", 1)):
        scans = DataSet(tmp_path / "ships", split)
        assert [len(scan.xyz) for scan in scans] == [things * POINTS] * SCANS
        assert scans[0].boxes[0] == pytest.approx([*level(name), 0.75, *THINGS[name][1], 1.5, -0.5], abs=0.15)


def test_a_given_size_grows_away_from_the_lidar(found, tmp_path):
    write_data_sets(match([named(found, "moored boat", "boat", width_m=5.0)], found).named, found, tmp_path)
    x, y, _, _, width, _, _ = DataSet(tmp_path / "ships")[0].boxes[0]
    assert (x * np.sin(0.5) + y * np.cos(0.5), width) == pytest.approx((21.0, 5.0), abs=0.05)


def test_a_partner_is_held_out_whole(found, tmp_path):
    rows = [named(found, "moored boat", "usv"), named(found, "passing boat", "usv"), named(found, "pile", "other")]
    write_data_sets(match(rows, found).named, found, tmp_path)
    sighted = [each[1:] for each in read_sighted(tmp_path / "partner")]
    assert len(sighted) == 3 * SCANS
    assert set(sighted) == {(1, True, False), (2, True, True), (3, False, False)}
