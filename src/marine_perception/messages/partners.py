"""Partners as a vessel sees and places them."""

from dataclasses import dataclass, field

import numpy as np

from marine_perception.arrays import Labels, Matrix2, Matrix3, Points, Vector2, Vector3, Vector4
from marine_perception.messages.scans import Pose


@dataclass(frozen=True, eq=False)
class Templates:
    """Views of one hull, each as seen by a LiDAR at the origin of a level frame."""

    vessel: str
    xyz: Points
    view: Labels
    """The view that each point belongs to: 0 bow, 1 port, 2 stern, 3 starboard."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """A partner, found in the vessel's own scan."""

    vessel: str
    x: float
    y: float
    probability: float


@dataclass(frozen=True, eq=False)
class Sightings:
    stamp_ns: int
    partners: tuple[Sighting, ...]
    learned: tuple[Templates, ...] = ()
    """Templates that this scan has improved."""


@dataclass(frozen=True, eq=False)
class Correction:
    """What makes one vessel's odometry agree with the others'."""

    epoch: int
    """Of the odometry that it applies to."""
    yaw_offset: float
    """Add to `gyro_yaw`."""
    offset_m: Vector2
    """Add to the position: east and north."""


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a partner is, in the level frame."""

    vessel: str
    x: float
    y: float
    yaw: float
    covariance: Matrix3
    """Of x, y and yaw."""
    velocity: Vector2
    hull_radius_m: float
    locked: bool
    """Whether its points may be used: the views are matched, or between ships at least do not contradict each other.

    If not, the placement rests on compasses and GNSS alone.
    """
    correction: Correction
    hull_m: Vector4 = field(default_factory=lambda: np.zeros(4))
    """In its own frame: x of its stern and its bow, y of its starboard and its port side. Zero without an outline."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """The vessel's corrected pose, and its partners' places."""

    stamp_ns: int
    pose: Pose | None
    attitude_covariance: Matrix3
    """Of roll, pitch and yaw."""
    position_covariance: Matrix2
    """Of east and north."""
    travel: Vector3
    """x, y and yaw of the level frame, in a frame fixed to the ground that no correction ever moves."""
    velocity: Vector2
    """Over ground, along the level frame's axes."""
    correction: Correction | None
    partners: tuple[Placement, ...]
