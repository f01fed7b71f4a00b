"""Which processes a launch starts. `ros2 launch` and `marine-perception launch` both follow this.

`ros2` runs on the system's Python, which may lack our dependencies. So this module and those it imports need only the
standard library, and what takes more is asked of the nodes' Python.
"""

import dataclasses
import json
import logging
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from marine_perception.errors import MarinePerceptionError, SettingsError, SetupError
from marine_perception.resources import resource
from marine_perception.ros import network
from marine_perception.ros.arguments import Arguments

NODE_MODULE = "marine_perception.cli.node"
RVIZ = "rviz2"
VESSEL, OUTPUTS, HEALTH, RECORDER, VELODYNE, SHORE = "vessel", "outputs", "health", "recorder", "velodyne", "shore"
"""Executables that are not stages."""
REFUSED = os.EX_CONFIG
"""The status of a process that cannot run as it was asked to, so that starting it again is no use."""
_SETTLED_S = 30.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 3.0
_RVIZ_AFLOAT = "launch/fleet.rviz", ("usv_a", "usv_b"), ("corrected_points", "markers")
_RVIZ_ASHORE = "launch/shore.rviz", (SHORE,), ("points", "markers")


@dataclass(frozen=True)
class Process:
    executable: str
    """One of our executables, or RVIZ."""
    label: str
    arguments: tuple[str, ...]
    environment: dict[str, str]
    ends_launch: bool = False
    """Its normal exit ends the launch; that of any other node is a failure."""
    live: bool = False
    """It is started again when it dies."""
    pause_s: float = 0.0
    """To wait before starting it."""


def plan(launch: str, given: Arguments, python: str) -> list[Process]:
    """Checks the input and the parameters, builds the messages if need be, and claims the DDS domains."""
    if given.rviz and not shutil.which(RVIZ):
        raise SetupError("rviz:=true needs rviz2, which the ROS wheels lack; report.html shows the same run")
    demo, ashore = launch == "dual_usv" and not given.bag, launch == SHORE
    given = dataclasses.replace(given, namespace=given.namespace or SHORE * ashore)
    job = _options(
        bag=given.bag, params=given.params, format=given.format, out=given.out, overwrite=given.overwrite, demo=demo
    )
    job += _options(vessel=given.namespace.replace("/", "_"))
    survey = _survey(python, (*job, *_options(record=given.record, ashore=ashore)))
    vessels, replayed = survey["vessels"], demo or bool(given.bag)
    domain, fleet_domain = _domains(given, replayed)
    environment = {"ROS_DOMAIN_ID": str(domain)}
    shared = _options(parent=os.getpid(), fleet_domain=fleet_domain, replayed=vessels if replayed else ())
    namespaces = {vessel: f"/{vessel if replayed else given.namespace}" for vessel in vessels}
    names = [SHORE] if ashore else _executables(given, survey, replayed)
    own = _options(params=given.params, recorded=replayed or bool(given.out), record=given.record)
    jobs = {name: job if name == RECORDER else own for name in names} | {HEALTH: _options(watch=names)}
    processes = [
        Process(name, f"{vessel}.{name}", (*shared, *words, *_place(vessel, namespace)), environment, live=not replayed)
        for vessel, namespace in namespaces.items()
        for name, words in jobs.items()
    ]
    if replayed:
        processes.append(Process("replay", "replay", (*shared, *job, f"--rate={given.rate}"), environment, True))
    if given.rviz:
        local = network.local_environment() if replayed or not os.environ.get(network.PROFILE) else {}
        processes.append(Process(RVIZ, RVIZ, tuple(rviz_arguments(namespaces, ashore=ashore)), environment | local))
    return processes


def _executables(given: Arguments, survey: dict[str, Any], replayed: bool) -> list[str]:
    """Those of one vessel, but for the one that watches them."""
    names = [VESSEL, "link"] if given.composed else [*survey["stages"], OUTPUTS]
    return names if replayed else names + [VELODYNE] * survey["reads_port"] + [RECORDER] * bool(given.out)


def _options(**values: Any) -> tuple[str, ...]:
    """As `--name=value` words, which no shell and no YAML parser reads."""
    words = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words += [flag] * value
        else:
            words += [
                f"{flag}={each}" for each in (value if isinstance(value, tuple | list) else [value]) if each != ""
            ]
    return tuple(words)


def _place(vessel: str, namespace: str) -> tuple[str, ...]:
    return f"--vessel={vessel}", "--ros-args", "--remap", f"__ns:={namespace}", "--"


def _survey(python: str, job: Sequence[str]) -> dict[str, Any]:
    command = [python, "-m", NODE_MODULE, "survey", *job]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as child:
        try:
            answer, _ = child.communicate()
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGTERM)  # With the compilers that it may have started.
            raise
    if child.returncode or not answer:
        raise SetupError(f"{python} could not check the launch; does it have marine-perception's dependencies?")
    survey = json.loads(answer.splitlines()[-1])
    if "error" in survey:
        raise MarinePerceptionError(survey["error"])
    return survey


def _domains(given: Arguments, replayed: bool) -> tuple[int, int]:
    """The vessels' domain and the fleet's. A replay gives way to any other launch, and has a fleet to itself."""
    wanted = network.own_domain()
    if replayed:
        domain = network.claim_free([wanted])
        if domain != wanted:
            logging.getLogger(__name__).warning(
                "Another launch is on domain %d; using ROS_DOMAIN_ID=%d", wanted, domain
            )
        return domain, network.claim_free()
    if wanted == given.fleet_domain:
        raise SettingsError(f"ROS_DOMAIN_ID and fleet_domain:= are both {wanted}; the link needs a domain of its own")
    network.claim(wanted)
    network.claim(given.fleet_domain)
    return wanted, given.fleet_domain


def rviz_arguments(namespaces: dict[str, str], *, ashore: bool = False) -> Iterator[str]:
    """The configuration names the demo's vessels, or `shore`; the first of this launch take their places."""
    configuration, names, topics = _RVIZ_ASHORE if ashore else _RVIZ_AFLOAT
    yield from ("-d", str(resource(configuration)), "-f", f"{next(iter(namespaces))}/map", "--ros-args")
    for shown, namespace in zip(names, namespaces.values(), strict=False):
        for topic in topics:
            yield from ("--remap", f"/{shown}/{topic}:={namespace.rstrip('/')}/{topic}")


def verdict(process: Process, status: int) -> str | None:
    """What the exit of `process` means while the launch runs: None to go on, "" to end well, else why it failed."""
    if process.executable == RVIZ or (process.live and status != REFUSED):
        return None
    if status == 0 and process.ends_launch:
        return ""
    return f"{_ending(process, status)}, so the launch has stopped"


def successor(process: Process, status: int, lived_s: float) -> Process:
    """What takes the place of a live process. One that keeps dying is started less often, but never given up."""
    logging.getLogger(__name__).warning("%s; starting it again", _ending(process, status))
    pause_s = 0.0 if lived_s > _SETTLED_S else 2 * process.pause_s
    arguments = process.arguments if process.pause_s else ("--restarted", *process.arguments)
    return dataclasses.replace(
        process, arguments=arguments, pause_s=min(max(pause_s, _FIRST_PAUSE_S), _LONGEST_PAUSE_S)
    )


def _ending(process: Process, status: int) -> str:
    if status == REFUSED:
        return f"{process.label} cannot start"
    return f"{process.label} " + (f"was killed by signal {-status}" if status < 0 else f"ended with status {status}")
