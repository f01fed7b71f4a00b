"""The outputs and the voyage record, read by rclpy from a real graph."""

import math
import os
import signal
import socket
import time
from unittest import mock

import numpy as np
import pytest
from consumers import mavlink, parsed, scan_points
from made_frames import obstacle, result

from marine_perception.cli.main import main
from marine_perception.errors import SettingsError
from marine_perception.io.parameters import Parameters
from marine_perception.io.results import read_results, result_line
from marine_perception.messages import FusedCloud, Obstacles
from marine_perception.outputs.ranges import LASER_SCAN
from marine_perception.outputs.topics import TYPES
from marine_perception.resources import resource
from marine_perception.ros import network
from marine_perception.ros.warm_up import DEMO_BAG

MAVROS = "/mavros/obstacle/send"


@pytest.fixture
def session(ros):
    from marine_perception.ros.session import Session

    environment = network.local_environment() | {"ROS_DOMAIN_ID": str(network.claim_free())}
    with mock.patch.dict(os.environ, environment), Session() as session:
        yield session


@pytest.fixture
def plotter():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        yield listener


def enabled(plotter):
    return {"outputs.autopilot_topic": MAVROS, "outputs.nmea_address": f"127.0.0.1:{plotter.getsockname()[1]}"}


def overhear(node, types):
    """The latest message on each topic, through a reliable subscription such as MAVROS has."""
    from marine_perception.ros.convert import named_type

    heard = {}
    for topic, msgtype in types.items():
        node.create_subscription(named_type(msgtype), topic, lambda it, topic=topic: heard.update({topic: it}), 10)
    return heard


def feed(session, berth, until):
    """Gives an outputs node fresh results, with an obstacle 20 m to port, until these topics have carried them."""
    from marine_perception.ros.convert import ros_type, to_ros
    from marine_perception.ros.output_nodes import OutputsNode
    from marine_perception.ros.session import SessionNode

    outputs, reader = OutputsNode(session, berth), SessionNode(session, "reader")
    heard = overhear(reader, TYPES | {MAVROS: LASER_SCAN})
    results = reader.create_publisher(ros_type(Obstacles), "obstacles", 10)
    points = reader.create_publisher(ros_type(FusedCloud), "fused_points", 10)
    for _ in range(4000):
        now_ns = time.time_ns()
        points.publish(to_ros(FusedCloud(now_ns, np.zeros((0, 3)), *np.zeros((3, 0)))))
        results.publish(to_ros(result(stamp_ns=now_ns, time_ns=now_ns, obstacles=(obstacle(x=0.0, y=20.0, yaw=0.0),))))
        session.spin(0.05)
        if until <= heard.keys():
            break
    return outputs, heard


def test_an_obstacle_to_port_is_to_port_on_every_output(session, plotter):
    from marine_perception.ros.stage_node import Berth

    berth = Berth("alpha", Parameters().override(enabled(plotter)))
    _, heard = feed(session, berth, {"scan", "markers", "detections", "pose", "/tf", MAVROS})
    assert scan_points(heard["scan"])[:, 1] == pytest.approx(19.5, abs=0.1)
    assert heard["detections"].detections[0].bbox.center.position.y == heard["markers"].markers[2].pose.position.y == 20
    assert mavlink(heard[MAVROS])[0][270] == pytest.approx(1950, abs=2)
    ttm, tll = parsed([plotter.recv(200).decode() for _ in range(2)])
    assert ttm.bearing == 270 and tll.longitude < 120 and tll.latitude == pytest.approx(36)


@pytest.mark.parametrize("replayed", [("alpha",), ()])
def test_nothing_steers_in_a_replay_or_unless_enabled(session, plotter, replayed):
    from marine_perception.ros.stage_node import Berth

    berth = Berth("alpha", Parameters().override(enabled(plotter) if replayed else {}), replayed=replayed)
    outputs, heard = feed(session, berth, {"scan"})
    assert "scan" in heard and not outputs.count_publishers(MAVROS) and "are off" in outputs.vitals()[0].message
    with pytest.raises(BlockingIOError):
        plotter.recv(200)


def test_the_clockwise_scan_may_not_share_nav2s_topic(session):
    from marine_perception.ros.output_nodes import OutputsNode
    from marine_perception.ros.stage_node import Berth

    with pytest.raises(SettingsError, match="needs its own topic"):
        OutputsNode(session, Berth("alpha", Parameters().override({"outputs.autopilot_topic": "/scan"})))


def test_a_live_vessel_steers_and_its_record_survives_a_kill_and_gives_its_tracks(launch, session, plotter, tmp_path):
    from live_drivers import Drivers, recorded

    (tmp_path / "boat.yaml").write_text("".join(f"{name}: {value}\n" for name, value in enabled(plotter).items()))
    drivers = Drivers(session, recorded(resource(DEMO_BAG)))
    drivers.patience_s = 400.0
    heard = overhear(drivers, {MAVROS: LASER_SCAN, "/usv_a/rejected_points": TYPES["rejected_points"]})
    words = "namespace:=usv_a", f"params:={tmp_path / 'boat.yaml'}", f"record:={tmp_path / 'record'}"
    graph = launch("usv", *words, f"fleet_domain:={network.claim_free()}", domain=os.environ["ROS_DOMAIN_ID"])
    graph.wait_for(lambda: "ingest]: Ready" in graph.output, step=session.spin)
    drivers.start()
    drivers.run_until(lambda: len(heard) == 2 and sum(bool(each.obstacles) for each in drivers.results) > 50)
    for pid in (graph.process.pid, *graph.nodes()):
        os.kill(pid, signal.SIGKILL)

    assert parsed([plotter.recv(200).decode()])[0].sentence_type == "TTM" and len(heard[MAVROS].ranges) == 72
    assert main(["run", str(tmp_path / "record"), "--out", str(tmp_path / "again")]) == 0
    again = {line["stamp_ns"]: line["obstacles"] for line in read_results(tmp_path / "again/results.jsonl")}
    matches = [
        any(math.hypot(each["x"] - other["x"], each["y"] - other["y"]) < 0.5 for other in again[line["stamp_ns"]])
        for line in map(result_line, drivers.results)
        for each in line["obstacles"] * (line["stamp_ns"] in again)
    ]
    assert len(matches) > 100 and np.mean(matches) > 0.95
