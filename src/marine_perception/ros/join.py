"""Gathers the messages of one scan from several topics."""

import itertools
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

DEPTH = 100
"""Scans that a topic, or a join, holds for a slow reader."""
PATIENCE = 5
"""Ticks for which a scan waits for its optional topics."""


@dataclass(eq=False)
class _Scan:
    stamp_ns: int
    messages: dict[str, Any] = field(default_factory=dict)
    ticks: int = 0
    """Since it has had all its required topics."""


class Join:
    """Each topic is in order, so a scan that a later one overtakes has lost a message.

    Without a required topic it is forgotten. Without an optional one it goes on, as it does after PATIENCE ticks.
    A topic that has missed one scan is not waited for again until it is back in time, so a dead one delays nothing.
    Ticks are counted, not seconds, so that a stall of this process is not taken for the silence of another.
    """

    def __init__(self, required: Collection[str], optional: Collection[str] = ()) -> None:
        self._required, self._optional = set(required), set(optional)
        self._absent: set[str] = set()
        self._waiting: deque[_Scan] = deque(maxlen=DEPTH)
        self._incomplete: deque[_Scan] = deque(maxlen=DEPTH)
        """Those that have gone on without a topic, for as long as it would still have been in time."""

    def add(self, topic: str, message: Any) -> list[dict[str, Any]]:
        """The scans that are now due, each as its messages by topic. Scans that share a stamp stay apart."""
        scans = itertools.chain(self._waiting, self._incomplete)
        scan = next((each for each in scans if each.stamp_ns == message.stamp_ns and topic not in each.messages), None)
        if scan is None:
            self._waiting.append(scan := _Scan(message.stamp_ns))
        elif scan in self._incomplete:
            self._absent.discard(topic)
        scan.messages[topic] = message
        return self._release()

    def tick(self) -> list[dict[str, Any]]:
        """The scans that have waited long enough. A join that is never ticked waits for ever."""
        for scan in (*self._waiting, *self._incomplete):
            scan.ticks += self._required <= scan.messages.keys()
        while self._incomplete and self._incomplete[0].ticks >= PATIENCE:
            self._incomplete.popleft()
        return self._release()

    def _release(self) -> list[dict[str, Any]]:
        due = []
        while scan := next((each for each in self._waiting if self._required <= each.messages.keys()), None):
            missing = self._optional - scan.messages.keys()
            if scan.ticks < PATIENCE and missing - self._absent - self._overtaken(scan):
                break
            while self._waiting.popleft() is not scan:
                pass
            self._absent = missing
            if missing and scan.ticks < PATIENCE:
                self._incomplete.append(scan)
            due.append(dict(scan.messages))
        return due

    def _overtaken(self, scan: _Scan) -> set[str]:
        """The topics that have already spoken of a later scan."""
        behind = itertools.islice(self._waiting, self._waiting.index(scan) + 1, None)
        return {topic for each in behind if each.stamp_ns > scan.stamp_ns for topic in each.messages}
