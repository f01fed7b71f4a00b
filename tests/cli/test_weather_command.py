import numpy as np
import pytest

from marine_perception.cli.main import main
from marine_perception.io.recording import open_recording
from marine_perception.io.scan_files import read_scan
from marine_perception.readings import Scan
from marine_perception.resources import resource


def ring(range_m, intensity):
    angle = np.linspace(0, 6, 200)
    return np.column_stack([range_m * np.cos(angle), range_m * np.sin(angle), 0 * angle, 0 * angle + intensity])


@pytest.mark.parametrize(("name", "intensity"), [("a.npy", 0.8), ("a.bin", 200), ("a.pcd", 3000)])
def test_a_scan_file_keeps_its_kind_and_its_intensity_scale(tmp_path, name, intensity):
    rows = np.vstack([ring(20, intensity), ring(400, intensity)]).astype("<f4")
    header = "FIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
    header += "WIDTH 400\nHEIGHT 1\nPOINTS 400\nDATA binary\n"
    np.save(tmp_path / "a.npy", rows)
    (tmp_path / "a.bin").write_bytes(rows.tobytes())
    (tmp_path / "a.pcd").write_bytes(b"VERSION 0.7\n" + header.encode() + rows.tobytes())
    assert (
        main(["weather", str(tmp_path / name), "--fog", "500", "--format", "kitti", "--out", str(tmp_path / "o")]) == 0
    )
    scan = read_scan(tmp_path / "o" / name, "kitti")
    assert scan.xyz[:200] == pytest.approx(rows[:200, :3])
    assert scan.intensity[:200] == pytest.approx(intensity * 20 ** (-40 / 500), rel=1e-4)
    assert 0 < np.linalg.norm(scan.xyz[200:], axis=1).max() < 10


def test_a_bag_keeps_its_vessels_and_navigation_and_loses_its_far_returns(tmp_path):
    bag, out = resource("demo/bag"), tmp_path / "foggy"
    assert main(["weather", str(bag), "--fog", "30", "--out", str(out)]) == 0
    with open_recording([bag]) as clear, open_recording([out]) as foggy:
        assert (foggy.topics, foggy.scan_count) == (clear.topics, clear.scan_count)
        before, after = ([reading for _, _, reading in each.readings()] for each in (clear, foggy))
    assert sorted(type(each).__name__ for each in before) == sorted(type(each).__name__ for each in after)
    reach = [max(np.abs(s.xyz).max(initial=0) for s in each if isinstance(s, Scan)) for each in (before, after)]
    assert reach[0] > 50 > 30 > reach[1]


@pytest.mark.parametrize(
    ("flags", "cause"), [([], "--fog METRES"), (["--fog", "0.5"], "visibility"), (["--rain", "5"], "exists")]
)
def test_mistakes_are_named_and_nothing_is_overwritten(tmp_path, capsys, flags, cause):
    assert main(["weather", str(resource("demo/bag")), "--out", str(tmp_path), *flags]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
