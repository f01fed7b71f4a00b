"""A fused scan as the buoy segmenter takes it, with and without labels."""

from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array, Labels, Points, Values, Vector3
from marine_perception.messages import Alignment, Detections, Ego, FusedCloud

CLASSES = ("other", "sphere_buoy", "cylinder_buoy")
"""A label is an index into these."""
UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class BuoyScan:
    """In the vessel's level frame, but with heights from the water."""

    time_s: float
    travel: Vector3
    """As in `Alignment`."""
    lidar_height_m: float
    observers: Array
    """(vessels, 2): where each vessel that `source` names is."""
    xyz: Points
    solid: Values
    source: Labels
    cluster: Labels

    @classmethod
    def of(cls, ego: Ego, alignment: Alignment, cloud: FusedCloud, clusters: Detections) -> "BuoyScan":
        places = {partner.vessel: (partner.x, partner.y) for partner in alignment.partners}
        observers = np.array([places.get(vessel, (0.0, 0.0)) for vessel in clusters.vessels], float)
        xyz = cloud.xyz - np.array([0, 0, ego.water_z_m], np.float32)
        pose = ego.time_ns / 1e9, alignment.travel, ego.lidar_height_m - ego.water_z_m
        return cls(*pose, observers, xyz, cloud.solid, cloud.source, clusters.labels)


@dataclass(frozen=True, eq=False)
class LabelledBuoys:
    scan: BuoyScan
    label: Labels
    """Of each point: an index into `CLASSES`, or `UNLABELLED`."""
    track: Labels
    """The object that each point is of, by a number that holds through the data set; 0 for none."""
