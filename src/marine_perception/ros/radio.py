"""A node's end of the radio. The other end, on the fleet's domain, is a process of its own: `radio_port.py`.

A process has one Fast DDS profile, and looks for interfaces only once. So the port alone is given the radio's
interface, and it is replaced when that interface is new. If it blocks or dies, packets are lost and nothing waits.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from pathlib import Path

from marine_perception.link.envelope import MAX_PACKET_BYTES
from marine_perception.link.vitals import JOINING, LOCAL, ON_AIR, WAITING
from marine_perception.ros import network, radio_port, routes
from marine_perception.ros.session import SessionNode

_DRAIN_S, _TEND_S = 0.02, 0.5
_MOST_AT_ONCE = 200
"""A flood of packets must leave the node time for its scans."""
_HUNG_TENDS = 120
"""A port that has said nothing for this many looks is replaced."""
_RETRY_S = 2.0
_NO_FALLBACK = {"FASTDDS_BUILTIN_TRANSPORTS": "NONE", "SKIP_DEFAULT_XML_FILE": "1"}
"""If Fast DDS cannot read a profile it only logs that, and would then use every interface."""


class Radio:
    """With no `peers` it stays on this computer. With no `vessel` it only listens."""

    def __init__(
        self, node: SessionNode, vessel: str, domain: int, peers: Collection[str], deliver: Callable[[bytes], None]
    ) -> None:
        self.roll: radio_port.Roll | None = None
        """The port's last word on who is there."""
        self._vessel, self._domain, self._peers, self._deliver = vessel, domain, peers, deliver
        self._log = node.get_logger()
        self._port: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._addresses: set[str] = set()
        self._scratch = contextlib.ExitStack()
        """Holds the port's profile until it has been read."""
        self._quiet_tends, self._retry_s = 0, 0.0
        node.session.callback(self._close, patience_s=2.0)
        node.every(_DRAIN_S, self._drain)
        node.every(_TEND_S, self._tend)
        self._tend()

    @property
    def state(self) -> str:
        if self._peers and not self._addresses:
            return WAITING
        return JOINING if self.roll is None else ON_AIR if self._peers else LOCAL

    def send(self, payload: bytes) -> None:
        if self._port and self.roll is not None:
            with contextlib.suppress(OSError):
                self._port[1].send(payload)

    def _drain(self) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            for _ in range(_MOST_AT_ONCE):
                if not (self._port and (data := self._port[1].recv(MAX_PACKET_BYTES + 2))):
                    return
                if data[:1] == radio_port.PACKET:
                    self._deliver(data[1:])
                else:
                    self.roll, self._quiet_tends = radio_port.Roll(*data[1:]), 0
                    self._scratch.close()

    def _tend(self) -> None:
        addresses = routes.own_addresses(self._peers) if self._peers else set()
        self._quiet_tends += 1
        if self._port and (self._port[0].poll() is not None or self._quiet_tends > _HUNG_TENDS):
            self._log.warning("The link's port on the fleet's network has died, or hangs; starting it again")
            self._close()
        if addresses and addresses != self._addresses:
            self._close()
        self._addresses = addresses
        if not self._port and (addresses or not self._peers) and time.monotonic() >= self._retry_s:
            self._open()

    def _open(self) -> None:
        environment = os.environ | network.local_environment() | _NO_FALLBACK | {"ROS_DOMAIN_ID": str(self._domain)}
        if self._peers:
            self._log.info(f"Joining the fleet's network from {', '.join(sorted(self._addresses))}")
            profile = Path(self._scratch.enter_context(tempfile.TemporaryDirectory()), "radio.xml")
            profile.write_text(routes.radio_profile(self._addresses, self._peers, self._domain), "utf-8")
            environment[network.PROFILE] = str(profile)
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        ours.setblocking(False)
        with theirs:
            command = [sys.executable, "-m", radio_port.__name__, self._vessel]
            self._port = subprocess.Popen(command, stdin=theirs.fileno(), env=environment, start_new_session=True), ours
        self._quiet_tends, self._retry_s = 0, time.monotonic() + _RETRY_S

    def _close(self, patience_s: float = 0.0) -> None:
        """The port ends when its socket does. Given time, it first takes leave of its partners."""
        if self._port:
            (process, ours), self._port, self.roll = self._port, None, None
            ours.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(patience_s)
            process.kill()
            process.wait()
        self._scratch.close()
