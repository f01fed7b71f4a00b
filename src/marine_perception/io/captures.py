"""Reads Velodyne packets from a pcap or pcapng capture, and cuts them into turns."""

import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import dpkt

from marine_perception.errors import InputError
from marine_perception.ingest.velodyne import Packet, VelodyneDecoder, is_data_packet
from marine_perception.io.salvage.remains import Stump
from marine_perception.io.sources import Arrival, Source
from marine_perception.settings import Settings

SUFFIXES = (".pcap", ".pcapng")
_LINKS = {1: dpkt.ethernet.Ethernet, 113: dpkt.sll.SLL, 276: dpkt.sll2.SLL2}
_FULL_TURN = 36000
LONGEST_TURN_NS = 250_000_000
"""A Velodyne turns at least five times a second."""


class CaptureSource(Source):
    """A scan's stamp is the capture time of its first packet. `topics.lidar` picks a sender as `address:port`."""

    def __init__(self, paths: Sequence[Path], vessel: str, settings: Settings) -> None:
        super().__init__({vessel: settings}, 0)
        self._paths, self._vessel = paths, vessel
        self._decoder = VelodyneDecoder(settings.lidar.velodyne_model)
        cutters: dict[str, Cutter] = defaultdict(Cutter)
        for sender, packet in self._packets():
            cutters[sender].starts_turn(packet)
        self._sender = _choose_sender(paths[0], list(cutters), settings.topics.lidar)
        self.scan_count = cutters[self._sender].turns

    def readings(self, static: bool) -> Iterator[Arrival]:
        packets = (packet for sender, packet in self._packets() if sender == self._sender)
        for turn in () if static else _turns(packets):
            arrival_ns = turn[-1][0]
            yield self._vessel, arrival_ns, self._decoder.decode(turn, turn[0][0], received_ns=arrival_ns)

    def _packets(self) -> Iterator[tuple[str, Packet]]:
        for path in self._paths:
            count, note = 0, ""
            try:
                for found in _data_packets(path):
                    count += 1
                    yield found
            except (dpkt.UnpackError, EOFError):
                note = f"{path} is cut short or damaged; its first {count:,} packets are read, and the rest is lost"
            except InputError as error:
                if len(self._paths) == 1:
                    raise
                note = str(error)
            if note and note not in self.notes:
                self.notes.append(note)


class Cutter:
    """Cuts by azimuth, not by packet count, so a narrowed field of view or lost packets keep the scan rate."""

    def __init__(self) -> None:
        self.turns = self._swept = self._azimuth = self._start_ns = 0

    def starts_turn(self, packet: Packet) -> bool:
        time_ns, payload = packet
        azimuth = int.from_bytes(payload[2:4], "little")
        step = (azimuth - self._azimuth) % _FULL_TURN
        if step < _FULL_TURN - 500:  # A small step back is a packet out of order.
            self._swept, self._azimuth = self._swept + step, azimuth
        broken = not self.turns or abs(time_ns - self._start_ns) > LONGEST_TURN_NS
        if not broken and self._swept < _FULL_TURN:
            return False
        self._swept = 0 if broken else self._swept - _FULL_TURN
        self.turns, self._start_ns, self._azimuth = self.turns + 1, time_ns, azimuth
        return True


def _turns(packets: Iterable[Packet]) -> Iterator[list[Packet]]:
    cutter = Cutter()
    turn: list[Packet] = []
    for packet in packets:
        if cutter.starts_turn(packet) and turn:
            yield turn
            turn = []
        turn.append(packet)
    yield turn


def _data_packets(path: Path) -> Iterator[tuple[str, Packet]]:
    with path.open("rb") as file:
        stump = Stump(file)
        try:
            reader = dpkt.pcap.UniversalReader(stump)
        except (ValueError, dpkt.UnpackError) as error:
            raise InputError(f"{path} is not a pcap or pcapng capture") from error
        link = _LINKS.get(reader.datalink(), dpkt.ip.IP)
        for time_s, frame in reader:
            if stump.torn or not frame:
                raise EOFError
            try:
                layer = link(frame)
            except dpkt.UnpackError:
                continue
            ip = layer if link is dpkt.ip.IP else layer.data
            if isinstance(ip, dpkt.ip.IP) and isinstance(ip.data, dpkt.udp.UDP) and is_data_packet(ip.data.data):
                yield f"{socket.inet_ntoa(ip.src)}:{ip.data.dport}", (round(time_s * 10**6) * 1000, ip.data.data)
        if stump.torn or stump.end < stump.size:
            raise EOFError


def _choose_sender(path: Path, senders: list[str], wanted: str) -> str:
    if not senders:
        raise InputError(f"{path} holds no Velodyne data packets (UDP payloads of 1206 bytes)")
    if len(senders) > 1 and wanted not in senders:
        flags = "".join(f"\n  --lidar-topic {sender}" for sender in senders)
        raise InputError(f"{path} holds packets of several Velodynes. Add one of:{flags}")
    return wanted if wanted in senders else senders[0]
