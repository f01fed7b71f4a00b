"""Ingest from our own replay, which loses nothing and gives the result of `run` at any rate and under any load."""

import time
from collections import Counter, defaultdict, deque

from rclpy.qos import QoSProfile

from marine_perception.ros.ingest_node import IngestNode
from marine_perception.ros.pacing import MAX_CUE_LENGTH, MAX_OPEN_CUES
from marine_perception.ros.sensors import USUAL_TOPICS, decode
from marine_perception.ros.session import Session
from marine_perception.ros.signals import Cue, Receipt
from marine_perception.ros.stage_node import Berth

CUES, RECEIPTS = "replay/cues", "replay/receipts"
LOSSLESS = QoSProfile(depth=MAX_OPEN_CUES * MAX_CUE_LENGTH)


class CuedIngest(IngestNode):
    """Holds each sensor's messages until a cue says in what order, and when, they were recorded."""

    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, berth)
        self._cues: deque[Cue] = deque()
        self._held: dict[str, deque[tuple[str, bytes]]] = defaultdict(deque)
        self.offer(Receipt, RECEIPTS, also={"replay"})

    def open_sensors(self) -> None:
        for msgtype, (_, topic) in USUAL_TOPICS.items():
            self.listen_raw(msgtype, topic, self._hold, LOSSLESS)
        self.listen(Cue, CUES, self._take_cue)

    def _hold(self, msgtype: str, data: bytes) -> None:
        self._held[USUAL_TOPICS[msgtype][0]].append((msgtype, data))
        self._follow_cues()

    def _take_cue(self, cue: Cue) -> None:
        self._cues.append(cue)
        self._follow_cues()

    def _follow_cues(self) -> None:
        while self._cues and all(len(self._held[name]) >= n for name, n in Counter(self._cues[0].sensors).items()):
            cue = self._cues.popleft()
            for sensor in cue.sensors:
                msgtype, data = self._held[sensor].popleft()
                readings = decode(self.converter, data, msgtype, cue.arrival_ns)
                self.inputs.hear(sensor, readings, time.monotonic())
                for reading in readings:
                    self.push(reading, cue.arrival_ns)
            if cue.last:
                self.flush()
            self.send(RECEIPTS, Receipt(self.scans))
