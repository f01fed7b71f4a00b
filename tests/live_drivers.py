"""Stands in for a live vessel's drivers and for whoever reads its outputs. benchmarks/graph.py uses it too."""

import itertools
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from marine_perception.io.recording import open_recording
from marine_perception.io.sources import STATIC
from marine_perception.messages import Obstacles
from marine_perception.ros.convert import named_type
from marine_perception.ros.sensors import LIDAR, USUAL_TOPICS
from marine_perception.ros.session import LATCHED, RELIABLE, Session, SessionNode

_STAMP = struct.Struct("<iI")
_PREAMBLE = 4


class Message(NamedTuple):
    vessel: str
    sensor: str
    msgtype: str
    arrival_ns: int
    data: bytes


def recorded(bag: Path) -> list[Message]:
    with open_recording([bag]) as recording:
        return [Message(it.vessel, it.role, it.msgtype, it.arrival_ns, bytes(it.cdr)) for it in recording.messages()]


def stamp_of(data: bytes) -> int:
    seconds, nanoseconds = _STAMP.unpack_from(data, _PREAMBLE)
    return seconds * 10**9 + nanoseconds


def shifted(message: Message, by_ns: int) -> Message:
    """Every sensor's message starts with its stamp."""
    stamp = _STAMP.pack(*divmod(stamp_of(message.data) + by_ns, 10**9))
    data = b"".join([message.data[:_PREAMBLE], stamp, memoryview(message.data)[_PREAMBLE + _STAMP.size :]])
    return message._replace(arrival_ns=message.arrival_ns + by_ns, data=data)


def repeated(messages: Sequence[Message], start_ns: int) -> Iterator[Message]:
    """Whole scan periods of a recording, over and over as time runs on. Each lap starts with a leap of the vessels."""
    scans = [each for each in messages if each.sensor == LIDAR and each.vessel == messages[0].vessel]
    first_ns, last_ns = scans[0].arrival_ns, scans[-1].arrival_ns
    lap = [each for each in messages if each.sensor != STATIC and first_ns <= each.arrival_ns < last_ns]
    lap_ns = stamp_of(scans[-1].data) - stamp_of(scans[0].data)
    for by_ns in itertools.count(start_ns - first_ns, lap_ns):
        yield from (shifted(each, by_ns) for each in lap)


class Drivers(SessionNode):
    """Publishes one vessel's messages in real time, stamped by this computer's clock, while `run_until` runs."""

    patience_s = 60.0

    def __init__(self, session: Session, messages: Sequence[Message], lidar_qos: Any = RELIABLE) -> None:
        super().__init__(session, "drivers")
        self.vessel = messages[0].vessel
        self.stopped: set[str] = set()
        self.stamps: list[int] = []
        """Of the scans sent."""
        self.results: list[Obstacles] = []
        self.statuses: dict[str, Any] = {}
        """The latest on /diagnostics, by name without the vessel's."""
        self._messages = [each for each in messages if each.vessel == self.vessel]
        self._outlets = {
            sensor: self.create_publisher(
                named_type(msgtype),
                f"/{self.vessel}/{USUAL_TOPICS[msgtype][1]}",
                {STATIC: LATCHED, LIDAR: lidar_qos}.get(sensor, RELIABLE),
            )
            for sensor, msgtype in {(each.sensor, each.msgtype) for each in self._messages}
        }
        for message in (each for each in self._messages if each.sensor == STATIC):
            self._outlets[STATIC].publish(message.data)
        self.listen(Obstacles, f"/{self.vessel}/obstacles", self.results.append)
        self.create_subscription(named_type("diagnostic_msgs/msg/DiagnosticArray"), "/diagnostics", self._read, 100)
        self._stream: Iterator[Message] = iter(())
        self._next: Message | None = None

    def start(self, at_ns: int | None = None) -> None:
        """From the recording's start. Its stamps start at `at_ns`, by default now."""
        self._ahead_ns = 0 if at_ns is None else at_ns - time.time_ns()
        self._stream = repeated(self._messages, time.time_ns() + self._ahead_ns)
        self._next = next(self._stream)

    def send(self, sensor: str, data: bytes) -> None:
        self._outlets[sensor].publish(data)

    def run_until(self, condition: Callable[[], Any], patience_s: float | None = None) -> float:
        """Returns the seconds that it took."""
        start_s = time.monotonic()
        while not condition():
            if time.monotonic() - start_s > (patience_s or self.patience_s):
                unwell = {name: each.message for name, each in self.statuses.items() if self.level(name)}
                raise TimeoutError(f"gave up waiting; the diagnostics say {unwell}")
            self.session.spin(0.01)
            self._publish_due()
        return time.monotonic() - start_s

    def run_for(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        self.run_until(lambda: time.monotonic() > end_s, seconds + 60)

    def level(self, name: str) -> int | None:
        return ord(self.statuses[name].level) if name in self.statuses else None

    def figure(self, name: str, key: str) -> str | None:
        values = self.statuses[name].values if name in self.statuses else []
        return next((each.value for each in values if each.key == key), None)

    def sees(self, since: int) -> bool:
        """Whether the last result has obstacles, and answers a scan from number `since` on."""
        last = self.results[-1] if self.results else None
        return bool(last and last.status != "blind" and last.obstacles and last.stamp_ns in self.stamps[since:])

    def _publish_due(self) -> None:
        now_ns = time.time_ns()
        while self._next and self._next.arrival_ns <= now_ns + self._ahead_ns:
            message, self._next = self._next, next(self._stream)
            if message.sensor not in self.stopped:
                self.send(message.sensor, message.data)
                self.stamps += [stamp_of(message.data)] * (message.sensor == LIDAR)

    def _read(self, diagnostics: Any) -> None:
        self.statuses |= {each.name.removeprefix(f"{self.vessel}: "): each for each in diagnostics.status}
