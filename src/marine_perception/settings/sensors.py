"""The vessel's sensors: their topics, mountings and conventions."""

import ipaddress
from dataclasses import dataclass

from marine_perception.errors import SettingsError
from marine_perception.settings.declaration import Numbers, setting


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
    delay_s: float = setting(
        0.0, "How much later than the IMU the LiDAR stamps one instant; `calibrate` measures it", bounds=(-0.5, 0.5)
    )
    udp_port: int = setting(
        0, "Take a Velodyne's packets from this port, usually 2368, with no driver; 0 is off", bounds=(0, 65535)
    )
    udp_address: str = setting("", "This computer's IPv4 address on the Velodyne's cable; `udp_port` needs it")

    def __post_init__(self) -> None:
        try:
            if self.udp_port:
                ipaddress.IPv4Address(self.udp_address)
        except ValueError:
            raise SettingsError(
                f"lidar.udp_address is {self.udp_address!r}; with lidar.udp_port it must be this computer's IPv4 "
                "address on the Velodyne's cable, such as 192.168.1.100"
            ) from None


@dataclass(frozen=True)
class Navigation:
    imu_world: str = setting("enu", "The world frame of the IMU's orientation", choices=("enu", "ned"))
    declination_deg: float = setting(
        0.0, "Magnetic declination, east positive; 0 if the IMU already gives true north", bounds=(-180, 180)
    )
    accept_unknown_fix: bool = setting(False, "Use fixes whose driver leaves the status at UNKNOWN")
    recorder_ahead_s: float | None = setting(
        None,
        "For bags recorded apart: how far this vessel's recording clock is ahead; unset, it is found or checked",
        bounds=(-4e9, 4e9),
    )
