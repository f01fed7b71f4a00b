"""The two outputs that can steer a vessel, and the one place that lets anything out on them."""

import socket
from collections.abc import Callable

import numpy as np

from marine_perception.arrays import Array
from marine_perception.messages import FusedCloud, Obstacles, Pose
from marine_perception.outputs import ranges
from marine_perception.outputs.nmea import Targets
from marine_perception.outputs.trust import MAX_AGE_S, sees_nothing, unfit
from marine_perception.settings import Settings
from marine_perception.settings.outputs import endpoint

_NO_RESULTS = "no results are coming"
_GRACE_NS = 500_000_000
"""A shorter gap is passed over in silence. A busy computer drops scans, each `blind`, and the plotter's targets must
outlast those."""


class Helm:
    """For a live vessel only. Nothing is ever sent twice, so the autopilot's scan stops when the results do."""

    def __init__(self, settings: Settings, autopilot: Callable[[bytes], None] | None) -> None:
        """`autopilot` publishes a serialised LaserScan."""
        self.withheld = _NO_RESULTS
        """Why nothing goes out; empty while it does."""
        self._autopilot, self._max_range_m = autopilot, settings.lidar.max_range_m
        self.plotter = Plotter(settings.outputs.nmea_address) if settings.outputs.nmea_address else None
        self._targets = Targets(settings.outputs.nmea_first_target)
        self._result_ns = self._sent_ns = 0
        self._trusted = False
        """Whether there has been a live result. From then on the plotter is warned of every gap."""

    def take(self, result: Obstacles, cloud: FusedCloud | None, now_ns: int) -> None:
        self._result_ns, cause = now_ns, unfit(result, now_ns)
        self._trusted |= not cause
        nearest = ranges.nearest(result, cloud, self._max_range_m)
        if sees_nothing(result) or np.isnan(nearest).all():
            cause = cause or "the LiDAR sees nothing"
        elif cloud is None:
            cause = cause or "results come without their fused_points"
        if not cause:
            self._sent_ns, self.withheld = now_ns, ""
            self._send(result, nearest)
        elif abs(now_ns - self._sent_ns) >= _GRACE_NS:
            self.withheld = cause
            self._warn(now_ns, result.pose)

    def watch(self, now_ns: int) -> None:
        """Call it several times a second."""
        if abs(now_ns - self._result_ns) > MAX_AGE_S * 1e9:
            self.withheld = _NO_RESULTS
            self._warn(now_ns)

    def close(self, now_ns: int) -> None:
        if self.plotter:
            self._warn(now_ns)
            self.plotter.close()

    def _send(self, result: Obstacles, nearest: Array) -> None:
        if self._autopilot:
            self._autopilot(ranges.autopilot_scan(result, nearest, self._max_range_m))
        if self.plotter:
            self.plotter.send(self._targets.sentences(result))

    def _warn(self, now_ns: int, pose: Pose | None = None) -> None:
        if self.plotter and self._trusted:
            self.plotter.send(self._targets.blind(now_ns, pose))


class Plotter:
    """One sentence in each datagram. A network that is down or full costs sentences, and never a wait."""

    def __init__(self, address: str) -> None:
        self.fault = ""
        self._endpoint = endpoint(address)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._socket.setblocking(False)

    def send(self, sentences: list[str]) -> None:
        try:
            for sentence in sentences:
                self._socket.sendto(sentence.encode("ascii"), self._endpoint)
                self.fault = ""
        except OSError as error:
            self.fault = f"cannot send to {self._endpoint[0]}: {error.strerror}"

    def close(self) -> None:
        self._socket.close()
