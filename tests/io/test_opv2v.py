"""The OPV2V layout, from files typed here as the published sets have them."""

import math

import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.geometry import rotation
from marine_perception.io.opv2v import Shot, find_clips, read_shot, write_shot

PCD = "VERSION 0.7\n"
PCD += "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA ascii\n"
YAML = """\
camera0:
  extrinsic: !!python/object/apply:os.mkdir [{trap}]
lidar_pose: [10, 20.0, 3e1, 10, 90, 5]
vehicles:
  641: {{angle: [0, 45, 0], center: [1, 0, 5], extent: [50, 8, 5], location: [100, 0, 0], speed: 3.6}}
"""


def typed(folder, frame="000068", change=lambda text: text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{frame}.pcd").write_text(PCD + "1 2 3 0\n")
    (folder / f"{frame}.yaml").write_text(change(YAML.format(trap=folder / "trap")))
    return folder


def test_poses_and_boxes_follow_the_layouts_conventions_and_no_tag_is_run(tmp_path):
    shot = read_shot(typed(tmp_path), "000068")
    assert shot.xyz.tolist() == [[1, 2, 3]] and shot.lidar_m.tolist() == [10, 20, 30]
    up, roll = math.radians(5), math.radians(10)
    assert shot.world_from_lidar[:, 0] == pytest.approx([0, math.cos(up), math.sin(up)])
    assert shot.world_from_lidar[2, 1] == pytest.approx(-math.cos(up) * math.sin(roll))
    assert shot.ships["641"] == pytest.approx([101, 0, 5, 100, 16, 10, math.pi / 4])
    assert not (tmp_path / "trap").exists()


@pytest.mark.parametrize("count", [0, 50])
def test_what_is_written_is_read(tmp_path, count):
    xyz = np.random.default_rng(0).normal(0, 500, (count, 3)).astype(np.float32)
    shot = Shot(xyz, np.array([1.0, 2, 30]), rotation(0.1, -0.2, 2.5), {"7": np.array([5, 6, 7, 90, 15, 14, -2.0])})
    write_shot(tmp_path / "3", "000000", shot, np.ones(count), {"3": 1.0, "7": 2.0})
    back = read_shot(tmp_path / "3", "000000")
    assert np.array_equal(back.xyz, xyz) and np.allclose(back.world_from_lidar, shot.world_from_lidar, atol=1e-5)
    assert back.ships["7"] == pytest.approx(shot.ships["7"], abs=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("lidar_pose", "pose", "lacks the key 'lidar_pose'"),
        ("3e1", ".nan", "lidar_pose must be"),
        ("3e1", "!!python/object/apply:float [1]", "lidar_pose must be"),
        ("[50, 8, 5]", "[50, 8]", "extent must be"),
        ("[50, 8, 5]", "[50, -8, 5]", "extent must be"),
        ("vehicles:", "vehicles: [", "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"000068\.yaml.*{cause}"):
        read_shot(typed(tmp_path, change=lambda text: text.replace(old, new)), "000068")


def test_scenarios_are_cut_into_clips_of_the_frames_that_all_agents_have(tmp_path):
    for agent, frames in (("1", range(7, 13)), ("-1", range(8, 14))):
        for frame in frames:
            typed(tmp_path / "test" / "harbour" / agent, str(frame))
    (tmp_path / "test" / "harbour" / "data_protocol.yaml").write_text("{}")
    assert [clip.frames for clip in find_clips(tmp_path / "test", 2)] == [("8", "9"), ("10", "11")]
    assert [(clip.agents, len(clip.frames)) for clip in find_clips(tmp_path / "test", 12)] == [(("-1", "1"), 5)]
    with pytest.raises(InputError, match=r"give one split, such as .*test"):
        find_clips(tmp_path, 2)
