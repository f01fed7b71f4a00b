"""One scan, levelled and without the vessel's own hull."""

from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.ingest.deskew import level
from marine_perception.ingest.hull import Hull
from marine_perception.ingest.mountings import Mount
from marine_perception.ingest.navigation import Bearings
from marine_perception.readings import Scan


@dataclass(frozen=True, eq=False)
class Sweep:
    returns: int
    """The finite points of the scan."""
    kept: Array
    """Which points of the scan these are."""
    sensor_xyz: Array
    base_xy: Array
    level_xyz: Array
    lidar_m: Array
    """The sensor's position in the level frame."""
    intensity: Array | None
    ring: Array | None
    mount: Mount


def make_sweep(scan: Scan, mount: Mount, bearings: Bearings | None, hull: Hull, max_range_m: float) -> Sweep:
    """Without `bearings` the level frame is that of `mount`."""
    xyz = np.asarray(scan.xyz, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        base_xyz = xyz @ mount.rotation.T.astype(np.float32) + mount.translation_m.astype(np.float32)
        range2 = np.einsum("ij,ij->i", xyz, xyz)
        kept = np.flatnonzero((range2 < max_range_m**2) & ~hull.contains(base_xyz, mount.translation_m))
    time_s, intensity, ring = (
        None if values is None else np.take(values, kept) for values in (scan.time_s, scan.intensity, scan.ring)
    )
    level_xyz = base_xyz = base_xyz.take(kept, axis=0)
    lidar_m = mount.translation_m
    if bearings is not None:
        level_xyz, lidar_m = level(base_xyz, time_s, bearings), bearings.level_from_base @ lidar_m
    return Sweep(
        int(np.isfinite(range2).sum()),
        kept,
        xyz.take(kept, axis=0),
        base_xyz[:, :2],
        level_xyz,
        lidar_m,
        intensity,
        ring,
        mount,
    )
