"""The ROS graph under faults, over a long replay, and with a dense LiDAR. Prints the tables of docs/health.md."""

import argparse
import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.tables import print_table
from marine_perception.io.bag_writer import write_bag
from marine_perception.messages.health import ERROR, OK, WARN
from marine_perception.resources import resource
from marine_perception.ros import interfaces, network
from marine_perception.ros.sensors import USUAL_TOPICS
from marine_perception.simulation.bags import save
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario

interfaces.load()

from rclpy.qos import QoSProfile, ReliabilityPolicy  # noqa: E402

from marine_perception.ros.session import Session  # noqa: E402
from tests.live_drivers import Drivers, Message, recorded, repeated, stamp_of  # noqa: E402

DEMO = resource("demo/bag")
NAMED_S, RETURNED_S = 1.0, 10.0
SETTLED_S = 300.0
"""Of the recording; memory may grow until then."""


@contextlib.contextmanager
def launched(*words: str) -> Iterator["subprocess.Popen[bytes]"]:
    command = [sys.executable, "-m", "marine_perception", "launch", *words]
    with subprocess.Popen(command, stdout=sys.stderr) as launch:
        try:
            yield launch
        finally:
            launch.terminate()


@contextlib.contextmanager
def live(messages: Sequence[Message], *words: str, **options: Any) -> Iterator[tuple[Drivers, int]]:
    """A live vessel that has started to see, and its launcher's process id."""
    with Session() as session:
        drivers = Drivers(session, messages, **options)
        with launched("usv", f"namespace:={drivers.vessel}", f"fleet_domain:={network.claim_free()}", *words) as launch:
            drivers.run_until(lambda: drivers.level("process link") == OK and "tracker" in drivers.statuses)
            drivers.run_for(1.0)
            drivers.start()
            drivers.run_until(lambda: drivers.sees(0))
            yield drivers, launch.pid


def children(launcher: int) -> dict[str, int]:
    """Process ids by vessel and executable."""
    found = {}
    for pid in map(int, Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()):
        words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
        vessel = [word.removeprefix("--vessel=") for word in words if word.startswith("--vessel=")]
        found[".".join([*vessel, *words[3:4]])] = pid
    return found


def faults(args: argparse.Namespace, folder: Path) -> list[str]:
    delays = {}
    with live(recorded(DEMO), f"out:={folder}", f"composed:={not args.separate}") as (drivers, launcher):
        for sensor in ("lidar", "imu", "gnss"):
            delays[f"{sensor} stops"] = _stop_input(drivers, sensor)
        for label, pid in children(launcher).items():
            delays[f"{label.split('.')[-1]} is killed"] = _kill(drivers, f"process {label.split('.')[-1]}", pid)
    rows = [{"Fault": k, "Named, s": f"{a:.2f}", "Back, s": f"{b:.2f}"} for k, (a, b) in delays.items()]
    print_table("From the fault to /diagnostics, and from its end to a fresh result", rows)
    return [fault for fault, (named_s, back_s) in delays.items() if named_s > NAMED_S or back_s > RETURNED_S]


def _stop_input(drivers: Drivers, sensor: str) -> tuple[float, float]:
    drivers.run_until(lambda: drivers.level(sensor) in (OK, WARN))
    drivers.stopped.add(sensor)
    named_s = drivers.run_until(lambda: drivers.level(sensor) == ERROR)
    drivers.run_for(3.5)
    drivers.stopped.clear()
    since = len(drivers.stamps)
    return named_s, drivers.run_until(lambda: drivers.sees(since) and drivers.results[-1].pose)


def _kill(drivers: Drivers, name: str, pid: int) -> tuple[float, float]:
    """The process is back when it has a pulse again and the vessel sees."""
    drivers.run_until(lambda: drivers.level(name) == OK)
    os.kill(pid, signal.SIGKILL)
    since = len(drivers.stamps)
    named_s = drivers.run_until(lambda: drivers.level(name) == ERROR)
    back_s = drivers.run_until(lambda: drivers.figure(name, "pid") != str(pid) and drivers.sees(since))
    drivers.run_for(1.0)
    return named_s, named_s + back_s


def endurance(args: argparse.Namespace, folder: Path) -> list[str]:
    sent = _write_long_bag(folder / "bag", args.minutes * 60)
    results, samples = folder / "out/results.jsonl", []
    with launched("dual_usv", f"bag:={folder / 'bag'}", f"out:={folder / 'out'}", f"rate:={args.rate}") as launch:
        while not results.exists() and launch.poll() is None:
            time.sleep(1.0)
        with results.open("rb") as file:
            lines = 0
            while lines < 0.999 * len(sent) and launch.poll() is None:
                memory = {label: _memory_mb(pid) for label, pid in children(launch.pid).items()}
                samples.append((lines / len(sent) * args.minutes * 60, memory))
                time.sleep(2.0)
                lines += file.read().count(b"\n")
        status = launch.wait()
    with results.open() as file:
        answers = {(line["vessel"], line["stamp_ns"]): line["status"] for line in map(json.loads, file)}
    dropped = sum(answers.get(scan, "blind") == "blind" for scan in sent)
    print(f"\n{len(sent):,} scans, {dropped} without a result or blind; {dict(Counter(answers.values()))}")
    return [f"{dropped} scans dropped"] * bool(dropped) + [f"status {status}"] * bool(status) + _growth(samples)


