"""A vessel's answer."""

from dataclasses import dataclass

from marine_perception.arrays import Matrix2, Outline, Vector2
from marine_perception.messages.partners import Sighting
from marine_perception.messages.scans import Pose


@dataclass(frozen=True, eq=False)
class Obstacle:
    """One thing to keep clear of, in the level frame."""

    id: int
    kind: str
    """The class: unknown, usv, shore, a kind of buoy or a kind of ship."""
    score: float
    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    height: float
    seen_by: tuple[str, ...]
    velocity: Vector2 | None = None
    """Over ground, in m/s along the level frame's axes."""
    velocity_covariance: Matrix2 | None = None
    moving: bool = False
    cpa_m: float | None = None
    tcpa_s: float | None = None
    outline: Outline | None = None
    """For shore: points along its edge."""


@dataclass(frozen=True, eq=False)
class Obstacles:
    """A vessel's answer to one scan, and one line of `results.jsonl`."""

    stamp_ns: int
    time_ns: int
    vessel: str
    status: str
    """ok, degraded or blind. An empty list means clear water only when this is not blind."""
    reasons: tuple[str, ...]
    returns: int
    link_bytes: int
    pose: Pose | None
    partners: tuple[Sighting, ...]
    obstacles: tuple[Obstacle, ...]
    unseen_sectors: tuple[int, ...] = ()
    """As in `Ego`. No obstacle there does not mean clear water."""
    visibility_m: float | None = None
    """As in `Ego`. Nor does it further off than this."""
