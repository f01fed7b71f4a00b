"""Puts several vessels' points into one cloud."""

from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.messages import Cloud, Ego, FusedCloud, PartnerReport


@dataclass(frozen=True, eq=False)
class View:
    """Points that one vessel saw at one time, in the receiver's level frame."""

    vessel: str
    origin: Array
    xyz: Array
    solid: Array
    age_s: float = 0.0

    def only(self, kept: Array) -> "View":
        return View(self.vessel, self.origin, self.xyz.compress(kept, axis=0), self.solid[kept], self.age_s)


def own_view(vessel: str, cloud: Cloud, kept: Array) -> View:
    return View(vessel, np.zeros(2), cloud.xyz, cloud.solid).only(kept)


def partner_view(ego: Ego, report: PartnerReport, origin: Array, yaw: float) -> View:
    age_s = (ego.time_ns - report.time_ns) / 1e9
    xyz = report.xyz.copy()
    xyz[:, :2] = xyz[:, :2] @ planar_rotation(yaw).T + origin
    xyz[:, 2] += ego.water_z_m
    return View(report.vessel, origin, xyz, report.solid, age_s)


def merge(stamp_ns: int, views: list[View]) -> tuple[FusedCloud, tuple[str, ...]]:
    """The cloud, and the vessels that its `source` counts through."""
    vessels = tuple(dict.fromkeys(view.vessel for view in views))
    sizes = [len(view.xyz) for view in views]
    source = np.repeat(np.array([vessels.index(view.vessel) for view in views], np.int32), sizes)
    age_s = np.repeat(np.array([view.age_s for view in views], np.float32), sizes)
    xyz, solid = np.concatenate([view.xyz for view in views]), np.concatenate([view.solid for view in views])
    return FusedCloud(stamp_ns, xyz, solid, source, age_s), vessels
