import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud
from recordings import XYZ

from marine_perception.errors import InputError
from marine_perception.ingest.clouds import decode_cloud
from marine_perception.io import cdr
from marine_perception.io.recording import open_recording
from marine_perception.io.scan_files import read_scan

ROWS = np.column_stack([XYZ, [1, 2, 3, 4]]).astype(np.float32)
PCD = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {0}\nHEIGHT 1\nPOINTS {0}\nDATA {1}\n"
WRITERS = {
    "ascii.pcd": lambda path: PointCloud.from_xyzi_points(ROWS).save(path, Encoding.ASCII),
    "binary.pcd": lambda path: PointCloud.from_xyzi_points(ROWS).save(path, Encoding.BINARY),
    "packed.PCD": lambda path: PointCloud.from_xyzi_points(ROWS).save(path, Encoding.BINARY_COMPRESSED),
    "rows.npy": lambda path: np.save(path, ROWS.astype(np.float64)),
    "organised.npy": lambda path: np.save(path, ROWS.reshape(2, 2, 4)),
    "named.npy": lambda path: np.save(path, np.rec.fromarrays(ROWS.T, names="x,y,z,Intensity")),
    "kitti.bin": ROWS.tofile,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_scan(tmp_path, name):
    WRITERS[name](tmp_path / name)
    scan = read_scan(tmp_path / name, "kitti")
    np.testing.assert_array_equal(np.column_stack([scan.xyz, scan.intensity]), ROWS)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pcd", "x y z\n", "no PCD header"),
        ("a.pcd", PCD.format(3, "ascii") + "1 2 3\n", "promises 3"),
        ("a.pcd", PCD.format(3, "binary") + "short", "cannot be read"),
        ("a.pcd", PCD.format(10**10, "binary"), "limit"),
        ("a.npy", "", "cannot be read"),
        ("a.bin", "x" * 16, "--format kitti or --format pohang"),
    ],
)
def test_a_bad_file_gets_a_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_text(data)
    with pytest.raises(InputError, match=cause):
        open_recording([tmp_path / name])


def test_a_pcd_as_an_editor_saves_it(tmp_path):
    (tmp_path / "a.pcd").write_text("\ufeff" + PCD.format(2, "ascii") + "1  2\t3 \n  \n4 5 6", "utf-8", newline="\r\n")
    assert read_scan(tmp_path / "a.pcd").xyz.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_transposed_array_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 100)))
    with pytest.raises(InputError, match="shape"):
        read_scan(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("names", "stamps"),
    [
        (["2", "10"], [0, 10**8]),
        (["1625124354.25", "1625124355"], [1625124354250000000, 1625124355000000000]),
        (["1625124354187668691", "1625124354287668"], [1625124354187668691, 1625124354287668000]),
    ],
)
def test_a_folder_is_a_sequence(tmp_path, names, stamps):
    for size, name in enumerate(names, 1):
        np.save(tmp_path / f"{name}.npy", ROWS[:size])
    found = [(scan.stamp_ns, len(scan.xyz)) for _, _, scan in open_recording([tmp_path]).readings()]
    assert found == list(zip(stamps, [1, 2], strict=True))


def test_one_bad_file_among_several_is_a_blind_scan_in_ros_too(tmp_path):
    (tmp_path / "0.npy").write_text("rubbish")
    np.save(tmp_path / "1.npy", ROWS)
    recording = open_recording([tmp_path])
    bad, good = (decode_cloud(cdr.typestore().deserialize_cdr(each.cdr, cdr.CLOUD)) for each in recording.messages())
    assert bad.fault
    assert "0.npy" in recording.notes[0]
    np.testing.assert_array_equal(np.column_stack([good.xyz, good.intensity]), ROWS)


def test_pohang(shared):
    path = shared / "data/pohang/1625125379152256637.bin"
    ((_, _, scan),) = open_recording([path], bin_format="pohang").readings()
    x, y, _ = scan.xyz.T
    boat = (x > 38) & (x < 58) & (y > -3) & (y < 4)
    assert (scan.stamp_ns, boat.sum()) == (1625125379152256637, pytest.approx(430, abs=10))
    assert np.median(scan.intensity[boat]) > 10_000
    with pytest.raises(InputError, match="check --format"):
        read_scan(path, "kitti")
