import socket
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from consumers import parsed
from made_frames import START_NS, result
from scenes import Block, Scene, edited, run

from marine_perception.errors import SettingsError
from marine_perception.messages import FusedCloud
from marine_perception.outputs.helm import Helm
from marine_perception.readings import StaticTransform
from marine_perception.sectors import ALL_ROUND
from marine_perception.settings import Outputs, Settings

NO_POINTS = FusedCloud(0, np.zeros((0, 3)), np.zeros(0), np.zeros(0), np.zeros(0))
SCENE = Scene(blocks=(Block(0, 10),), duration_s=0.8)


@pytest.fixture
def bridge():
    """A helm, with an autopilot and a plotter that keep what they are sent."""

    def heard():
        sentences = []
        with suppress(BlockingIOError):
            while True:
                sentences.append(plotter.recv(200).decode())
        return [(each.name, each.status) for each in parsed(sentences) if each.sentence_type == "TTM"]

    with socket.socket(type=socket.SOCK_DGRAM) as plotter:
        plotter.bind(("127.0.0.1", 0))
        plotter.setblocking(False)
        scans, outputs = [], Outputs(nmea_address=f"127.0.0.1:{plotter.getsockname()[1]}")
        helm = Helm(Settings(outputs=outputs), scans.append)
        yield SimpleNamespace(helm=helm, scans=scans, heard=heard)
        helm.close(0)


def test_both_are_off_by_default():
    assert Helm(Settings(), None).plotter is None and not Settings().outputs.autopilot_topic


@pytest.mark.parametrize(
    ("changes", "points"),
    [
        ({"status": "blind"}, NO_POINTS),
        ({"unseen_sectors": ALL_ROUND}, NO_POINTS),
        ({"visibility_m": 12.0, "obstacles": ()}, NO_POINTS),
        ({"time_ns": START_NS - 10**9}, NO_POINTS),
        ({}, None),
    ],
)
def test_a_blind_covered_fogbound_or_late_result_stops_the_scan_and_warns_the_plotter(bridge, changes, points):
    bridge.helm.take(result(), NO_POINTS, START_NS)
    assert (len(bridge.scans), bridge.heard(), bridge.helm.withheld) == (1, [("object", "T")], "")
    for tenth in range(1, 6):
        bridge.helm.take(result(tenth, **changes), points, START_NS + tenth * 10**8)
    assert (len(bridge.scans), bridge.heard()) == (1, [("object", "L"), ("BLIND", "T")])
    assert bridge.helm.withheld


def test_targets_outlast_the_scans_that_a_busy_computer_drops(bridge):
    for tenth in range(16):
        answer = result(tenth, status="blind", obstacles=()) if tenth % 2 else result(tenth)
        bridge.helm.take(answer, NO_POINTS, answer.time_ns)
    assert (len(bridge.scans), bridge.heard(), bridge.helm.withheld) == (8, [("object", "T")], "")


def test_when_results_stop_the_plotter_is_warned_again_and_again(bridge):
    bridge.helm.take(result(), NO_POINTS, START_NS)
    for tenth in range(40):
        bridge.helm.watch(START_NS + tenth * 10**8)
    assert bridge.heard() == [("object", "T"), ("object", "L"), ("BLIND", "T"), ("BLIND", "T")]
    assert len(bridge.scans) == 1


def test_a_bag_played_into_a_live_graph_sends_nothing_at_all(bridge):
    tomorrow_ns = START_NS + 86_400 * 10**9
    bridge.helm.take(result(), NO_POINTS, tomorrow_ns)
    assert "replayed" in bridge.helm.withheld
    bridge.helm.take(result(1, status="blind"), NO_POINTS, tomorrow_ns)
    bridge.helm.watch(tomorrow_ns + 10**10)
    assert (bridge.scans, bridge.heard()) == ([], [])


@pytest.mark.parametrize("unknown", ["lidar", "imu", "gnss", None])
def test_nothing_goes_out_while_any_mounting_is_unknown(bridge, unknown):
    for frame in run(edited(SCENE.stream, StaticTransform, lambda it: None if it.child == unknown else it)):
        bridge.helm.take(frame.result, frame.messages["fused_points"], frame.result.time_ns)
    assert (bool(bridge.scans), bool(bridge.heard())) == (not unknown, not unknown)
    assert not unknown or f"'{unknown}' has no mounting" in bridge.helm.withheld


@pytest.mark.parametrize(
    "given",
    [
        {"nmea_address": "plotter:10110"},
        {"nmea_address": "127.0.0.1"},
        {"nmea_address": "127.0.0.1:70000"},
        {"autopilot_topic": "mavros obstacle"},
        {"blind_sectors_deg": (170.0,)},
        {"record_total_mb": 300.0},
    ],
)
def test_a_wrong_setting_is_named(given):
    with pytest.raises(SettingsError, match=f"outputs.{next(iter(given))}"):
        Outputs(**given)
