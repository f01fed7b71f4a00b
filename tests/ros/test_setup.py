"""A Velodyne from its port, and `doctor` on a live graph. All on loopback."""

import os
import socket
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import pytest
from recordings import fix, imu, mounting, vlp16_packets

from marine_perception.errors import SettingsError, SetupError
from marine_perception.io import cdr
from marine_perception.io.flat_settings import from_flat
from marine_perception.io.ros_readings import Converter
from marine_perception.messages.health import ERROR
from marine_perception.ros import network
from marine_perception.ros.sensors import decode

PATIENCE_S = 300


@pytest.fixture
def node(ros):
    from marine_perception.ros.session import Session, SessionNode

    environment = network.local_environment() | {"ROS_DOMAIN_ID": str(network.claim_free())}
    with mock.patch.dict(os.environ, environment), Session() as session:
        yield SessionNode(session, "driver")


def spin_until(node, condition, step=lambda: None):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        step()
        node.session.spin(0.02)


def on_a_free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return from_flat({"lidar.udp_address": "127.0.0.1", "lidar.udp_port": probe.getsockname()[1]})


def test_the_port_is_off_by_default_and_needs_an_address():
    assert from_flat({}).lidar.udp_port == 0
    with pytest.raises(SettingsError, match=r"lidar\.udp_address"):
        from_flat({"lidar.udp_port": 2368})


def test_packets_become_scans_and_other_datagrams_do_not(node):
    from marine_perception.ros.session import RELIABLE
    from marine_perception.ros.velodyne_port import VelodynePort

    settings, scans = on_a_free_port(), []
    port = VelodynePort(node.session, settings)
    assert port.vitals()[0].level == ERROR
    with pytest.raises(SetupError, match="cannot listen"):
        VelodynePort(node.session, settings)

    def take(msgtype, data):
        scans.extend(decode(Converter(), data, msgtype, None))

    node.listen_raw(cdr.PACKETS, "velodyne_packets", take, RELIABLE)
    spin_until(node, lambda: node.count_publishers("velodyne_packets"))
    address, packets = ("127.0.0.1", settings.lidar.udp_port), vlp16_packets(160)
    with socket.socket(type=socket.SOCK_DGRAM) as sensor:
        for junk in (b"", b"\xff\xee", bytes(1206), packets[0][1] + b"long"):
            sensor.sendto(junk, address)
        for number, (_, payload) in enumerate(packets):
            sensor.sendto(payload, address)
            if number % 40 == 39:
                node.session.spin(0.02)
    spin_until(node, lambda: sum(len(scan.xyz) for scan in scans) >= 160 * 384)
    assert sum(len(scan.xyz) for scan in scans) == 160 * 384
    assert len(scans) >= 3 and max(len(scan.xyz) for scan in scans) <= 76 * 384
    assert {scan.frame_id for scan in scans} == {"velodyne"}
    np.testing.assert_allclose(np.linalg.norm(np.vstack([scan.xyz for scan in scans]), axis=1), 10, atol=0.05)


def test_doctor_on_a_live_graph_names_a_misplaced_topic_and_a_silent_one(node):
    from rclpy.qos import qos_profile_sensor_data

    from marine_perception.ros.convert import named_type
    from marine_perception.ros.session import LATCHED

    def outlet(msgtype, topic, qos=qos_profile_sensor_data):
        publisher = node.create_publisher(named_type(msgtype), topic, qos)
        return lambda message: publisher.publish(bytes(cdr.typestore().serialize_cdr(message, msgtype)))

    outlet(cdr.CLOUD, "/boat/velodyne_points")
    outlet(cdr.TRANSFORMS, "/tf_static", LATCHED)(mounting())
    send_imu, send_fix = outlet(cdr.IMU, "/boat/imu/data"), outlet(cdr.FIX, "/ublox/fix")

    def send():
        send_imu(imu(time.time_ns()))
        send_fix(fix(time.time_ns()))

    command = [sys.executable, "-m", "marine_perception", "doctor", "--namespace", "boat", "--seconds", "5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as doctor:
        spin_until(node, lambda: doctor.poll() is not None, send)
        output = doctor.stdout.read()
    assert doctor.returncode == 1 and "Traceback" not in output, output
    for words in ("velodyne_points is offered, but no", "topics.gnss to one of /ublox/fix", "IMU on /boat/imu/data"):
        assert words in output, output
    assert "IMU best effort" in output
