"""One vessel's graph, fed as drivers feed it."""

import contextlib
import os
import signal
import time
from pathlib import Path
from unittest import mock

import pytest

from marine_perception.io import cdr
from marine_perception.io.recording import open_recording
from marine_perception.io.results import read_results
from marine_perception.messages import Obstacles
from marine_perception.resources import resource
from marine_perception.ros import network
from marine_perception.ros.warm_up import DEMO_BAG

SCANS = 30
TOPICS = {"lidar": "/ouster/points", "imu": "/boat/imu/data", "gnss": "/boat/gnss/fix", "tf_static": "/tf_static"}


@pytest.fixture
def driver(ros):
    """A node in this process, on a domain of its own."""
    from marine_perception.ros.session import Session, SessionNode

    environment = network.local_environment() | {"ROS_DOMAIN_ID": str(network.claim_free())}
    with mock.patch.dict(os.environ, environment), Session() as session:
        yield SessionNode(session, "driver")


def on_uptime():
    """The start of one demo vessel's messages, and its scans' stamps, as if its LiDAR had booted 50 s before."""
    with open_recording([resource(DEMO_BAG)]) as recording:
        own = [message for message in recording.messages() if message.vessel == recording.vessels[0]]
    played, stamps, boot_s = [], [], None
    for message in own:
        data = message.cdr
        if message.role == "lidar":
            if len(stamps) == SCANS:
                break
            cloud = cdr.typestore().deserialize_cdr(data, cdr.CLOUD)
            boot_s = boot_s or cloud.header.stamp.sec - 50
            cloud.header.stamp.sec -= boot_s
            stamps.append(cloud.header.stamp.sec * 10**9 + cloud.header.stamp.nanosec)
            data = cdr.typestore().serialize_cdr(cloud, cdr.CLOUD)
        played.append((message, bytes(data)))
    return played, stamps, boot_s * 10**9


def bound_addresses(pids):
    """The local address of each IP socket that these processes hold."""
    held = set()
    for descriptor in (path for pid in pids for path in Path(f"/proc/{pid}/fd").iterdir()):
        with contextlib.suppress(OSError):
            held.add(str(descriptor.readlink()))
    tables = [path for name in ("udp", "udp6", "tcp", "tcp6") if (path := Path("/proc/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in held}


def advertise(driver, played):
    from rclpy.qos import QoSProfile, ReliabilityPolicy

    from marine_perception.ros.convert import named_type
    from marine_perception.ros.session import LATCHED, RELIABLE

    qos = {"lidar": QoSProfile(depth=SCANS, reliability=ReliabilityPolicy.BEST_EFFORT), "tf_static": LATCHED}
    kinds = {message.role: named_type(message.msgtype) for message, _ in played}
    return {role: driver.create_publisher(kinds[role], TOPICS[role], qos.get(role, RELIABLE)) for role in kinds}


def overhear(driver, topic, msgtype):
    from marine_perception.ros.convert import named_type

    heard = []
    driver.create_subscription(named_type(msgtype), topic, heard.append, 100)
    return heard


def play(driver, outlets, played, stalled):
    """In real time. The process `stalled` stands still for twelve scans."""
    origin_s = time.monotonic() - next(m.arrival_ns for m, _ in played if m.role != "tf_static") * 1e-9
    signals = iter([0] * 8 + [signal.SIGSTOP] + [0] * 11 + [signal.SIGCONT] + [0] * SCANS)
    for message, data in played:
        if message.role != "tf_static" and (wait_s := origin_s + message.arrival_ns * 1e-9 - time.monotonic()) > 0:
            driver.session.spin(wait_s)
        if message.role == "lidar":
            os.kill(stalled, next(signals))
        outlets[message.role].publish(data)


def test_a_live_vessel_from_launch_to_ctrl_c(launch, driver, tmp_path):
    """Its LiDAR is best effort and on uptime stamps; its computer stalls; at last all its sensors fall silent."""
    played, stamps, boot_ns = on_uptime()
    outlets, results = advertise(driver, played), []
    driver.listen(Obstacles, "/boat/obstacles", results.append)
    poses = overhear(driver, "/boat/pose", "geometry_msgs/msg/PoseStamped")
    markers = overhear(driver, "/boat/markers", "visualization_msgs/msg/MarkerArray")
    transforms = overhear(driver, "/tf", cdr.TRANSFORMS)
    (tmp_path / "boat.yaml").write_text(f"topics:\n  lidar: {TOPICS['lidar']}\n")
    words = "namespace:=boat", f"params:={tmp_path / 'boat.yaml'}", f"out:={tmp_path / 'out'}"
    graph = launch("usv", *words, f"fleet_domain:={network.claim_free()}", domain=os.environ["ROS_DOMAIN_ID"])
    graph.wait_for(lambda: "ingest]: Ready" in graph.output, step=driver.session.spin)
    graph.wait_for(lambda: all(each.get_subscription_count() for each in outlets.values()), step=driver.session.spin)

    play(driver, outlets, played, next(pid for pid, name in graph.nodes().items() if name == "vessel"))
    graph.wait_for(lambda: any(each.stamp_ns == stamps[-1] for each in results), step=driver.session.spin)
    graph.wait_for(lambda: "the sensors are silent" in results[-1].reasons, step=driver.session.spin)
    assert bound_addresses(graph.nodes()) == {"0100007F"}
    os.killpg(graph.process.pid, signal.SIGINT)
    assert graph.finish() == 130

    answered = [result for result in results if result.stamp_ns in stamps]
    assert [result.stamp_ns for result in answered] == stamps
    assert any(result.status == "blind" and "dropped" in result.reasons[0] for result in answered)
    seeing = [result for result in answered if result.status != "blind" and result.pose]
    assert seeing and abs(seeing[-1].time_ns - seeing[-1].stamp_ns - boot_ns) < 10**9
    assert results[-1].status == "blind", "silence must not look like clear water"
    assert {line["stamp_ns"] for line in read_results(tmp_path / "out/results.jsonl")} >= set(stamps[:-1])
    assert (tmp_path / "out/report.html").exists()
    assert poses[-1].header.frame_id == transforms[-1].transforms[0].header.frame_id == "boat/map"
    assert markers[-1].markers[1].text.startswith("boat: ")


def test_settings_show_as_parameters_and_a_misspelt_override_is_refused(ros):
    from marine_perception.errors import SettingsError
    from marine_perception.pipeline import STAGES
    from marine_perception.ros.session import Session
    from marine_perception.ros.stage_node import Berth, StageNode

    with mock.patch.dict(os.environ, network.local_environment() | {"ROS_DOMAIN_ID": str(network.claim_free())}):
        with Session(["--ros-args", "-p", "lidar.max_range_m:=50"]) as session:
            node = StageNode(session, STAGES[1], Berth("boat"))
            assert node.settings.lidar.max_range_m == node.get_parameter("lidar.max_range_m").value == 50.0
            assert node.get_parameter("perception.method").value == "default"
        with Session(["--ros-args", "-p", "lidar.max_range:=50"]) as session:
            with pytest.raises(SettingsError, match=r"did you mean lidar\.max_range_m"):
                StageNode(session, STAGES[1], Berth("boat"))
            assert session.running
