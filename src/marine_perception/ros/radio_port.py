"""The one process on the fleet's domain. It carries packets between that and its standard input, a socket.

It holds no key, reads no packet, and offers no service or parameter. Its argument is the vessel's name; with an empty
one it publishes nothing.
"""

import contextlib
import re
import socket
import struct
import sys
import threading
from types import SimpleNamespace
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy

from marine_perception.link.envelope import MAX_PACKET_BYTES
from marine_perception.messages import Packet
from marine_perception.ros.convert import ros_type
from marine_perception.ros.session import Session

PACKET, ROLL = b"p", b"r"
"""The first byte of what the port passes in."""
RADIO = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)

_TOPIC = re.compile(r"/fleet/[A-Za-z_]\w*/packets", re.ASCII)
"""A topic for each sender, since a reader of one shared topic discards the samples of the slower clock."""
_MAX_SENDERS = 64
_LOOK_S = 0.25
_CDR = struct.Struct("<4sI")
"""What comes before the payload in a serialised `Packet`. Taken raw, no stranger's bytes can fail to deserialise."""
_LITTLE_ENDIAN = b"\0\1\0\0"


class Roll(NamedTuple):
    """Who is on the domain, by DDS's word, which anyone could give."""

    senders: int
    listeners: int
    namesakes: int


class _BareNode(Node):
    """Without the services, the log and the parameter events that rclpy gives a node."""

    def __init__(self, name: str) -> None:
        quiet = [Parameter("start_type_description_service", value=False)]
        super().__init__(name, enable_rosout=False, start_parameter_services=False, parameter_overrides=quiet)

    def create_publisher(self, kind: Any, topic: str, *arguments: Any, **options: Any) -> Any:
        if topic == "/parameter_events":  # rclpy has no switch for these.
            return SimpleNamespace(publish=lambda _: None)
        return super().create_publisher(kind, topic, *arguments, **options)


class Port:
    def __init__(self, vessel: str, inside: socket.socket) -> None:
        self._inside, self._topic = inside, f"/fleet/{vessel}/packets"
        self.node = _BareNode(f"link_{vessel}" if vessel else "shore")
        self._outlet = self.node.create_publisher(ros_type(Packet), self._topic, RADIO) if vessel else None
        self._senders: dict[str, Any] = {}
        self.node.create_timer(_LOOK_S, self._look_round)

    def carry_out(self) -> None:
        """Returns when the other end of the socket is closed."""
        with contextlib.suppress(ConnectionError):
            while payload := self._inside.recv(MAX_PACKET_BYTES):
                if self._outlet:
                    self._outlet.publish(_CDR.pack(_LITTLE_ENDIAN, len(payload)) + payload)

    def _carry_in(self, data: bytes) -> None:
        size = int.from_bytes(data[4 : _CDR.size], "little")
        self._tell(PACKET + data[_CDR.size : _CDR.size + min(size, MAX_PACKET_BYTES + 1)])

    def _look_round(self) -> None:
        topics = [topic for topic, _ in self.node.get_topic_names_and_types() if _TOPIC.fullmatch(topic)]
        live = [topic for topic in topics if topic != self._topic and self.node.count_publishers(topic)]
        for topic in live:
            if topic not in self._senders:
                self._subscribe(topic, live)
        listeners = self._outlet.get_subscription_count() if self._outlet else 0
        namesakes = max(self.node.count_publishers(self._topic) - 1, 0) if self._outlet else 0
        self._tell(ROLL + bytes(min(count, 255) for count in Roll(len(live), listeners, namesakes)))

    def _subscribe(self, topic: str, live: list[str]) -> None:
        """A subscription outlasts its sender, who is then heard sooner on coming back, until its place is needed."""
        if len(self._senders) == _MAX_SENDERS and (gone := self._senders.keys() - live):
            self.node.destroy_subscription(self._senders.pop(gone.pop()))
        if len(self._senders) < _MAX_SENDERS:
            self._senders[topic] = self.node.create_subscription(
                ros_type(Packet), topic, self._carry_in, RADIO, raw=True
            )

    def _tell(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            self._inside.send(data, socket.MSG_DONTWAIT)


def main(vessel: str) -> None:
    def carry_out() -> None:
        try:
            port.carry_out()
        finally:
            session.stop()

    with Session(["--ros-args", "--disable-external-lib-logs"]) as session:
        port = Port(vessel, socket.socket(fileno=0))
        session.callback(port.node.destroy_node)
        session.executor.add_node(port.node)
        session.callback(session.executor.remove_node, port.node)
        threading.Thread(target=carry_out, daemon=True).start()
        session.run()


if __name__ == "__main__":
    main(sys.argv[1])
