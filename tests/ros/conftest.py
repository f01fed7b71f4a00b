import contextlib
import importlib.util
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import pytest

from marine_perception.ros import interfaces, network

PATIENCE_S = 400

WHEELS_EXIST = (platform.system(), platform.machine()) == ("Linux", "x86_64") and sys.version_info < (3, 14)


@pytest.fixture(scope="session")
def ros():
    """ROS 2 with our messages. Where the wheels exist, its absence is a failure and not a skip."""
    if not WHEELS_EXIST and not importlib.util.find_spec("rclpy"):
        pytest.skip("no ROS 2 is sourced, and its wheels exist for Linux x86-64, up to Python 3.13")
    interfaces.load()


def wait_until(condition, step=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        step()


class Launch:
    """`marine-perception launch`, in a process group of its own as in a terminal."""

    def __init__(self, log, words, domain):
        self._log = log
        command = [sys.executable, "-m", "marine_perception", "launch", *map(str, words)]
        environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_PYTHON_CHECK_FIELDS": "1"}
        with log.open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, env=environment, start_new_session=True)

    @property
    def output(self):
        return self._log.read_text()

    def nodes(self):
        """The executable of each process that the launch started and that still runs, by process id."""
        found = {}
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                words = path.read_text(errors="replace").split("\0")
                if f"--parent={self.process.pid}" in words:
                    found[int(path.parent.name)] = words[3]
        return found

    def wait_for(self, condition, **options):
        wait_until(lambda: condition() or self.process.poll() is not None, **options)
        assert condition(), self.output

    def finish(self):
        status = self.process.wait(PATIENCE_S)
        wait_until(lambda: not self.nodes())
        assert "Traceback" not in self.output, self.output
        return status


@pytest.fixture
def launch(ros, tmp_path):
    """Starts launches, by default on a domain that no other launch holds."""
    started = []

    def start(*words, domain=None):
        domain = network.claim_free() if domain is None else domain
        started.append(Launch(tmp_path / f"launch{len(started)}.log", words, domain))
        return started[-1]

    yield start
    for each in started:
        each.process.terminate()
        each.process.wait(PATIENCE_S)
