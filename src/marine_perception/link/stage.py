"""The link stage: pose, sightings and marks first, then as many foreground points as the budget allows."""

import secrets
from dataclasses import replace

import numpy as np

from marine_perception.errors import SettingsError
from marine_perception.link import codec
from marine_perception.link.peer import Peer
from marine_perception.link.thinning import thin
from marine_perception.messages import (
    Alignment,
    Cloud,
    Ego,
    LinkStatus,
    Outbox,
    Packet,
    PartnerReport,
    Segments,
    Sightings,
)
from marine_perception.placing import MAX_PARTNERS, PARTNER_LIFETIME_NS, usable_marks
from marine_perception.segment.paper import likely_solid
from marine_perception.settings import Settings

_BURST_S = 0.2
_NO_POINTS = np.zeros((0, 3), np.float32), np.zeros(0, np.float32)


class Link:
    def __init__(self, vessel: str, settings: Settings) -> None:
        if len(vessel.encode()) > codec.MAX_NAME_BYTES:
            raise SettingsError(f"the vessel's name {vessel!r} is longer than {codec.MAX_NAME_BYTES} bytes")
        self._vessel, self._as_in_paper = vessel, settings.perception.method == "paper"
        self._bytes_per_s = settings.link.budget_kbps * 125
        self._boot = secrets.randbits(32)
        self._sequence = self._sent_bytes = 0
        self._credit = self._bytes_per_s * 0.1
        self._ego: Ego | None = None
        self._peers: dict[str, Peer] = {}

    def process(
        self, ego: Ego, segments: Segments, sightings: Sightings, alignment: Alignment, cloud: Cloud
    ) -> tuple[Outbox, LinkStatus]:
        earned = max(ego.time_ns - self._ego.time_ns, 0) / 1e9 * self._bytes_per_s if self._ego else 0.0
        self._credit, self._ego = min(self._credit + earned, self._bytes_per_s * _BURST_S), ego
        self._peers = {
            name: peer for name, peer in self._peers.items() if abs(ego.now_ns - peer.heard_ns) < PARTNER_LIFETIME_NS
        }
        packets = []
        if alignment.pose and ego.odometry and self._credit > 0:
            state = PartnerReport(
                self._vessel,
                ego.time_ns,
                alignment.pose,
                ego.odometry,
                ego.lidar_height_m,
                ego.hull_radius_m,
                usable_marks(segments.marks),
                sightings.partners,
                *_NO_POINTS,
            )
            packets.append(
                self._send(state, ego, {codec.tag(name): peer.inbound_ns for name, peer in self._peers.items()})
            )
            bare = replace(state, marks=state.marks[:0], sightings=())
            for chosen in self._share_out(segments, cloud):
                packets.append(
                    self._send(
                        replace(
                            bare,
                            xyz=cloud.xyz[chosen] - np.array((0, 0, ego.water_z_m), np.float32),
                            solid=cloud.solid[chosen],
                        ),
                        ego,
                        {},
                    )
                )
        return Outbox(ego.stamp_ns, tuple(packets)), LinkStatus(ego.stamp_ns, self._sent_bytes)

    def receive(self, packet: Packet) -> PartnerReport | None:
        datagram = codec.decode(packet.payload, self._vessel)
        if datagram is None or self._ego is None or datagram.report.vessel == self._vessel:
            return None
        name = datagram.report.vessel
        if name not in self._peers and len(self._peers) == MAX_PARTNERS:
            return None
        if name not in self._peers or self._peers[name].boot != datagram.boot:
            self._peers[name] = Peer(datagram.boot)
        peer = self._peers[name]
        if not peer.hear(
            datagram.sequence, datagram.sent_ns, self._ego.now_ns, datagram.echoes.get(codec.tag(self._vessel))
        ):
            return None
        return replace(datagram.report, time_ns=datagram.report.time_ns + peer.offset_ns)

    def _share_out(self, segments: Segments, cloud: Cloud) -> list[np.ndarray]:
        """Deals the points out in turn, so that a lost packet thins every cluster and removes none."""
        overhead = codec.overhead_bytes(self._vessel)
        per_packet = (codec.MAX_PACKET_BYTES - overhead) // codec.POINT_BYTES
        whole, rest = divmod(int(max(self._credit, 0)), codec.MAX_PACKET_BYTES)
        labels, lengths_m = segments.labels, segments.boxes[:, 3]
        if self._as_in_paper:  # what is too sparse for one view may make a cluster in two
            labels, lengths_m = np.where(likely_solid(cloud), labels + 1, -1), np.append(50.0, lengths_m)
        chosen = thin(labels, lengths_m, whole * per_packet + max(rest - overhead, 0) // codec.POINT_BYTES)
        count = -(-len(chosen) // per_packet)
        return [chosen[first::count] for first in range(count)]

    def _send(self, report: PartnerReport, ego: Ego, echoes: dict[int, int]) -> Packet:
        self._sequence += 1
        payload = codec.encode(codec.Datagram(self._boot, self._sequence, ego.now_ns, echoes, report))
        self._sent_bytes += len(payload)
        self._credit -= len(payload)
        return Packet(payload)
