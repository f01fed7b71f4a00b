"""A live vessel whose inputs stop, whose processes die, and whose LiDAR talks nonsense. Nothing here is timed."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from fuzzed_clouds import fuzzed

from marine_perception.io.results import read_results
from marine_perception.messages.health import ERROR, OK, STALE
from marine_perception.resources import resource
from marine_perception.ros import network
from marine_perception.ros.warm_up import DEMO_BAG


class Boat:
    def __init__(self, graph, drivers):
        self.graph, self.drivers, self.until = graph, drivers, drivers.run_until

    def pids(self):
        return {name: pid for pid, name in self.graph.nodes().items() if f"process {name}" in self.drivers.statuses}

    def result(self, condition):
        """Waits for a result from now on that meets the condition."""
        since = len(self.drivers.results)
        self.until(lambda: any(map(condition, self.drivers.results[since:])))

    def recovers(self):
        """Waits until a scan from now on is answered in full."""
        since, stamps = len(self.drivers.stamps), self.drivers.stamps
        self.result(lambda result: result.status == "ok" and result.obstacles and result.stamp_ns in stamps[since:])

    def kill(self, *names):
        """Stopped first, so that however slow the machine, each is named before its successor can speak."""
        pids = {name: self.pids()[name] for name in names}
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in pids.values():
                os.kill(pid, number)
            self.until(lambda: all(self.drivers.level(f"process {name}") == ERROR for name in names))
        return pids

    def replaced(self, pids):
        figure = self.drivers.figure
        self.until(lambda: all(figure(f"process {name}", "pid") != str(pid) for name, pid in pids.items()))
        self.recovers()


@pytest.fixture
def boat(launch):
    from live_drivers import Drivers, recorded

    from marine_perception.ros.session import Session

    def start(*words):
        drivers = Drivers(session, recorded(resource(DEMO_BAG)))
        drivers.patience_s = 400.0
        graph = launch("usv", "namespace:=usv_a", f"fleet_domain:={network.claim_free()}", *words, domain=domain)
        graph.wait_for(lambda: "ingest]: Ready" in graph.output, step=session.spin)
        drivers.start()
        (started := Boat(graph, drivers)).recovers()
        drivers.run_until(lambda: all(drivers.level(name) == OK for name in drivers.statuses if "process" in name))
        return started

    domain = network.claim_free()
    with mock.patch.dict(os.environ, network.local_environment(), ROS_DOMAIN_ID=str(domain)), Session() as session:
        yield start


@contextlib.contextmanager
def stopped(boat, *sensors):
    boat.drivers.stopped.update(sensors)
    boat.until(lambda: all(boat.drivers.level(sensor) == ERROR for sensor in sensors))
    yield
    boat.drivers.stopped.clear()
    boat.until(lambda: all(boat.drivers.level(sensor) != ERROR for sensor in sensors))
    boat.recovers()


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def blind_for(words):
    return lambda result: result.status == "blind" and words in result.reasons[0]


def stop_each_input(boat):
    with stopped(boat, "lidar"):
        boat.result(blind_for("the LiDAR is silent"))
    for sensor in ("imu", "gnss"):
        with stopped(boat, sensor):
            boat.result(lambda result: result.status == "degraded" and result.obstacles and not result.pose)
    with stopped(boat, "lidar", "imu", "gnss"):
        boat.result(blind_for("the sensors are silent"))


def send_nonsense(boat):
    drivers = boat.drivers
    with stopped(boat, "lidar"):
        for data in fuzzed(np.random.default_rng(0), drivers.stamps[-1], "usv_a/lidar").values():
            received = drivers.figure("lidar", "received")
            drivers.send("lidar", data)
            boat.until(lambda received=received: drivers.figure("lidar", "received") not in (received, None))
    boat.until(lambda: drivers.figure("lidar", "refused") == "6")


def test_a_composed_vessel_outlives_every_fault(boat, tmp_path):
    """One launch serves all, since starting it takes longer than any of them."""
    (tmp_path / "boat.yaml").write_text(f"lidar:\n  udp_address: 127.0.0.1\n  udp_port: {free_port()}\n")
    boat = boat(f"out:={tmp_path / 'out'}", f"params:={tmp_path / 'boat.yaml'}")
    drivers, first_pids = boat.drivers, boat.pids()
    assert first_pids.keys() == {"vessel", "link", "velodyne", "recorder", "health"}
    assert {"ingest", "tracker", "visibility", "results", "link", "outputs"} <= drivers.statuses.keys()
    stop_each_input(boat)
    send_nonsense(boat)
    drivers.start(drivers.stamps[0] - 3600 * 10**9)
    boat.recovers()
    assert boat.pids() == first_pids

    os.kill(first_pids["vessel"], signal.SIGSTOP)
    boat.result(blind_for("the process vessel"))
    boat.until(lambda: drivers.level("lidar") == drivers.level("results") == STALE)
    for name in first_pids:
        boat.replaced(boat.kill(name))
    boat.until(lambda: all(drivers.level(f"process {name}") == OK for name in first_pids))

    last = drivers.stamps[-1]
    boat.until(lambda: str(last) in (tmp_path / "out/results.jsonl").read_text())
    os.killpg(boat.graph.process.pid, signal.SIGINT)
    assert boat.graph.finish() == 130
    lines = list(read_results(tmp_path / "out/results.jsonl"))
    assert drivers.stamps[0] in {line["stamp_ns"] for line in lines}, "the second recorder lost the first's lines"
    assert any("the process vessel" in line.get("reasons", [""])[0] for line in lines)


def test_separate_stages_are_named_and_replaced_and_an_optional_one_is_done_without(boat):
    boat = boat("composed:=false")
    pids = boat.pids()
    os.kill(pids["buoy_segmenter"], signal.SIGSTOP)
    boat.result(lambda result: result.status == "degraded" and result.obstacles and "buoy" in str(result.reasons))
    os.kill(pids["dual_view"], signal.SIGSTOP)
    boat.result(blind_for("dual_view"))
    boat.replaced(boat.kill(*pids.keys() - {"health"}))


def test_a_process_that_cannot_start_ends_a_live_launch(launch, tmp_path):
    """The survey cannot see this: the outputs' own topic is taken for the autopilot's."""
    (tmp_path / "boat.yaml").write_text("outputs:\n  autopilot_topic: scan\n")
    graph = launch("usv", f"params:={tmp_path / 'boat.yaml'}", f"fleet_domain:={network.claim_free()}")
    assert graph.finish() == 1
    assert "outputs.autopilot_topic" in graph.output and "usv.vessel cannot start" in graph.output


HANGS = """
import time
from marine_perception.ros import health_node
from marine_perception.ros.session import Session, SessionNode

def stuck():
    time.sleep(400)

health_node.HUNG_S = 3.0
with Session() as session:
    node = SessionNode(session, "hangs")
    health_node.start_pulse(session, "hangs", end_if_hung=True)
    node.vitals = stuck
    session.run()
"""


def test_a_process_that_hangs_says_where_and_ends(ros):
    environment = os.environ | network.local_environment() | {"ROS_DOMAIN_ID": str(network.claim_free())}
    ended = subprocess.run([sys.executable, "-c", HANGS], env=environment, capture_output=True, text=True, check=False)
    assert ended.returncode == 1 and "in stuck" in ended.stderr
