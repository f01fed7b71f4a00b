"""What the link knows of one run of one partner: which packets have come, and how its clock stands to ours."""

from collections import deque
from dataclasses import dataclass

from marine_perception.link.codec import Body, Echo
from marine_perception.link.envelope import VERSION, Envelope
from marine_perception.messages import PartnerLink

_AGREED_NS = 150_000_000
"""Arrivals are timed only to the nearest scan, so clocks that seem this close are taken to be in step."""
_PLAUSIBLE_DELAY_NS = 1_000_000_000
_WINDOW = 4096
"""A packet that this many have overtaken is taken for a repeat."""
_LOSS_WINDOW = 256
_SCANS = 15


@dataclass
class _Burst:
    """The packets of one scan."""

    sent_ns: int
    inbound_ns: int
    size: int = 0


class Peer:
    """Clocks are compared as in NTP: each side measures delay plus offset one way, and half the difference is the
    offset. `called_ns`, `heard_ns` and `anchor_ns` are on the receiver's steady clock."""

    def __init__(self, vessel: str, boot: int) -> None:
        self.vessel, self.boot = vessel, boot
        self.called_ns = self.called = 0
        """The time of its last packet with a valid tag, and the highest number of any."""
        self.heard_ns: int | None = None
        """The time of its last packet that was accepted."""
        self.anchor_ns: int | None = None
        """The steady clock less the partner's, when it last proved that it is live."""
        self._first = self._newest = self._arrived = 0
        """`_arrived` has bit n set if the packet n before the newest has come."""
        self._bursts: deque[_Burst] = deque(maxlen=_SCANS)
        self._outbound_ns: int | None = None
        self._status = self._reasons = ""

    @property
    def sent_ns(self) -> int:
        return self._bursts[-1].sent_ns

    @property
    def inbound_ns(self) -> int:
        return min(burst.inbound_ns for burst in self._bursts)

    @property
    def offset_ns(self) -> int:
        """Add to the partner's times to get the vessel's."""
        inbound_ns = self.inbound_ns
        if self._outbound_ns is None:
            return 0 if -2 * _AGREED_NS < inbound_ns < _PLAUSIBLE_DELAY_NS else inbound_ns
        offset_ns = (inbound_ns - self._outbound_ns) // 2
        return 0 if abs(offset_ns) < _AGREED_NS else offset_ns

    @property
    def echo(self) -> Echo:
        return Echo(self.boot, self.called, self.inbound_ns if self._bursts else None)

    def is_repeat(self, sequence: int) -> bool:
        behind = self._newest - sequence
        return behind >= _WINDOW or (behind >= 0 and bool(self._arrived >> behind & 1))

    def hear(self, envelope: Envelope, body: Body, echo: Echo | None, size: int, now_ns: int) -> None:
        """Takes a packet that is no repeat. `echo` is its answer to this vessel."""
        is_newest = self._mark(envelope.sequence)
        if not self._bursts or (is_newest and envelope.sent_ns != self.sent_ns):
            self._bursts.append(_Burst(envelope.sent_ns, now_ns - envelope.sent_ns))
        self._bursts[-1].size += size
        if is_newest:
            self._reasons = body.reasons or (self._reasons if body.status == self._status else "")
            self._status = body.status
        if echo and echo.inbound_ns is not None and (is_newest or envelope.sent_ns == self.sent_ns):
            self._outbound_ns = echo.inbound_ns

    def state(self, age_s: float) -> PartnerLink:
        expected = min(self._newest - self._first + 1, _LOSS_WINDOW)
        loss = 1 - (self._arrived % 2**expected).bit_count() / expected
        span_s = (self.sent_ns - self._bursts[0].sent_ns) / 1e9
        rate_kbps = (
            (sum(each.size for each in self._bursts) - self._bursts[-1].size) / 125 / span_s if span_s > 0 else 0
        )
        offset_ns = self.offset_ns
        times = offset_ns / 1e9, max(self.inbound_ns - offset_ns, 0) / 1e9
        return PartnerLink(self.vessel, VERSION, age_s, loss, *times, rate_kbps, self._status, self._reasons)

    def _mark(self, sequence: int) -> bool:
        """Returns whether it is the newest."""
        if not self._arrived:
            self._first = self._newest = sequence
        ahead = min(sequence - self._newest, _WINDOW)
        self._arrived = (self._arrived << ahead) % 2**_WINDOW | 1 if ahead > 0 else self._arrived | 1 << -ahead
        self._newest = max(self._newest, sequence)
        return ahead >= 0
