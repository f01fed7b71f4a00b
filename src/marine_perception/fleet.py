"""The pipeline with no ROS: feed it readings, and it answers each scan."""

import heapq
import itertools
import random
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from marine_perception.messages import Obstacles, Packet, PartnerReport
from marine_perception.pipeline import INGEST, LINK, STAGES
from marine_perception.readings import Reading, Scan, StaticTransform
from marine_perception.settings import Settings


@dataclass(frozen=True)
class Frame:
    """All that one vessel made of one scan."""

    vessel: str
    messages: dict[str, Any]
    """By topic."""
    seconds: dict[str, float]
    """Time spent, by stage."""

    @property
    def result(self) -> Obstacles:
        return self.messages["obstacles"]


def off_air(settings: Settings) -> Settings:
    """For a replay, which never goes on the air and so needs no key."""
    return replace(settings, link=replace(settings.link, peers=(), key_file=""))


class Vessel:
    """One vessel's stages, run in order. Those named in `without` are left out; no other may need their outputs."""

    def __init__(self, name: str = "usv", settings: Settings | None = None, without: Collection[str] = ()) -> None:
        self.name = name
        self._order = [stage for stage in STAGES if stage.name not in without]
        self._stages = {stage.name: stage.build(name, settings or Settings()) for stage in self._order}
        self._ingest_s = 0.0

    def push(self, reading: Reading) -> list[Frame]:
        """Takes one reading, in order of arrival. A scan is answered once the IMU has covered its sweep."""
        start = time.perf_counter()
        due = self._stages[INGEST.name].push(reading)
        self._ingest_s += time.perf_counter() - start
        return [self.answer(*outputs) for outputs in due]

    def flush(self) -> list[Frame]:
        """Answers the scans that still wait for navigation data."""
        return [self.answer(*outputs) for outputs in self._stages[INGEST.name].flush()]

    def receive(self, packet: Packet) -> None:
        """Takes a packet from the `outbox` of a partner's frame."""
        report = self._stages[LINK.name].receive(packet)
        if report is not None:
            self.hear(report)

    def hear(self, report: PartnerReport) -> None:
        """Takes what a link has already checked and decoded, as a voyage record keeps it."""
        self._announce("partner_reports", report)

    def answer(self, *ingested: Any) -> Frame:
        """Runs the stages after ingest on its outputs for one scan: an `Ego` and a `Cloud`."""
        frame = Frame(self.name, dict(zip(INGEST.outputs, ingested, strict=True)), {INGEST.name: self._ingest_s})
        self._ingest_s = 0.0
        for stage in self._order[1:]:
            start = time.perf_counter()
            inputs = [frame.messages[topic] for topic in stage.inputs]
            outputs = self._stages[stage.name].process(*inputs, *map(frame.messages.get, stage.optional_inputs))
            for topic, message in zip(stage.outputs, outputs, strict=True):
                frame.messages[topic] = message
                self._announce(topic, message)
            frame.seconds[stage.name] = time.perf_counter() - start
        return frame

    def _announce(self, topic: str, message: Any) -> None:
        for stage in self._order:
            if topic in stage.side_inputs:
                self._stages[stage.name].notice(message)


class Fleet:
    """Vessels that share nothing but packets, over a radio with seeded loss and a fixed delay.

    For a study of the earlier stages, `last` names the last one to run.
    """

    def __init__(
        self,
        settings: Mapping[str, Settings],
        *,
        solo: bool = False,
        link_loss: float = 0.0,
        link_delay_s: float = 0.0,
        last: str = STAGES[-1].name,
    ) -> None:
        names = [stage.name for stage in STAGES]
        without = names[names.index(last) + 1 :]
        self._vessels = {name: Vessel(name, off_air(own), without) for name, own in settings.items()}
        self._solo, self._loss, self._delay_ns = solo, link_loss, round(link_delay_s * 1e9)
        self._random = random.Random(0)
        self._order = itertools.count()
        self._in_flight: list[tuple[int, int, str, Packet]] = []
        self._now_ns = 0

    def push(self, vessel: str, reading: Reading, arrival_ns: int | None = None) -> list[Frame]:
        """Takes one reading of one vessel. `arrival_ns` is on a clock common to the fleet; by default its own time."""
        if arrival_ns is not None:
            self._now_ns = arrival_ns
        elif not isinstance(reading, StaticTransform):
            self._now_ns = (reading.received_ns if isinstance(reading, Scan) else None) or reading.stamp_ns
        while self._in_flight and self._in_flight[0][0] <= self._now_ns:
            _, _, receiver, packet = heapq.heappop(self._in_flight)
            self._vessels[receiver].receive(packet)
        frames = self._vessels[vessel].push(reading)
        for frame in frames:
            self._transmit(frame)
        return frames

    def flush(self) -> list[Frame]:
        """Answers the scans that still wait for navigation data."""
        return [frame for vessel in self._vessels.values() for frame in vessel.flush()]

    def _transmit(self, frame: Frame) -> None:
        receivers = [] if self._solo else [name for name in self._vessels if name != frame.vessel]
        for packet, receiver in itertools.product(frame.messages["outbox"].packets, receivers):
            if self._random.random() >= self._loss:
                heapq.heappush(self._in_flight, (self._now_ns + self._delay_ns, next(self._order), receiver, packet))
