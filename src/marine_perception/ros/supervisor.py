"""Runs a launch's processes where `ros2 launch` is missing."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from marine_perception.errors import MarinePerceptionError
from marine_perception.ros.plan import NODE_MODULE, RVIZ, Process, verdict

GRACE_S = 60.0
"""For a node to finish what it writes."""


def supervise(processes: Sequence[Process]) -> None:
    """Returns when the replay has ended. However it is left, no process outlives it."""
    children: dict[subprocess.Popen[bytes], Process] = {}
    try:
        for process in processes:
            program = [RVIZ] if process.executable == RVIZ else [sys.executable, "-m", NODE_MODULE, process.executable]
            # In a session of its own it hears Ctrl-C only from us, and so never in the middle of Python's start.
            child = subprocess.Popen(
                [*program, *process.arguments], env=os.environ | process.environment, start_new_session=True
            )
            children[child] = process
        while (failure := _first_verdict(children)) is None:
            time.sleep(0.1)
    finally:
        _stop(list(children))
    if failure:
        raise MarinePerceptionError(failure)


def _first_verdict(children: "dict[subprocess.Popen[bytes], Process]") -> str | None:
    verdicts = (verdict(process, child.returncode) for child, process in children.items() if child.poll() is not None)
    return next((each for each in verdicts if each is not None), None)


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
