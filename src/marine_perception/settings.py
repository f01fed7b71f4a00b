"""Every parameter, declared once. Its name in files and in ROS is `section.field`."""

from dataclasses import dataclass, field
from typing import Any

from marine_perception.errors import SettingsError


def setting(
    default: Any,
    meaning: str,
    *,
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    length: int | None = None,
    path: bool = False,
) -> Any:
    """A field with its meaning and limits. `length` is a list's size; a `path` is relative to its own file."""
    limits = {"bounds": bounds, "choices": choices, "length": length, "path": path}
    return field(default=default, metadata={"meaning": meaning, **limits})


Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Topics:
    """Empty means: in a bag, the only candidate; in a live graph, the usual name."""

    lidar: str = setting("", "PointCloud2 or VelodyneScan topic; usually `velodyne_points` or `velodyne_packets`")
    gnss: str = setting("", "NavSatFix topic; usually `gnss/fix`")
    imu: str = setting("", "Imu topic; usually `imu/data`")


@dataclass(frozen=True)
class Mounting:
    """In `base_link`: x to the bow, y to port, z up. What is not given comes from `/tf_static`."""

    lidar_xyz_m: Numbers | None = setting(None, "Position of the cloud's frame", bounds=(-500, 500), length=3)
    lidar_rpy_deg: Numbers | None = setting(None, "Its roll, pitch and yaw", bounds=(-360, 360), length=3)
    imu_rpy_deg: Numbers | None = setting(None, "Roll, pitch and yaw of the IMU", bounds=(-360, 360), length=3)
    antenna_xyz_m: Numbers | None = setting(None, "Position of the GNSS antenna", bounds=(-500, 500), length=3)
    hull_outline_m: Numbers | None = setting(
        None, "x, y, x, y, ... round the hull; returns inside it are the vessel's own", bounds=(-500, 500)
    )

    def __post_init__(self) -> None:
        if self.hull_outline_m is not None and (len(self.hull_outline_m) % 2 or len(self.hull_outline_m) < 6):
            count = len(self.hull_outline_m)
            raise SettingsError(f"mounting.hull_outline_m needs x and y of three corners or more, not {count} numbers")


@dataclass(frozen=True)
class Lidar:
    velodyne_model: str = setting("", "Model of a Velodyne that sends packets; empty tells it from the packets")
    max_range_m: float = setting(300.0, "Returns from further away are ignored", bounds=(1, 5000))


@dataclass(frozen=True)
class Navigation:
    imu_world: str = setting("enu", "The world frame of the IMU's orientation", choices=("enu", "ned"))
    declination_deg: float = setting(
        0.0, "Magnetic declination, east positive; 0 if the IMU already gives true north", bounds=(-180, 180)
    )
    accept_unknown_fix: bool = setting(False, "Use fixes whose driver leaves the status at UNKNOWN")


@dataclass(frozen=True)
class Perception:
    method: str = setting("default", "`paper` is the dual-USV paper's method", choices=("default", "paper"))
    headroom_m: float = setting(
        1.0, "Free height that the vessel needs above its LiDAR; what hangs higher is no obstacle", bounds=(0, 100)
    )
    judge_tracks: bool = setting(True, "Let the track classifier decide what is reported; else summed evidence does")
    track_model: str = setting("", "A track classifier's ONNX file to use in place of the shipped one", path=True)
    water_model: str = setting("", "A water classifier's ONNX file to use in place of the shipped one", path=True)


@dataclass(frozen=True)
class Paper:
    """The paper does not give its DBSCAN settings."""

    eps_m: float = setting(3.0, "DBSCAN's radius in the paper's method", bounds=(0.05, 50))
    min_points: int = setting(2, "DBSCAN's MinPts in the paper's method", bounds=(1, 1000))


@dataclass(frozen=True)
class Link:
    budget_kbps: float = setting(256.0, "The most payload that the vessel sends, in kbit/s", bounds=(32, 100_000))


@dataclass(frozen=True)
class Partner:
    templates: tuple[str, ...] = setting((), "Template files of partners, from `templates` or a run", path=True)
    model: str = setting("", "An MGNN-DANet ONNX file to use in place of the shipped one", path=True)


@dataclass(frozen=True)
class Settings:
    """The settings of one vessel."""

    topics: Topics = Topics()
    mounting: Mounting = Mounting()
    lidar: Lidar = Lidar()
    navigation: Navigation = Navigation()
    perception: Perception = Perception()
    partner: Partner = Partner()
    link: Link = Link()
    paper: Paper = Paper()
