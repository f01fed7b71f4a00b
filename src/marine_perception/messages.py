"""What the stages say to each other. Each class is also a ROS message: `Cloud` a PointCloud2, the rest our own.

The *level frame* has its origin at `base_link`, z up and x towards the bow. Without a mounting or an attitude it is
the sensor's frame, and `reasons` says so. `stamp_ns` is always the `header.stamp` of the scan that caused the message.
"""

from dataclasses import dataclass

from marine_perception.arrays import Boxes, Labels, Marks, Matrix2, Matrix3, Outline, Points, Values, Vector2, Vector3


@dataclass(frozen=True)
class Pose:
    """Where `base_link` is and how it lies."""

    latitude: float
    longitude: float
    yaw: float
    """Radians anticlockwise from east."""
    roll: float
    pitch: float


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in the level frame."""

    stamp_ns: int
    xyz: Points
    solid: Values
    """The probability that the point is of something solid, not of water, foam or spray."""


@dataclass(frozen=True, eq=False)
class FusedCloud(Cloud):
    """The vessel's own foreground points, and those that partners have sent since its last scan."""

    source: Labels
    """Which of `Detections.vessels` saw the point; 0 is the vessel itself."""
    age_s: Values
    """How long before the stamp it was seen."""


@dataclass(frozen=True, eq=False)
class Odometry:
    """Motion from a vessel's own IMU and GNSS. Its errors change slowly, so others can estimate them."""

    epoch: int
    """Changes when the values below lose their continuity."""
    located: bool
    """Whether there is a position and a velocity."""
    latitude: float
    longitude: float
    """With the GNSS's jumps taken out."""
    velocity: Vector2
    """East and north, in m/s."""
    gyro_yaw: float
    """The turn that the gyros have measured, from an arbitrary start."""
    compass_yaw: float
    compass_sigma: float
    tilt_sigma: float
    position_sigma_m: float
    slip_m2: float
    """The sum of the squared steps by which fixes have moved the position."""


@dataclass(frozen=True, eq=False)
class Ego:
    """The vessel's own state at a scan, from its own sensors alone."""

    stamp_ns: int
    time_ns: int
    """The same instant on the vessel's clock; `stamp_ns` unless the LiDAR keeps its own."""
    now_ns: int
    """The vessel's clock when the scan left ingest."""
    status: str
    """ok, degraded or blind."""
    reasons: tuple[str, ...]
    returns: int
    """Valid returns in the scan, before any filter."""
    lidar_height_m: float
    """Above the level frame's origin."""
    water_z_m: float
    """The height of the water in the level frame."""
    hull_radius_m: float
    """How far the vessel's own hull reaches from `base_link`."""
    pose: Pose | None
    imu_rpy: Vector3 | None
    """Roll, pitch and yaw as the IMU itself gives them."""
    odometry: Odometry | None
    """Absent without an attitude."""


@dataclass(frozen=True, eq=False)
class Segments:
    """The clusters of one vessel's scan."""

    stamp_ns: int
    labels: Labels
    """The cluster of each point of `level_points`; -1 for none."""
    boxes: Boxes
    """Per cluster: centre x, y, z, length, width, height, yaw."""
    marks: Marks
    """Per cluster: x and y of its centre, allowing for the unseen side; its size; the probability that it is solid."""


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
    """Whether the two views have been matched. If not, the placement rests on compasses and GNSS alone."""
    correction: Correction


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


@dataclass(frozen=True, eq=False)
class Packet:
    """What crosses the radio: self-contained, and small enough for one UDP packet."""

    payload: bytes


@dataclass(frozen=True, eq=False)
class Outbox:
    """What the link sends for one scan."""

    stamp_ns: int
    packets: tuple[Packet, ...]


@dataclass(frozen=True)
class LinkStatus:
    stamp_ns: int
    sent_bytes: int
    """Payload sent since the link started."""


@dataclass(frozen=True, eq=False)
class PartnerReport:
    """The content of one packet from a partner: either marks and sightings, or points. All in its level frame."""

    vessel: str
    time_ns: int
    """When it scanned, on the receiver's clock."""
    pose: Pose
    """As the partner has corrected it."""
    odometry: Odometry
    lidar_height_m: float
    hull_radius_m: float
    marks: Marks
    """As in `Segments`."""
    sightings: tuple[Sighting, ...]
    xyz: Points
    """With z from the water, which all vessels share."""
    solid: Values


@dataclass(frozen=True, eq=False)
class Detections:
    """The clusters of the fused view."""

    stamp_ns: int
    vessels: tuple[str, ...]
    """The vessel itself, then the partners whose points it holds."""
    labels: Labels
    """The cluster of each point of `fused_points`; -1 for none."""
    groups: Labels
    """Per cluster: the cluster that it seems to be a part of, or itself."""


@dataclass(frozen=True, eq=False)
class Obstacle:
    """One thing to keep clear of, in the level frame."""

    id: int
    kind: str
    """The class: unknown, usv or shore."""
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
