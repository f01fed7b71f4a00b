"""What a vessel makes of its own scan."""

from dataclasses import dataclass

from marine_perception.arrays import Boxes, Labels, Marks, Points, Values, Vector2, Vector3

REJECTIONS = ("water", "hull", "fitting", "range", "weather")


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
    unseen_sectors: tuple[int, ...] = ()
    """Where the LiDAR cannot see. Sector k of 72 is 5 degrees wide, centred 5k degrees anticlockwise from the bow."""
    rejected: Marks | None = None
    """An even sample of the returns that ingest left out: x, y, z and why, as an index into REJECTIONS."""
    visibility_m: float | None = None
    """How far the LiDAR still sees, when fog returns show that it is limited."""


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