def _write_long_bag(path: Path, seconds: float) -> list[tuple[str, int]]:
    """The demo scene, repeated. Returns its scans."""
    messages, scans = recorded(DEMO), []
    start_ns = messages[0].arrival_ns
    laps = itertools.takewhile(lambda each: each.arrival_ns < start_ns + seconds * 1e9, repeated(messages, start_ns))

    def records() -> Iterator[tuple[str, str, int, bytes]]:
        yield "/tf_static", messages[0].msgtype, start_ns, messages[0].data
        for each in laps:
            scans.extend([(each.vessel, stamp_of(each.data))] * (each.sensor == "lidar"))
            yield f"/{each.vessel}/{USUAL_TOPICS[each.msgtype][1]}", each.msgtype, each.arrival_ns, each.data

    write_bag(path, records())
    return scans


def _growth(samples: list[tuple[float, dict[str, tuple[float, float]]]]) -> list[str]:
    """Prints memory over time, and names the processes whose own grew by over 5% once they had settled."""
    end_s = samples[-1][0]
    marks_s = [60.0, *range(round(SETTLED_S), round(end_s) - 60, 300), end_s]
    shown = [min(samples, key=lambda sample: abs(sample[0] - mark_s)) for mark_s in marks_s]
    rows = [
        {"Minute": f"{at_s / 60:.0f}"} | {label: f"{total:.0f} ({own:.0f})" for label, (total, own) in memory.items()}
        for at_s, memory in shown
    ]
    print_table("Resident memory, and without shared libraries, MB", rows)
    return [f"{label} grows" for label, (_, own) in shown[-1][1].items() if own > 1.05 * shown[1][1][label][1]]


def _memory_mb(pid: int) -> tuple[float, float]:
    """The system may page libraries out, which would hide growth; so the second figure leaves them out."""
    resident, shared = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
    page_mb = os.sysconf("SC_PAGE_SIZE") / 1e6
    return resident * page_mb, (resident - shared) * page_mb


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def dense(args: argparse.Namespace, folder: Path) -> list[str]:
    messages = recorded(_write_dense_bag(folder, args.water))
    qos = QoSProfile(depth=5, reliability=ReliabilityPolicy[args.qos.upper()])
    with live(messages, lidar_qos=qos) as (drivers, launcher):
        processes, first = children(launcher), len(drivers.stamps)
        before = {label: _cpu_s(pid) for label, pid in processes.items()}
        drivers.run_for(args.seconds)
        sent = list(drivers.stamps)
        cpu_s = {label: _cpu_s(pid) - before[label] for label, pid in processes.items()}
        drivers.run_for(2.0)
    seen = {each.stamp_ns: each.returns for each in drivers.results if each.status != "blind"}
    dropped, answered = sum(each not in seen for each in sent), sum(each in seen for each in sent[first:])
    size_mb = max(len(each.data) for each in messages) / 1e6
    print(f"\n{len(sent)} clouds of {size_mb:.1f} MB, with up to {max(seen.values()):,} returns; {dropped} unanswered")
    print("Diagnostics:", ", ".join(f"{kind} {drivers.figure('lidar', kind)}" for kind in ("dropped", "lost")))
    print_table("CPU time per answered scan, ms", [{label: f"{s * 1e3 / answered:.1f}" for label, s in cpu_s.items()}])
    timed = {name: float(text) for name in drivers.statuses if (text := drivers.figure(name, "latency_s"))}
    print_table("Elapsed time, ms; for lidar, to the result", [{name: f"{s * 1e3:.0f}" for name, s in timed.items()}])
    return [f"{dropped} scans dropped"] * bool(dropped)


def _write_dense_bag(folder: Path, water: str) -> Path:
    """An OS1-128 in a harbour, in its driver's layout: 128 x 1024 points of 48 bytes."""
    scenario = Scenario(FIRST_SCORING_SEED, 4, place="harbour", lidars=("OS1-128", "VLP-16"))
    return save(simulate(replace(scenario, water=water) if water else scenario), folder, "organised")[0]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.graph", description=__doc__)
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("faults", help="stop each input and kill each process of a live vessel")
    part.add_argument("--separate", action="store_true", help="with a process for each node")
    part.set_defaults(run=faults)
    part = parts.add_parser("endurance", help="replay two vessels for a long time")
    part.add_argument("--minutes", type=float, default=30.0)
    part.add_argument("--rate", default="inf")
    part.set_defaults(run=endurance)
    part = parts.add_parser("dense", help="feed a live vessel 6 MB clouds at 10 Hz")
    part.add_argument("--seconds", type=float, default=20.0)
    part.add_argument("--qos", choices=("best_effort", "reliable"), default="best_effort")
    part.add_argument("--water", default="", help="as in `simulate`; carpet gives the most returns")
    part.set_defaults(run=dense)
    args = parser.parse_args()
    os.environ.update(network.local_environment(), ROS_DOMAIN_ID=str(network.claim_free()))
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}. The input is simulated.")
    with tempfile.TemporaryDirectory() as folder:
        unmet = args.run(args, Path(folder))
    print("\n" + ("\n".join(f"NOT MET: {floor}" for floor in unmet) or "Every floor that was measured is met."))
    return bool(unmet)


if __name__ == "__main__":
    sys.exit(main())
