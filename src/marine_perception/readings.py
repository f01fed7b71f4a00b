"""What a vessel's sensors report: the pipeline's input, free of any file or message format."""

from dataclasses import dataclass

from marine_perception.arrays import Array, Points, Quaternion, Values, Vector3
from marine_perception.errors import InputError


@dataclass(frozen=True, eq=False)
class Scan:
    """The valid returns of one LiDAR sweep, in the sensor's frame."""

    stamp_ns: int
    """The message's `header.stamp`, on whatever clock the sensor keeps."""
    xyz: Points
    intensity: Values | None = None
    """Calibrated reflectivity where the sensor gives it, else its raw intensity; on the sensor's own scale."""
    time_s: Values | None = None
    """When each point was measured, in seconds after `stamp_ns`; negative before it."""
    ring: Array | None = None
    frame_id: str = "lidar"
    received_ns: int | None = None
    """When the scan reached the vessel's computer, on the clock that stamps its IMU and GNSS."""
    fault: str = ""
    """Why the sweep could not be decoded. It then has no points, and its result is `blind`."""

    def __post_init__(self) -> None:
        if self.xyz.ndim != 2 or self.xyz.shape[1] != 3:
            raise InputError(f"a scan's xyz must have the shape (N, 3), not {self.xyz.shape}")
        for name in ("intensity", "time_s", "ring"):
            if (values := getattr(self, name)) is not None and values.shape != (len(self.xyz),):
                raise InputError(f"a scan of {len(self.xyz)} points has {name} of shape {values.shape}")


@dataclass(frozen=True, eq=False)
class ImuSample:
    """One IMU message, in the IMU's frame. What the IMU does not measure is None."""

    stamp_ns: int
    quat_xyzw: Quaternion | None = None
    angular_velocity: Vector3 | None = None
    """rad/s."""
    acceleration: Vector3 | None = None
    """Specific force in m/s^2: +g upward at rest."""
    attitude_sigma: Vector3 | None = None
    """The standard deviations of roll, pitch and yaw that the IMU claims, in radians."""
    frame_id: str = "base_link"


@dataclass(frozen=True)
class Fix:
    """One GNSS position of the antenna."""

    stamp_ns: int
    latitude: float
    longitude: float
    sigma_m: float | None = None
    """The standard deviation that the receiver claims along each horizontal axis."""
    status: int = 0
    """As in NavSatStatus: 0 or more is a fix, -1 is none, -2 is unknown."""
    frame_id: str = "base_link"


@dataclass(frozen=True, eq=False)
class StaticTransform:
    """The pose of frame `child` in frame `parent`, as on `/tf_static`."""

    parent: str
    child: str
    translation_m: Vector3
    quat_xyzw: Quaternion


Reading = Scan | ImuSample | Fix | StaticTransform
