"""Feeds the voyage record from the ingest node, which alone knows what entered the pipeline, and in what order."""

import time
from pathlib import Path

from marine_perception.io.voyage.writer import VoyageWriter
from marine_perception.messages import Obstacles, PartnerReport
from marine_perception.messages.health import ERROR, OK, Vital, vital
from marine_perception.readings import Reading
from marine_perception.ros.session import SessionNode
from marine_perception.ros.stage_node import RESULTS
from marine_perception.settings import Settings


class VoyageTap:
    def __init__(self, node: SessionNode, vessel: str, settings: Settings, folder: Path | str) -> None:
        self._writer = VoyageWriter(folder, vessel, settings)
        self._replay_ns: int | None = None
        node.session.callback(self._writer.close)
        node.listen(PartnerReport, "partner_reports", self._keep)
        node.listen(Obstacles, RESULTS, self._keep)

    def add(self, reading: Reading, arrival_ns: int | None = None) -> None:
        """A replay says when the reading arrived. Live, that is now."""
        self._replay_ns = arrival_ns
        self._keep(reading)

    def vitals(self) -> list[Vital]:
        fault = self._writer.fault and f"not recording: {self._writer.fault}"
        return [vital("record", ERROR if fault else OK, fault or "recording", lost_entries=self._writer.lost)]

    def _keep(self, entry: Reading | PartnerReport | Obstacles) -> None:
        self._writer.add(entry, time.time_ns() if self._replay_ns is None else self._replay_ns)
