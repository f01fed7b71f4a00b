"""The link stage: health, pose, sightings, marks and tracks first, then as many points as the budget allows."""

from dataclasses import replace
from itertools import accumulate, takewhile, zip_longest

from marine_perception.errors import SettingsError
from marine_perception.link import codec, points
from marine_perception.link.envelope import MAX_NAME_BYTES, MAX_PACKET_BYTES, Envelope, overhead_bytes, seal
from marine_perception.link.key import fleet_key
from marine_perception.link.receiver import Receiver
from marine_perception.link.thinning import Thinner
from marine_perception.link.tracks import REPEAT_NS, Rota
from marine_perception.messages import (
    Alignment,
    Cloud,
    Ego,
    LinkStatus,
    Obstacle,
    Obstacles,
    Outbox,
    Packet,
    PartnerReport,
    Segments,
    Sightings,
)
from marine_perception.placing import hull_extent, usable_marks
from marine_perception.settings import Settings

_FIRST_S, _LONGEST_S = 0.1, 0.2
"""A scan may spend what the budget has earned since the last one: this much for the first, and never more than that."""
_MARK_SHARE = 0.5
"""Of the first packet's room. On a small budget tracks and points must still get through."""
_LEAST_BLOCK_BYTES = 2 * points.HEADER_BYTES
_RESULT_LIFETIME_NS = 1_000_000_000


class Link:
    def __init__(self, vessel: str, settings: Settings) -> None:
        if len(vessel.encode()) > MAX_NAME_BYTES:
            raise SettingsError(f"the vessel's name {vessel!r} is longer than {MAX_NAME_BYTES} bytes")
        self._vessel, self._key, self._hull_m = vessel, fleet_key(settings.link), hull_extent(settings)
        self._bytes_per_s = settings.link.budget_kbps * 125
        self._receiver, self._thinner, self._rota = Receiver(vessel, self._key), Thinner(settings), Rota()
        self._sequence = self._sent_bytes = self._saved_bytes = self._explained_ns = 0
        self._time_ns: int | None = None
        self._result: Obstacles | None = None

    def notice(self, result: Obstacles) -> None:
        """A busy computer drops scans, each `blind`. Those say nothing of the next, and are passed over."""
        last = self._result
        if result.status != "blind" or last is None or abs(result.time_ns - last.time_ns) >= REPEAT_NS:
            self._result = result

    def process(
        self, ego: Ego, segments: Segments, sightings: Sightings, alignment: Alignment, cloud: Cloud
    ) -> tuple[Outbox, LinkStatus]:
        self._receiver.advance(ego.now_ns, self._sequence)
        if self._result and abs(ego.time_ns - self._result.time_ns) > _RESULT_LIFETIME_NS:
            self._result = None
        head = self._head(ego, sightings, alignment)
        least = len(codec.encode(head, ego.now_ns))
        rooms, bodies = self._rooms(ego, least), list[bytes]()
        if rooms and head.report:
            bodies, plain, rooms = self._fill(head, least, rooms, ego, segments)
            full = sum(1 for _ in takewhile(lambda room: room < _LEAST_BLOCK_BYTES, rooms))
            blocks = [b""] * full + self._thinner.blocks(ego, segments, alignment, cloud, rooms[full:])
            pairs = zip_longest(bodies, blocks, fillvalue=b"")
            bodies = [(body or plain) + block for body, block in pairs if body or block]
        elif rooms and (self._key or head.echoes):  # With no position, only a fleet has any use for its health.
            bodies = [codec.encode(head, ego.now_ns)]
        packets = tuple(self._seal(body, ego) for body in bodies)
        return Outbox(ego.stamp_ns, packets), self.status(ego.stamp_ns)

    def receive(self, packet: Packet) -> PartnerReport | None:
        report = self._receiver.receive(packet.payload)
        if report is not None:
            self._thinner.notice(report)
        return report

    def status(self, stamp_ns: int) -> LinkStatus:
        return LinkStatus(stamp_ns, self._sent_bytes, self._receiver.dropped(), self._receiver.partners())

    def _head(self, ego: Ego, sightings: Sightings, alignment: Alignment) -> codec.Body:
        """What the first packet of a scan must hold."""
        health = self._result if self._result and ego.status == "ok" else ego
        reasons, report = "", None
        if health.status != "ok" and not 0 <= ego.time_ns - self._explained_ns < REPEAT_NS:
            reasons, self._explained_ns = "; ".join(health.reasons), ego.time_ns
        if alignment.pose and ego.odometry:
            hull = ego.lidar_height_m, ego.hull_radius_m, self._hull_m
            seen = codec.NO_MARKS, sightings.partners
            report = PartnerReport(
                self._vessel, ego.time_ns, alignment.pose, ego.odometry, *hull, *seen, *codec.NO_POINTS
            )
        return codec.Body(health.status, reasons, self._receiver.echoes(), report)

    def _rooms(self, ego: Ego, least: int) -> list[int]:
        """The size of each body that the budget allows. If not even the `least` fits, this scan's share is saved."""
        step_s = _FIRST_S if self._time_ns is None else min(max(ego.time_ns - self._time_ns, 0) / 1e9, _LONGEST_S)
        allowed, overhead = self._saved_bytes + int(step_s * self._bytes_per_s), overhead_bytes(self._vessel)
        self._time_ns, self._saved_bytes = ego.time_ns, allowed if allowed < least + overhead else 0
        if allowed < least + overhead:
            return []
        first = min(allowed, MAX_PACKET_BYTES)
        count = -((first - allowed) // MAX_PACKET_BYTES)
        return [size - overhead for size in (first, *((allowed - first) // count for _ in range(count)))]

    def _fill(
        self, head: codec.Body, least: int, rooms: list[int], ego: Ego, segments: Segments
    ) -> tuple[list[bytes], bytes, list[int]]:
        """The bodies with marks and tracks; the plain one that starts any further packet; the room left in each."""
        assert head.report is not None
        report = head.report
        marks = usable_marks(segments.marks)[: int((rooms[0] - least) * _MARK_SHARE) // codec.MARK_BYTES]
        bare = replace(report, sightings=())
        plain = codec.encode(codec.Body(head.status, report=bare), ego.now_ns)
        rooms = [room for room in rooms if room >= len(plain)]
        free = [rooms[0] - least - len(marks) * codec.MARK_BYTES, *(room - len(plain) for room in rooms[1:])]
        shares = self._share_tracks(report, [room // codec.TRACK_BYTES for room in free])
        parts = [replace(head, report=replace(report, marks=marks, tracks=shares[0]))]
        parts += [codec.Body(head.status, report=replace(bare, tracks=share)) for share in shares[1:] if share]
        left = [room - len(share) * codec.TRACK_BYTES for room, share in zip(free, shares, strict=True)]
        return [codec.encode(part, ego.now_ns) for part in parts], plain, left

    def _share_tracks(self, report: PartnerReport, counts: list[int]) -> list[tuple[Obstacle, ...]]:
        tracks = self._rota.take(self._result, report.pose, report.time_ns, sum(counts)) if self._result else []
        return [tuple(tracks[end - count : end]) for count, end in zip(counts, accumulate(counts), strict=True)]

    def _seal(self, body: bytes, ego: Ego) -> Packet:
        payload = seal(Envelope(self._vessel, self._receiver.boot, self._sequence, ego.now_ns, body), self._key)
        self._sequence += 1
        self._sent_bytes += len(payload)
        return Packet(payload)
