"""What crosses the radio, and the state of the link."""

from dataclasses import dataclass

from marine_perception.arrays import Marks, Points, Values
from marine_perception.messages.partners import Sighting
from marine_perception.messages.scans import Odometry, Pose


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
