"""What crosses the radio, and the state of the link."""

from dataclasses import dataclass

from marine_perception.arrays import Marks, Points, Values, Vector4
from marine_perception.messages.partners import Sighting
from marine_perception.messages.results import Obstacle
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
class Drops:
    """Packets that were refused since the link started, by cause."""

    version: int = 0
    """Of another version of the protocol."""
    tag: int = 0
    """Made with another key or none, or damaged."""
    malformed: int = 0
    replayed: int = 0
    """Heard before, too late, or from a run of the partner that has ended."""
    unproven: int = 0
    """From a sender that has not yet shown that it is live. A few are normal when either side starts."""
    same_name: int = 0
    """From another vessel with this one's name."""
    crowded: int = 0
    """From one partner more than the vessel can take."""


@dataclass(frozen=True)
class PartnerLink:
    """How one partner is heard."""

    vessel: str
    version: int
    """Of its protocol. If that is not ours, only `age_s` is known."""
    age_s: float
    """Since its last packet."""
    loss: float = 0.0
    """The share of its last 256 packets that did not arrive."""
    clock_offset_s: float = 0.0
    """Add to its clock to get ours."""
    delay_s: float = 0.0
    """From its sending to our receiving, to the nearest scan."""
    rate_kbps: float = 0.0
    status: str = ""
    """Its own word on its health: ok, degraded or blind."""
    reasons: str = ""


@dataclass(frozen=True)
class LinkStatus:
    stamp_ns: int
    sent_bytes: int
    """Payload sent since the link started."""
    dropped: Drops = Drops()
    partners: tuple[PartnerLink, ...] = ()
    """Those heard in the last minute."""
    radio: str = ""
    """local: no peers are set. waiting: no interface leads to one. joining. on air. Empty without ROS."""


@dataclass(frozen=True, eq=False)
class PartnerReport:
    """The content of one packet from a partner: its pose, and a share of what it saw. All in its level frame."""

    vessel: str
    time_ns: int
    """When it scanned, on the receiver's clock."""
    pose: Pose
    """As the partner has corrected it."""
    odometry: Odometry
    lidar_height_m: float
    hull_radius_m: float
    hull_m: Vector4
    """x of its stern and bow, and y of its starboard and port side. All zero if it has no outline."""
    marks: Marks
    """As in `Segments`."""
    sightings: tuple[Sighting, ...]
    xyz: Points
    """With z from the water, which all vessels share."""
    solid: Values
    status: str = "ok"
    """ok, degraded or blind."""
    tracks: tuple[Obstacle, ...] = ()
    """Some of what it sees itself, but for shore. Each track comes again every half second."""
