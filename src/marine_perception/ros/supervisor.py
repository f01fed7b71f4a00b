"""Runs a launch's processes where `ros2 launch` is missing."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from marine_perception.errors import MarinePerceptionError
from marine_perception.ros.plan import NODE_MODULE, RVIZ, Process, successor, verdict

GRACE_S = 60.0
"""For a node to finish what it writes."""


class _Child:
    """One process of the plan, through all its lives."""

    def __init__(self, process: Process) -> None:
        self.running: subprocess.Popen[bytes] | None = None
        self._process, self._start_s = process, time.monotonic()

    def tend(self) -> str | None:
        """Starts it if that is due, and gives the verdict on its end."""
        process, lived_s = self._process, time.monotonic() - self._start_s
        if self.running is None:
            self.running = _start(process) if lived_s >= 0 else None
        elif (status := self.running.poll()) is not None:
            if (failure := verdict(process, status)) is not None or not process.live:
                return failure
            self.running, self._process = None, successor(process, status, lived_s)
            self._start_s = time.monotonic() + self._process.pause_s
        return None


def supervise(processes: Sequence[Process]) -> None:
    """Returns when the replay has ended. However it is left, no process outlives it."""
    children = [_Child(process) for process in processes]
    try:
        while (failure := _first_verdict(children)) is None:
            time.sleep(0.1)
    finally:
        _stop([child.running for child in children if child.running])
    if failure:
        raise MarinePerceptionError(failure)


def _start(process: Process) -> "subprocess.Popen[bytes]":
    """In a session of its own it hears Ctrl-C only from us, and so never in the middle of Python's start."""
    program = [RVIZ] if process.executable == RVIZ else [sys.executable, "-m", NODE_MODULE, process.executable]
    return subprocess.Popen(
        [*program, *process.arguments], env=os.environ | process.environment, start_new_session=True
    )


def _first_verdict(children: list[_Child]) -> str | None:
    return next((each for each in map(_Child.tend, children) if each is not None), None)


def _stop(children: "list[subprocess.Popen[bytes]]") -> None:
    """A second Ctrl-C does not wait."""
    deadline = time.monotonic() + GRACE_S
    try:
        for child in children:
            child.send_signal(signal.SIGTERM)
        while time.monotonic() < deadline and any(child.poll() is None for child in children):
            time.sleep(0.02)
    finally:
        for child in children:
            child.kill()
            child.wait()
