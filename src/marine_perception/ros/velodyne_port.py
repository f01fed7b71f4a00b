"""A Velodyne with no driver: its UDP packets, cut into turns and published as its driver would publish them."""

import errno
import socket
import struct
import time
from typing import Any

import numpy as np

from marine_perception.errors import SetupError
from marine_perception.ingest.velodyne import PACKET_BYTES, Packet, is_data_packet
from marine_perception.io import cdr
from marine_perception.io.captures import LONGEST_TURN_NS, Cutter
from marine_perception.messages.health import ERROR, OK, WARN, Vital, vital
from marine_perception.ros.convert import named_type
from marine_perception.ros.sensors import USUAL_TOPICS
from marine_perception.ros.session import RELIABLE, Session, SessionNode
from marine_perception.settings import Settings

FRAME = "velodyne"
_POLL_S = 0.005
_SO_TIMESTAMPNS = 35
"""Linux then stamps each packet as it arrives, however late it is read."""
_TIMESPEC = struct.Struct("@ll")
_MOST_PACKETS = 3000
"""In one turn. A VLS-128 sends 2,500 at its slowest, with dual returns."""
_SILENCE_NS = 1_000_000_000


class VelodynePort(SessionNode):
    """It follows one sender, and takes another only once that one is silent."""

    def __init__(self, session: Session, settings: Settings) -> None:
        super().__init__(session, "velodyne")
        self._address = settings.lidar.udp_address, settings.lidar.udp_port
        self._socket = session.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**22)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self._bound = self._bind()
        self._cutter, self._sender, self._heard_ns, self._stranger_ns = Cutter(), "", 0, 0
        self._turn: list[Packet] = []
        topic = settings.topics.lidar or USUAL_TOPICS[cdr.PACKETS][1]
        self._scans = self.create_publisher(named_type(cdr.PACKETS), topic, RELIABLE)
        self.every(_POLL_S, self._poll)

    def vitals(self) -> list[Vital]:
        now_ns, (address, port) = time.time_ns(), self._address
        if not self._bound:
            return [vital("velodyne", ERROR, f"this computer has no address {address}; is the cable in?")]
        if now_ns - self._heard_ns > _SILENCE_NS:
            return [vital("velodyne", ERROR, f"no packets come to {address}:{port}; is the Velodyne sending there?")]
        if now_ns - self._stranger_ns < _SILENCE_NS:
            return [vital("velodyne", WARN, f"another Velodyne than {self._sender} sends to port {port}")]
        return [vital("velodyne", OK, f"packets come from {self._sender}")]

    def _bind(self) -> bool:
        """The address may come up later, as it does when the Velodyne is switched on after the computer."""
        try:
            self._socket.bind(self._address)
        except OSError as error:
            place = "{}:{}".format(*self._address)
            if error.errno != errno.EADDRNOTAVAIL:
                raise SetupError(f"cannot listen on {place} ({error.strerror}); does a Velodyne driver run?") from error
            self.get_logger().warning(f"Waiting for {place}; see lidar.udp_address", throttle_duration_sec=10)
            return False
        return True

    def _poll(self) -> None:
        self._bound = self._bound or self._bind()
        for _ in range(_MOST_PACKETS):
            try:
                payload, notes, _, (sender, _) = self._socket.recvmsg(PACKET_BYTES + 1, 64)
            except BlockingIOError:
                if self._turn and time.time_ns() - self._heard_ns > LONGEST_TURN_NS:
                    self._publish()
                return
            if is_data_packet(payload):
                seconds, nanoseconds = _TIMESPEC.unpack(notes[0][2])
                self._take(sender, (seconds * 10**9 + nanoseconds, payload))

    def _take(self, sender: str, packet: Packet) -> None:
        if sender != self._sender and abs(packet[0] - self._heard_ns) < _SILENCE_NS:
            self._stranger_ns = packet[0]
            return
        self._sender, self._heard_ns = sender, packet[0]
        if (self._cutter.starts_turn(packet) or len(self._turn) >= _MOST_PACKETS) and self._turn:
            self._publish()
        self._turn.append(packet)

    def _publish(self) -> None:
        types: dict[str, Any] = cdr.typestore().types
        packets = [
            types["velodyne_msgs/msg/VelodynePacket"](cdr.header(time_ns, "").stamp, np.frombuffer(payload, np.uint8))
            for time_ns, payload in self._turn
        ]
        scan = types[cdr.PACKETS](cdr.header(self._turn[0][0], FRAME), packets)
        self._scans.publish(bytes(cdr.typestore().serialize_cdr(scan, cdr.PACKETS)))
        self._turn = []
