"""What each ship of a fleet sees of a scene, frame by frame, and its files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from marine_perception.arrays import Values
from marine_perception.geometry import rotation
from marine_perception.io.opv2v import FRAME_S, Shot, write_shot
from marine_perception.simulation.fleet.layout import Layout, lay_out
from marine_perception.simulation.lidar import Lidar
from marine_perception.simulation.ships.model import SHORE
from marine_perception.simulation.ships.scene import Scene

LIDAR = Lidar("S2S-64", tuple(np.linspace(-20, 10, 64).tolist()), 2400, 3000.0, 2000.0, 0.02, 3.0)
"""The paper's Table 1. It gives no columns; these make about as many points as its Table 5 implies."""
_MAST_M = 3.0


def shots(layout: Layout, frames: int, seed: int) -> Iterator[dict[str, tuple[Shot, Values]]]:
    """For each frame, by id: the scan and its intensities. As in the paper, all scan at once and water is black."""
    rng = np.random.default_rng([seed, 6])
    for frame in range(frames):
        placed, found = [thing.at(frame * FRAME_S) for thing in layout.things], {}
        boxes = {str(index): np.array(it.box) for index, it in enumerate(placed) if it.model.kind != SHORE}
        for index in layout.fleet:
            own = placed[index]
            world_from_lidar = rotation(own.roll, own.pitch, own.yaw)
            lidar_m = own.origin + world_from_lidar[:, 2] * (own.model.height_m + _MAST_M)
            scan = Scene(placed).scan(LIDAR, lidar_m, rng, own.yaw, index, (own.roll, own.pitch), clutter=0.0)
            xyz = (scan.xyz - lidar_m.astype(np.float32)) @ world_from_lidar.astype(np.float32)
            others = {name: box for name, box in boxes.items() if name != str(index)}
            found[str(index)] = Shot(xyz, lidar_m, world_from_lidar, others), scan.intensity
        yield found


def write_scene(folder: Path, frames: int, ships: int | None, seed: int) -> None:
    """One scenario, named for its seed and its setting."""
    layout = lay_out(seed, ships)
    speeds = {str(index): float(thing.speed) for index, thing in enumerate(layout.things)}
    for frame, found in enumerate(shots(layout, frames, seed)):
        for agent, (shot, intensity) in found.items():
            write_shot(folder / f"{seed:07d}_{layout.setting}" / agent, f"{frame:06d}", shot, intensity, speeds)
