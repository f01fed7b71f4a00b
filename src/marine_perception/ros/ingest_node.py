"""The ingest stage as a node: what it does whether its input is live or replayed."""

import time
from abc import ABC, abstractmethod
from typing import Any

from marine_perception.io.ros_readings import Converter
from marine_perception.messages.health import Vital
from marine_perception.pipeline import INGEST, STAGES
from marine_perception.readings import Reading
from marine_perception.ros.meters import Inputs
from marine_perception.ros.session import LATCHED, Session
from marine_perception.ros.signals import Ready
from marine_perception.ros.stage_node import Berth, StageNode
from marine_perception.ros.voyage_tap import VoyageTap


class IngestNode(StageNode, ABC):
    """It subscribes to the sensors only once every stage is ready, so that no scan enters a graph with a gap in it."""

    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, INGEST, berth)
        self.converter = Converter(self.settings.lidar.velodyne_model)
        self.inputs = Inputs()
        self._voyage = VoyageTap(self, berth.vessel, self.settings, berth.record) if berth.record else None
        self.scans = 0
        self._seconds = 0.0
        self._awaited = {stage.name for stage in STAGES}
        self.listen(Ready, "ready", self._count_ready, LATCHED)

    def _count_ready(self, ready: Ready) -> None:
        if self._awaited == {ready.stage}:
            self.open_sensors()
            self.get_logger().info("Ready")
        self._awaited.discard(ready.stage)

    @abstractmethod
    def open_sensors(self) -> None:
        """Subscribes to the sensors, once every stage is up."""

    def push(self, reading: Reading, arrival_ns: int | None = None) -> None:
        """Only a replay says when the reading arrived."""
        if self._voyage:
            self._voyage.add(reading, arrival_ns)
        start = time.perf_counter()
        due = self.worker.push(reading)
        self._seconds += time.perf_counter() - start
        self._pass_on(due)

    def flush(self) -> None:
        self._pass_on(self.worker.flush())

    def vitals(self) -> list[Vital]:
        record = self._voyage.vitals() if self._voyage else []
        return [*self.inputs.vitals(time.monotonic()), *super().vitals(), *record]

    def _pass_on(self, due: list[tuple[Any, ...]]) -> None:
        for outputs in due:
            self.inputs.judge(outputs[0])
            self.emit(outputs, self._seconds)
            self.scans, self._seconds = self.scans + 1, 0.0
