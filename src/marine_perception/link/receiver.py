"""The door: decides which packets come in, and counts the rest.

Clocks may be hours apart and either side may restart, so no time stamp can show that a packet is new. Instead each
vessel echoes the boot and number of the newest packet that it has had from each partner. An echo of one of ours from
the last few seconds proves that its sender is live, and ties its clock to ours. From then on a packet is taken if its
number is new and its stamp has kept pace. Nothing has to be remembered across a restart.
"""

import secrets
from collections import Counter, deque
from dataclasses import replace

from marine_perception.link import codec
from marine_perception.link.envelope import Envelope, OtherVersionError, RefusedError, unseal
from marine_perception.link.peer import Peer
from marine_perception.messages import Drops, PartnerLink, PartnerReport
from marine_perception.placing import MAX_PARTNERS, PARTNER_LIFETIME_NS

_LISTED_NS = 60_000_000_000
_MAX_RUNS = 256
_MAX_ECHOES = MAX_PARTNERS + 4


class Receiver:
    """A vessel's. Without a key anyone could forge a proof, so none is asked for."""

    def __init__(self, vessel: str, key: bytes) -> None:
        self.boot = secrets.randbits(32)
        self._vessel, self._key = vessel, key
        self._now_ns: int | None = None
        self._steady_ns = 0
        """Never goes back, whatever the vessel's clock does."""
        self._challenges: deque[tuple[int, int]] = deque()
        """For each scan of the last seconds: its steady time, and the number of its first packet."""
        self._runs: dict[tuple[str, int], Peer] = {}
        self._partners: dict[str, Peer] = {}
        self._strangers: dict[str, tuple[int, int]] = {}
        """Those of another version: that version, and when they were heard."""
        self._dropped: Counter[str] = Counter()

    def advance(self, now_ns: int, next_sequence: int = 0) -> None:
        """Gives the time, and the number of the next packet that this vessel will send."""
        self._steady_ns += 0 if self._now_ns is None else max(now_ns - self._now_ns, 0)
        self._now_ns = now_ns
        if not self._challenges or self._challenges[-1][0] < self._steady_ns:
            self._challenges.append((self._steady_ns, next_sequence))
        while not self._is_recent(self._challenges[0][0]):
            self._challenges.popleft()
        self._forget(_LISTED_NS)

    def receive(self, payload: bytes) -> PartnerReport | None:
        """With its time on our clock. None if the packet is dropped, or its sender has no position."""
        if self._now_ns is None:
            return None
        try:
            return self._admit(payload, self._now_ns)
        except RefusedError as refusal:
            self._dropped[refusal.cause] += 1
            if isinstance(refusal, OtherVersionError) and len(self._strangers.keys() - {refusal.vessel}) < MAX_PARTNERS:
                self._strangers[refusal.vessel] = refusal.version, self._steady_ns
            return None

    def echoes(self) -> tuple[codec.Echo, ...]:
        """For the partners first, then for those that wait to become one."""
        calling = [run for run in reversed(self._runs.values()) if self._is_recent(run.called_ns)]
        calling.sort(key=lambda run: self._partners.get(run.vessel) is not run)
        return tuple(run.echo for run in calling[:_MAX_ECHOES])

    def dropped(self) -> Drops:
        return Drops(**self._dropped)

    def partners(self) -> tuple[PartnerLink, ...]:
        others = (PartnerLink(name, version, self._age_s(ns)) for name, (version, ns) in self._strangers.items())
        states = [*others, *(peer.state(self._age_s(peer.heard_ns or 0)) for peer in self._partners.values())]
        newest = {state.vessel: state for state in sorted(states, key=lambda state: -state.age_s)}
        return tuple(newest[name] for name in sorted(newest))

    def _admit(self, payload: bytes, now_ns: int) -> PartnerReport | None:
        envelope = unseal(payload, self._key)
        if envelope.vessel == self._vessel:
            raise RefusedError("replayed" if envelope.boot == self.boot else "same_name")
        body, run = codec.decode(envelope, self._vessel), self._run_of(envelope)
        if run.is_repeat(envelope.sequence):
            raise RefusedError("replayed")
        run.called, run.called_ns = max(run.called, envelope.sequence), self._steady_ns
        echo = next((each for each in body.echoes if each.boot == self.boot), None)
        self._check_live(run, envelope, echo)
        self._seat(run, envelope)
        run.hear(envelope, body, echo, len(payload), now_ns)
        run.heard_ns = self._steady_ns
        return body.report and replace(body.report, time_ns=body.report.time_ns + run.offset_ns)

    def _run_of(self, envelope: Envelope) -> Peer:
        """Runs are kept in the order of their last packets. The oldest gives way, but never a partner's present one."""
        name = envelope.vessel, envelope.boot
        run = self._runs.pop(name, None) or Peer(*name)
        self._runs[name] = run
        if len(self._runs) > _MAX_RUNS:
            del self._runs[next(old for old, each in self._runs.items() if self._partners.get(old[0]) is not each)]
        return run

    def _check_live(self, run: Peer, envelope: Envelope, echo: codec.Echo | None) -> None:
        lag_ns = self._steady_ns - envelope.sent_ns
        if not self._key or (echo and echo.sequence >= self._challenges[0][1]):
            run.anchor_ns = lag_ns
        elif run.anchor_ns is None:
            raise RefusedError("unproven")
        elif abs(lag_ns - run.anchor_ns) > PARTNER_LIFETIME_NS:
            raise RefusedError("replayed")

    def _seat(self, run: Peer, envelope: Envelope) -> None:
        """Makes the run the one that speaks for its vessel."""
        present = self._partners.get(run.vessel)
        if present is run:
            return
        if present and self._is_recent(present.heard_ns or 0) and not self._succeeds(run, envelope, present):
            raise RefusedError("replayed")
        if not present and len(self._partners) == MAX_PARTNERS:
            self._forget(PARTNER_LIFETIME_NS)
            if len(self._partners) == MAX_PARTNERS:
                raise RefusedError("crowded")
        self._partners[run.vessel] = run

    def _succeeds(self, run: Peer, envelope: Envelope, present: Peer) -> bool:
        """A restarted partner is taken at once, and stragglers from before the restart are not."""
        return run.heard_ns is None

    def _forget(self, after_ns: int) -> None:
        since_ns = self._steady_ns - after_ns
        self._partners = {name: peer for name, peer in self._partners.items() if (peer.heard_ns or 0) > since_ns}
        self._strangers = {name: each for name, each in self._strangers.items() if each[1] > since_ns}

    def _is_recent(self, steady_ns: int) -> bool:
        return self._steady_ns - steady_ns < PARTNER_LIFETIME_NS

    def _age_s(self, steady_ns: int) -> float:
        return (self._steady_ns - steady_ns) / 1e9


class Listener(Receiver):
    """A station's. It sends nothing, so it gets no proof: it takes each packet once, and a vessel's latest run."""

    def __init__(self, key: bytes) -> None:
        super().__init__("", key)

    def _check_live(self, run: Peer, envelope: Envelope, echo: codec.Echo | None) -> None:
        pass

    def _succeeds(self, run: Peer, envelope: Envelope, present: Peer) -> bool:
        return envelope.sent_ns > present.sent_ns
