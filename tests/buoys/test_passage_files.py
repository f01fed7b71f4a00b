from dataclasses import asdict

import numpy as np
import pytest
from buoy_scans import scan_of

from marine_perception.buoys.data_set import passage_files, read_passage, write_passage
from marine_perception.buoys.scans import LabelledBuoys
from marine_perception.errors import InputError

PASSAGE = [
    LabelledBuoys(scan_of([(9, 1, 0.3), (20, 0, 1)], [0, 1], 1.79e9), np.int32([1, -1]), np.int32([7, 0])),
    LabelledBuoys(scan_of([], [], 1.79e9 + 0.1), np.int32([]), np.int32([])),
]


def test_a_passage_comes_back_as_it_was_written_and_is_never_overwritten(tmp_path):
    path = write_passage(tmp_path / "set", "alpha", PASSAGE)
    with pytest.raises(InputError, match="never overwritten"):
        write_passage(tmp_path / "set", "alpha", PASSAGE[:1])
    assert passage_files(tmp_path / "set") == [path]
    np.testing.assert_equal([asdict(each) for each in read_passage(path)], [asdict(each) for each in PASSAGE])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "has format 2"),
        ({"label": [1, 3]}, "`label` is out of bounds"),
        ({"source": [0, 1]}, "`source` is out of bounds"),
        ({"points": [3, -1]}, "negative"),
        ({"solid": [0.5]}, "`solid` must have the shape"),
        ({"xyz": np.full((2, 3), np.nan)}, "not all finite"),
        ({"cluster": [0.5, 1]}, "not all whole"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, changes, message):
    path = write_passage(tmp_path, "alpha", PASSAGE)
    with np.load(path) as data:
        arrays = dict(data) | changes
    np.savez(path, **arrays)
    with pytest.raises(InputError, match=message):
        read_passage(path)


@pytest.mark.parametrize("kept", [0, 3, 900])
def test_a_file_cut_short_is_refused(tmp_path, kept):
    path = write_passage(tmp_path, "alpha", PASSAGE)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        read_passage(path)


def test_a_folder_without_passages_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a buoy data set"):
        passage_files(tmp_path)
