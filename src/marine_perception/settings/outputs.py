"""What a vessel tells other systems, and what it records."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address

from marine_perception.errors import SettingsError
from marine_perception.settings.declaration import Numbers, setting

_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Outputs:
    autopilot_topic: str = setting(
        "", "Topic of the clockwise scan for ArduPilot, usually `/mavros/obstacle/send`; empty is off"
    )
    nmea_address: str = setting("", "Where NMEA targets go over UDP, such as `192.168.1.20:10110`; empty is off")
    nmea_first_target: int = setting(
        0, "The first of this vessel's 50 target numbers; 50 for a second vessel on one plotter", bounds=(0, 50)
    )
    blind_sectors_deg: Numbers | None = setting(
        None, "from, to, from, to, ... anticlockwise from the bow: bearings never called clear", bounds=(-360, 360)
    )
    record_file_mb: float = setting(256.0, "The size at which a voyage record starts a new file", bounds=(0.1, 4000))
    record_total_mb: float = setting(
        0.0, "Past this size the vessel's oldest record files are deleted; 0 deletes none", bounds=(0, 1e9)
    )

    def __post_init__(self) -> None:
        if self.autopilot_topic and not _TOPIC.fullmatch(self.autopilot_topic):
            raise SettingsError(f"outputs.autopilot_topic {self.autopilot_topic!r} is not the name of a ROS topic")
        if self.nmea_address:
            endpoint(self.nmea_address)
        if len(self.blind_sectors_deg or ()) % 2:
            raise SettingsError("outputs.blind_sectors_deg needs pairs of bearings: from, to, from, to, ...")
        if 0 < self.record_total_mb < 2 * self.record_file_mb:
            raise SettingsError("outputs.record_total_mb must be 0, or at least twice outputs.record_file_mb")


def endpoint(address: str) -> tuple[str, int]:
    """The host and port of `outputs.nmea_address`. Names are refused, as a boat's name server may never answer."""
    host, _, port = address.strip().rpartition(":")
    try:
        if 0 < int(port) < 65536:
            return str(IPv4Address(host)), int(port)
    except ValueError:
        pass
    raise SettingsError(f"outputs.nmea_address {address!r} is not an IPv4 address and a port, as in 127.0.0.1:10110")
