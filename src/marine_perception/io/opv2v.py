"""The OPV2V layout, which S2S-sim also uses: `SCENARIO/AGENT/FRAME.pcd`, each beside a `FRAME.yaml`.

Poses are x, y, z, roll, yaw and pitch, in metres and degrees. Points and poses are taken in the same handedness as
each other, whichever that is, so a left-handed set is scored as its mirror image.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from marine_perception.arrays import Array, Points, Values
from marine_perception.errors import InputError
from marine_perception.geometry import roll_pitch_yaw, rotation
from marine_perception.io.scan_files import read_scan

FRAME_S = 0.1
_MAX_YAML_BYTES = 2_000_000
_MAX_M = 1e7


@dataclass(frozen=True, eq=False)
class Shot:
    """One agent's scan at one frame."""

    xyz: Points
    """In the LiDAR's frame."""
    lidar_m: Array
    world_from_lidar: Array
    ships: Mapping[str, Array]
    """By id, the others' boxes in the world: centre x, y, z, length, width, height, yaw."""


@dataclass(frozen=True)
class Clip:
    """Successive frames of one scenario, each of which all its agents have."""

    folder: Path
    agents: tuple[str, ...]
    frames: tuple[str, ...]

    def read(self) -> list[dict[str, Shot]]:
        return [{agent: read_shot(self.folder / agent, frame) for agent in self.agents} for frame in self.frames]


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Published sets hold pickled NumPy objects under keys that we do not need. They are read as None, never built."""


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", lambda *_: None)


def find_clips(folder: Path, length: int) -> list[Clip]:
    """Cuts each scenario of a split into clips of `length` frames. A shorter scenario is one clip."""
    clips = []
    for scenario in sorted({path.parent.parent for path in folder.glob("*/*/*.pcd")}):
        held = {agent.name: {path.stem for path in agent.glob("*.pcd")} for agent in sorted(scenario.iterdir())}
        held = {agent: frames for agent, frames in held.items() if frames}
        frames = sorted(set.intersection(*held.values()), key=lambda name: (len(name), name))
        if not frames:
            raise InputError(f"the agents of {scenario} have no frame in common")
        for start in range(0, max(len(frames) - length, 0) + 1, length):
            clips.append(Clip(scenario, tuple(held), tuple(frames[start : start + length])))
    if not clips:
        splits = sorted({str(path.parents[2]) for path in folder.glob("*/*/*/*.pcd")})
        advice = f"; give one split, such as {splits[0]}" if splits else ""
        raise InputError(f"{folder} holds no SCENARIO/AGENT/FRAME.pcd{advice}")
    return clips


def read_shot(folder: Path, frame: str) -> Shot:
    path = folder / f"{frame}.yaml"
    if not path.is_file() or path.stat().st_size > _MAX_YAML_BYTES:
        raise InputError(f"{path} is missing, or larger than {_MAX_YAML_BYTES} bytes")
    try:
        about = yaml.load(path.read_bytes(), _Loader)
        pose = _numbers(about, "lidar_pose", 6)
        ships = {str(name): _box(ship) for name, ship in (about["vehicles"] or {}).items()}
    except KeyError as error:
        raise InputError(f"{path} lacks the key {error}") from error
    except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    roll, yaw, pitch = np.radians(pose[3:])
    return Shot(read_scan(folder / f"{frame}.pcd").xyz, pose[:3], rotation(-roll, -pitch, yaw), ships)


def write_shot(folder: Path, frame: str, shot: Shot, intensity: Values, speeds: Mapping[str, float]) -> None:
    """`speeds` are in m/s by id, and include the agent's own, whose id is the folder's name."""
    from pypcd4 import PointCloud

    folder.mkdir(parents=True, exist_ok=True)
    red = (np.rint(255 * intensity).astype(np.uint32) << 16).view(np.float32)
    PointCloud.from_xyzrgb_points(np.column_stack([shot.xyz, red])).save(folder / f"{frame}.pcd")
    roll, pitch, yaw = np.degrees(roll_pitch_yaw(shot.world_from_lidar))
    pose = np.round([*shot.lidar_m, -roll, yaw, -pitch], 5).tolist()
    about = {key: list(pose) for key in ("lidar_pose", "true_ego_pos", "predicted_ego_pos")} | {
        "ego_speed": round(3.6 * speeds[folder.name], 2),
        "vehicles": {int(name): _vehicle(box, speeds[name]) for name, box in shot.ships.items()},
    }
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    (folder / f"{frame}.yaml").write_text(yaml.dump(about, Dumper=dumper, default_flow_style=None))


def _numbers(about: Any, key: str, count: int) -> Array:
    values = about[key]
    plain = isinstance(values, list) and len(values) == count and all(isinstance(v, int | float | str) for v in values)
    if not plain or not all(abs(float(value)) < _MAX_M for value in values):
        raise ValueError(f"{key} must be a list of {count} plain, finite numbers")
    return np.array([float(value) for value in values])


def _box(ship: Any) -> Array:
    location, center, extent, angle = (_numbers(ship, key, 3) for key in ("location", "center", "extent", "angle"))
    if not ((extent > 0) & (extent < 500)).all():
        raise ValueError("an extent must be half of each size, between 0 and 500 m")
    return np.array([*(location + center), *(2 * extent), math.radians(angle[1])])


def _vehicle(box: Array, speed: float) -> dict[str, Any]:
    x, y, z, length, width, height, yaw = box.astype(float)
    rows = {
        "location": (x, y, z - height / 2),
        "center": (0, 0, height / 2),
        "extent": (length / 2, width / 2, height / 2),
        "angle": (0, math.degrees(yaw), 0),
    }
    return {key: np.round(row, 4).tolist() for key, row in rows.items()} | {"speed": round(3.6 * speed, 2)}
