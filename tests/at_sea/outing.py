"""Two vessels and a shore station, each launched as a user would, and a record of all that they said."""

import contextlib
import os
import sys
import time
from collections import defaultdict
from multiprocessing import Pipe
from pathlib import Path

import psutil

from at_sea.air import Air, Namespace
from marine_perception.link.key import write_key

ADDRESSES = {"alpha": "192.0.2.1", "bravo": "192.0.2.2", "shore": "192.0.2.3"}
STEP_S = 0.1
PATIENCE_S = 300


class Computer:
    def __init__(self, name, folder):
        self.name, self.namespace = name, Namespace()
        self.key_file, self.log, self._params = (folder / f"{name}.{suffix}" for suffix in ("key", "log", "yaml"))
        # One list for both vessels, their own addresses included. They do not name the station.
        self._params.write_text(f"link:\n  key_file: {name}.key\n  peers: [{ADDRESSES['alpha']}, {ADDRESSES['bravo']}]")
        self.heard = defaultdict(list)
        """By topic: the step, and the message."""
        self._started, self._crewed = [], False

    def start(self):
        tests = str(Path(__file__).parents[1])
        environment = os.environ | {"ROS_DOMAIN_ID": "0", "ROS_PYTHON_CHECK_FIELDS": "1"}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [tests, os.environ.get("PYTHONPATH")]))
        launch = (
            "launch",
            "shore" if self.name == "shore" else "usv",
            f"namespace:={self.name}",
            f"params:={self._params}",
        )
        self._orders, theirs = Pipe()
        with self.log.open("a") as log, theirs:
            for words, orders in (
                (("marine_perception", *launch), None),
                (("at_sea.crew", self.name), theirs.fileno()),
            ):
                command = self.namespace.inside(sys.executable, "-m", *words)
                self._started.append(psutil.Popen(command, stdin=orders, stdout=log, stderr=log, env=environment))

    def order(self, step):
        """Returns whether the crew is up, and so will report."""
        assert all(each.poll() is None for each in self._started), self.log.read_text()
        if self._started and not self._crewed and self._orders.poll():
            self._crewed = self._orders.recv() == []
        if self._crewed:
            self._orders.send(step)
        return self._crewed

    def collect(self, step):
        try:
            for topic, message in self._orders.recv():
                self.heard[topic].append((step, message))
        except EOFError:
            self._started[1].wait()
            raise AssertionError(self.log.read_text()) from None

    def since(self, step, topic):
        return [message for when, message in self.heard[topic] if when >= step]

    def process(self, word):
        """The process of its launch that has this word in its command."""
        return next(each for each in self._started[0].children(recursive=True) if word in each.cmdline())

    def cut_power(self):
        for process in [each for first in self._started for each in (first, *first.children(recursive=True))]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        for process in self._started:
            process.wait()
        self._started, self._crewed = [], False


class Outing:
    def __init__(self, folder):
        self.air, self.step = Air(), 0
        self.computers = self.alpha, self.bravo, self.shore = [Computer(name, folder) for name in ADDRESSES]
        self.cut_off = set()
        """The stamps of scans that were under way when the power went."""
        write_key(folder / "fleet.key")
        self.key = (folder / "fleet.key").read_text()
        for computer in self.computers:
            computer.key_file.touch(0o600)
            computer.key_file.write_text(self.key)

    def plug_in(self, computer):
        self.air.connect(computer.namespace.plug_in(ADDRESSES[computer.name]))

    def cut_power(self, computer):
        self.cut_off.update(computer.since(self.step - 1, "scan"))
        computer.cut_power()

    def sail(self, seconds):
        """By the scans' stamps, and never faster than real time."""
        for _ in range(round(seconds / STEP_S)):
            due_s = time.monotonic() + STEP_S
            for computer in [each for each in self.computers if each.order(self.step)]:
                computer.collect(self.step)
            self.step += 1
            time.sleep(max(due_s - time.monotonic(), 0))

    def sail_until(self, condition, limit_s=PATIENCE_S):
        """Returns the seconds that it took, by the scans' stamps."""
        start = self.step
        while not condition(start):
            assert (self.step - start) * STEP_S < limit_s, "\n".join(each.log.read_text() for each in self.computers)
            self.sail(STEP_S)
        return (self.step - start) * STEP_S

    def close(self):
        for computer in self.computers:
            computer.cut_power()
            computer.namespace.close()
        self.air.close()
