"""What the nodes tell each other about the running of the graph, beside the stages' own messages."""

from dataclasses import dataclass

from marine_perception.messages.health import Vital


@dataclass(frozen=True)
class Ready:
    """A stage has warmed up, and all who need its outputs are listening."""

    stage: str


@dataclass(frozen=True)
class Timing:
    """The time that one stage spent on one scan."""

    stamp_ns: int
    seconds: float


@dataclass(frozen=True)
class Pulse:
    """A process is alive, and this is how its nodes fare."""

    process: str
    pid: int
    vitals: tuple[Vital, ...]


@dataclass(frozen=True)
class Cue:
    """The recorded order of the messages that a replay has just published; DDS keeps order within a topic only."""

    sensors: tuple[str, ...]
    """For each message: lidar, imu, gnss or tf_static. Only the last can be lidar."""
    arrival_ns: int
    """When the last of them was recorded."""
    last: bool = False
    """The recording has ended."""


@dataclass(frozen=True)
class Receipt:
    """Ingest has taken all the messages of one more cue."""

    scans: int
    """Scans passed on to the other stages since the start."""
