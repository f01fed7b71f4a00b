"""Gathers the messages of one scan from several topics."""

from collections import deque
from collections.abc import Collection
from typing import Any

DEPTH = 100
"""Scans that a topic, or a join, holds for a slow reader."""


class Join:
    """Each topic is in order, so a scan that a later one overtakes has lost a message and is forgotten."""

    def __init__(self, topics: Collection[str]) -> None:
        self._count = len(topics)
        self._waiting: deque[tuple[int, dict[str, Any]]] = deque(maxlen=DEPTH)

    def add(self, topic: str, message: Any) -> dict[str, Any] | None:
        """The scan's messages by topic, once this one completes them. Scans that share a stamp stay apart."""
        fitting = (held for stamp, held in self._waiting if stamp == message.stamp_ns and topic not in held)
        scan = next(fitting, None)
        if scan is None:
            scan = {}
            self._waiting.append((message.stamp_ns, scan))
        scan[topic] = message
        if len(scan) < self._count:
            return None
        while self._waiting.popleft()[1] is not scan:
            pass
        return scan
