"""Ingest from drivers, or from `ros2 bag play`, which wait for no one."""

import time
from typing import Any

from marine_perception.ingest.clouds import faulty_scan
from marine_perception.pipeline import STAGES
from marine_perception.readings import Fix, ImuSample, Reading, Scan
from marine_perception.ros.feeds import Feeds
from marine_perception.ros.health_node import Deputy
from marine_perception.ros.ingest_node import IngestNode
from marine_perception.ros.pacing import NewestWins
from marine_perception.ros.sensors import IMU, USUAL_TOPICS, decode
from marine_perception.ros.session import POLL_S, Session
from marine_perception.ros.signals import Timing
from marine_perception.ros.stage_node import RESULTS, Berth, timing_topic

SILENT_POLLS = 10
"""Polls are counted, not seconds, so that a stall of this process is not taken for a silence of the sensors."""
MUSTER_POLLS = 50
"""After these the sensors are opened even if a stage is still missing: a vessel must see without its link."""


class LiveIngest(IngestNode):
    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, berth)
        self._gate = NewestWins()
        self._feeds: Feeds | None = None
        self._navigation: tuple[int, float] | None = None
        """The latest stamp of the IMU or GNSS, and when it came on the steady clock."""
        self._last_scan: tuple[Scan, float] | None = None
        self._quiet_polls = 0
        self.listen(Timing, timing_topic(next(each for each in STAGES if RESULTS in each.outputs)), self._answered)
        self.every(POLL_S, self._watch)
        Deputy(self, berth.vessel)

    def open_sensors(self) -> None:
        self._feeds = self._feeds or Feeds(self, self.settings.topics, self._take)

    def _watch(self) -> None:
        self._quiet_polls += 1
        if self._quiet_polls == MUSTER_POLLS:
            self.open_sensors()
        self._report_silence()
        self._admit()

    def _vessel_time_ns(self) -> int | None:
        """Now, on the clock of the IMU and GNSS. Under `ros2 bag play` that is not this computer's."""
        if self._navigation is None:
            return None
        stamp_ns, came_s = self._navigation
        return stamp_ns + round((time.monotonic() - came_s) * 1e9)

    def _take(self, msgtype: str, data: bytes) -> None:
        now_s, sensor = time.monotonic(), USUAL_TOPICS[msgtype][0]
        readings = decode(self.converter, data, msgtype, self._vessel_time_ns())
        self.inputs.hear(sensor, readings, now_s, time.time_ns())
        for reading in readings:
            self._route(reading, now_s)

    def _route(self, reading: Reading, now_s: float) -> None:
        if isinstance(reading, Scan):
            self._last_scan, self._quiet_polls = (reading, now_s), 0
            for dropped in self._gate.offer(reading, now_s):
                self.inputs.drop(now_s)
                self.push(dropped)
            self._admit()
            return
        has_imu = self._feeds and IMU in self._feeds.offers
        if isinstance(reading, ImuSample) or (isinstance(reading, Fix) and not has_imu):
            self._navigation, self._quiet_polls = (reading.stamp_ns, now_s), 0
        self.push(reading)

    def _admit(self) -> None:
        for scan in self._gate.release(time.monotonic()):
            self.push(scan)

    def emit(self, outputs: tuple[Any, ...], seconds: float) -> None:
        self._gate.entered(outputs[0].stamp_ns, time.monotonic(), blind=outputs[0].status == "blind")
        super().emit(outputs, seconds)

    def _answered(self, timing: Timing) -> None:
        now_s = time.monotonic()
        if (arrived_s := self._gate.answered(timing.stamp_ns)) is not None:
            self.inputs.latency.note(now_s, now_s - arrived_s)
        self._admit()

    def _report_silence(self) -> None:
        """The stage has no clock of its own: it notices a silent LiDAR only while other readings come."""
        if self._last_scan and self._quiet_polls >= SILENT_POLLS:
            scan, came_s = self._last_scan
            stamp_ns = scan.stamp_ns + round((time.monotonic() - came_s) * 1e9)
            self.push(faulty_scan(stamp_ns, "the sensors are silent", scan.frame_id, self._vessel_time_ns()))
            self.flush()
            self._quiet_polls = 0
