"""The namespaces, and the radio between them: a hub in this process, since not every kernel has netem."""

import os
import random
import select
import shutil
import socket
import subprocess
import sys
import threading

_UNSHARE = ["unshare", "--map-root-user", "--net"]
_OPEN_TAP = """
import fcntl, os, socket, struct
TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x2, 0x1000
tap = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", b"radio", IFF_TAP | IFF_NO_PI))
socket.send_fds(socket.socket(fileno=0), [b"tap"], [tap])
"""


def obstacle():
    """Why there can be no such network here; empty if there can."""
    if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
        return f"needs {' and '.join(missing)}"
    trial = subprocess.run([*_UNSHARE, "ip", "tuntap", "add", "mode", "tap"], capture_output=True, text=True)
    return f"cannot make a network namespace with a TAP device: {trial.stderr.strip()}" if trial.returncode else ""


class Namespace:
    """It starts with only a loopback, and has no way to any real network."""

    def __init__(self):
        command = [*_UNSHARE, "sh", "-c", "ip link set lo up && echo up && cat"]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline() == b"up\n"

    def inside(self, *command):
        return ["nsenter", f"--target={self._holder.pid}", "--user", "--net", "--preserve-credentials", *command]

    def plug_in(self, address):
        """Gives it an interface, and returns the other end."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            subprocess.run(self.inside(sys.executable, "-S", "-c", _OPEN_TAP), stdin=theirs, check=True)
            (tap,) = socket.recv_fds(ours, 3, 1)[1]
        steps = f"ip address add {address}/24 dev radio && ip link set radio up"
        subprocess.run(self.inside("sh", "-c", steps), check=True)
        return tap

    def close(self):
        self._holder.communicate()


class Air:
    """Passes each Ethernet frame to every other interface, but for the share `loss`. Discovery and ARP suffer too."""

    def __init__(self):
        self.loss = 0.0
        self.frames = []
        """All that were sent."""
        self._taps, self._open, self._random = [], True, random.Random(0)
        self._thread = threading.Thread(target=self._relay)
        self._thread.start()

    def connect(self, tap):
        self._taps = [*self._taps, tap]

    def close(self):
        self._open = False
        self._thread.join()
        for tap in self._taps:
            os.close(tap)

    def _relay(self):
        while self._open:
            for tap in select.select(self._taps, [], [], 0.05)[0]:
                self.frames.append(frame := os.read(tap, 65536))
                for other in self._taps:
                    if other != tap and self._random.random() >= self.loss:
                        os.write(other, frame)
