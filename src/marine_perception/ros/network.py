"""Keeps DDS on this machine, and keeps two replays on it apart."""

import os
import socket
from collections.abc import Iterable

from marine_perception.errors import SettingsError, SetupError
from marine_perception.resources import resource
from marine_perception.ros.arguments import DOMAINS, FLEET_DOMAIN

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_SPARE = [domain for domain in reversed(DOMAINS) if domain not in (0, FLEET_DOMAIN)]
_claims: list[socket.socket] = []


def local_environment() -> dict[str, str]:
    """ROS's own LOCALHOST range would bind every interface, and bring back shared memory, which loses large clouds."""
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        PROFILE: str(resource("launch/fastdds.xml")),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }


def confine(*, always: bool) -> None:
    """Call before `rclpy.init`. Unless `always`, a Fast DDS profile of the user's own stands."""
    if always or not os.environ.get(PROFILE):
        os.environ.update(local_environment())


def receive_buffer_bytes() -> int:
    """The most that the system grants a socket, and so about the largest best-effort cloud that surely arrives."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**22)
        return probe.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)


def own_domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal() or int(text) > 232:
        raise SettingsError(f"ROS_DOMAIN_ID is {text}; it must be a number from 0 to 232")
    return int(text)


def claim(domain: int) -> bool:
    """Marks the domain as taken until this process ends, by holding its last port. False if it was taken already."""
    marker = socket.socket(type=socket.SOCK_DGRAM)
    try:
        marker.bind(("127.0.0.1", min(7400 + 250 * domain + 249, 65535)))
    except OSError:
        marker.close()
        return False
    _claims.append(marker)
    return True


def claim_free(preferred: Iterable[int] = ()) -> int:
    for domain in (*preferred, *_SPARE):
        if claim(domain):
            return domain
    raise SetupError("every DDS domain on this machine is in use by another launch")
