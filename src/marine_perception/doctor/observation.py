"""What was seen of one vessel, in a bag or live."""

from array import array
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from marine_perception.arrays import Array
from marine_perception.calibration.passage import Collector
from marine_perception.ingest.clock import sweep_end_ns
from marine_perception.ingest.cover import Cover
from marine_perception.ingest.navigation import refusal
from marine_perception.io.topics import ROLES
from marine_perception.messages import LinkStatus
from marine_perception.readings import Fix, ImuSample, Reading, Scan, StaticTransform
from marine_perception.settings import Settings

SENSORS = {"lidar": "LiDAR", "imu": "IMU", "gnss": "GNSS"}
_KEPT_S = 1800.0
_STEP_NS = 15_000_000
"""The checks of conventions need only so many of the readings, and for so long."""


@dataclass(eq=False)
class Stream:
    """One sensor's messages."""

    topic: str = ""
    """Empty if nothing offers one."""
    others: tuple[str, ...] = ()
    """Topics of its type that were not asked for."""
    best_effort: bool | None = None
    frame: str = ""
    stamps_ns: "array[int]" = field(default_factory=lambda: array("q"))
    arrivals_ns: "array[int]" = field(default_factory=lambda: array("q"))

    def __len__(self) -> int:
        return len(self.stamps_ns)

    @property
    def latencies_s(self) -> Array:
        return (np.array(self.arrivals_ns) - np.array(self.stamps_ns)) / 1e9


@dataclass(eq=False)
class Clouds:
    faults: Counter[str] = field(default_factory=Counter)
    covered: Counter[str] = field(default_factory=Counter)
    """The scans that ingest would take for those of a covered LiDAR, by its reason."""
    fields: Counter[str] = field(default_factory=Counter)
    points: list[int] = field(default_factory=list)
    """Of each scan that has any, as are the next two."""
    ranges_m: list[float] = field(default_factory=list)
    ends_s: list[float] = field(default_factory=list)
    _cover: Cover = field(default_factory=Cover)

    def add(self, scan: Scan) -> None:
        if scan.fault:
            self.faults[scan.fault] += 1
        elif reason := self._cover.fault(scan.xyz):
            self.covered[reason] += 1
        if len(scan.xyz):
            self.fields.update(name for name in ("time_s", "ring", "intensity") if getattr(scan, name) is not None)
            self.points.append(len(scan.xyz))
            some = scan.xyz[:: len(scan.xyz) // 200 + 1].astype(float)
            self.ranges_m.append(float(np.median(np.linalg.norm(some, axis=1))))
            self.ends_s.append(sweep_end_ns(scan) / 1e9)


class Observation:
    def __init__(self, vessel: str, settings: Settings, *, live: bool = False) -> None:
        self.vessel, self.settings, self.live = vessel, settings, live
        self.streams = {role: Stream() for role in ROLES}
        self.clouds, self.collector = Clouds(), Collector(settings)
        self.mountings = self.collector.mountings
        self.imu: list[ImuSample] = []
        self.fixes: list[Fix] = []
        """Those that can be used."""
        self.refusals: Counter[str] = Counter()
        self.static_latched: bool | None = None
        """Whether `/tf_static` reaches a node that starts after it was sent."""
        self.buffer_bytes: int | None = None
        """The largest receive buffer that this computer grants. Only live, as are the next two."""
        self.end_ns: int | None = None
        self.link: list[LinkStatus] = []

    @property
    def lidar_alone(self) -> bool:
        """Whether this is a recording of nothing else."""
        return not (self.live or any(self.streams[role].topic or len(self.streams[role]) for role in ("imu", "gnss")))

    def add(self, reading: Reading, arrival_ns: int) -> None:
        self.collector.add(reading)
        if isinstance(reading, StaticTransform):
            return
        stream = self.streams["lidar" if isinstance(reading, Scan) else "gnss" if isinstance(reading, Fix) else "imu"]
        stream.stamps_ns.append(reading.stamp_ns)
        stream.arrivals_ns.append(arrival_ns)
        stream.frame = stream.frame if isinstance(reading, Scan) and reading.fault else reading.frame_id
        if isinstance(reading, Scan):
            self.clouds.add(reading)
        elif isinstance(reading, Fix) and (reason := refusal(reading, self.settings.navigation)):
            self.refusals[reason] += 1
        elif arrival_ns - stream.arrivals_ns[0] < _KEPT_S * 1e9:
            kept: list = self.fixes if isinstance(reading, Fix) else self.imu
            kept += [reading] if not kept or reading.stamp_ns - kept[-1].stamp_ns > _STEP_NS else []
