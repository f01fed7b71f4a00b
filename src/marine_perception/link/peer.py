"""What the link knows of one partner: which packets have come, and how its clock stands to the vessel's own."""

from collections import deque

_AGREED_NS = 150_000_000
"""Arrivals are timed only to the nearest scan, so clocks that seem this close are taken to be in step."""
_PLAUSIBLE_DELAY_NS = 1_000_000_000


class Peer:
    """As in NTP: each side measures delay plus offset one way, and half the difference is the offset."""

    def __init__(self, boot: int) -> None:
        self.boot = boot
        self.heard_ns = 0
        self._sequences: deque[int] = deque(maxlen=256)
        self._inbound_ns: deque[int] = deque(maxlen=40)
        self._outbound_ns: int | None = None

    @property
    def inbound_ns(self) -> int:
        return min(self._inbound_ns)

    @property
    def offset_ns(self) -> int:
        """Add to the partner's times to get the vessel's."""
        if self._outbound_ns is None:
            return 0 if -2 * _AGREED_NS < self.inbound_ns < _PLAUSIBLE_DELAY_NS else self.inbound_ns
        offset_ns = (self.inbound_ns - self._outbound_ns) // 2
        return 0 if abs(offset_ns) < _AGREED_NS else offset_ns

    def hear(self, sequence: int, sent_ns: int, now_ns: int, echo_ns: int | None) -> bool:
        """Returns whether the packet is new."""
        if sequence in self._sequences:
            return False
        self._sequences.append(sequence)
        self._inbound_ns.append(now_ns - sent_ns)
        self.heard_ns = now_ns
        if echo_ns is not None:
            self._outbound_ns = echo_ns
        return True
