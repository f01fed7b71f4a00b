"""Packets as they cross the radio: small, within budget, and harmless when damaged."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import PAIR, Block, Scene, between, results, run, seconds
from scipy.spatial import KDTree

from marine_perception.errors import SettingsError
from marine_perception.fleet import Vessel
from marine_perception.link.stage import Link
from marine_perception.messages import Packet
from marine_perception.pipeline import LINK
from marine_perception.readings import Scan
from marine_perception.settings import Link as LinkSettings
from marine_perception.settings import Settings

CROWDED = Scene(PAIR.boats[:1], (Block(0, -6, 80, 2, 3), Block(22, 12)), 3.0)


def process(link, frame):
    return link.process(*(frame.messages[topic] for topic in LINK.inputs))[0].packets


def listener(name="bravo", at_s=3.0):
    link = Link(name, Settings())
    process(link, between(PAIR.frames, at_s, vessel="bravo")[0])
    return link


@pytest.fixture(scope="module")
def frame():
    return between(PAIR.frames, 3.0)[0]


def test_what_is_sent_is_what_arrives(frame):
    link, ego, cloud = listener(), frame.messages["ego"], frame.messages["corrected_points"]
    reports = [link.receive(packet) for packet in frame.messages["outbox"].packets]
    for report in reports:
        assert (report.vessel, report.time_ns) == ("alpha", ego.time_ns)
        assert vars(report.pose) == pytest.approx(vars(frame.result.pose), abs=1e-6)
        assert report.odometry.velocity == pytest.approx(ego.odometry.velocity)
        assert report.odometry.latitude == ego.odometry.latitude
    (sighting,) = [each for report in reports for each in report.sightings]
    assert vars(sighting) == pytest.approx(vars(frame.result.partners[0]), abs=1e-5)
    marks, xyz = (np.concatenate([getattr(report, name) for report in reports]) for name in ("marks", "xyz"))
    assert len(marks) >= 5 and KDTree(frame.messages["segments"].marks).query(marks)[0].max() < 0.01
    gap_m, nearest = KDTree(cloud.xyz).query(xyz + np.array([0, 0, ego.water_z_m]))
    assert len(set(nearest)) == len(xyz) > 100 and gap_m.max() < 0.01
    assert np.concatenate([report.solid for report in reports]) == pytest.approx(cloud.solid[nearest], abs=0.003)


def test_each_packet_is_of_use_alone(frame):
    assert all(listener().receive(packet).pose for packet in frame.messages["outbox"].packets)


def test_repeats_and_ones_own_packets_are_ignored(frame):
    link, packet = listener(), frame.messages["outbox"].packets[0]
    assert link.receive(packet) is not None
    assert link.receive(packet) is None
    assert listener("alpha").receive(packet) is None


def test_a_restarted_partner_is_heard_at_once_as_a_new_epoch(frame):
    link = listener()
    before, after = (link.receive(process(Link("alpha", Settings()), frame)[0]) for _ in range(2))
    assert before.odometry.epoch != after.odometry.epoch


@pytest.mark.parametrize(("name", "budget_kbps"), [("alpha", 32), ("alpha", 256), ("n" * 64, 2000)])
def test_packets_fit_one_datagram_and_fill_the_budget(name, budget_kbps):
    link = Link(name, Settings(link=LinkSettings(budget_kbps)))
    sizes = [[len(packet.payload) for packet in process(link, frame)] for frame in CROWDED.frames]
    assert max(map(max, sizes)) <= 1200
    kbps = sum(map(sum, sizes)) * 8 / 1000 / (0.1 * len(sizes))
    assert 0.5 * budget_kbps < kbps <= 1.001 * budget_kbps


def test_a_buoy_gets_through_beside_a_quay_on_the_least_budget():
    sender, receiver = Link("alpha", Settings(link=LinkSettings(32))), listener()
    for frame in CROWDED.frames:
        xy = np.concatenate([receiver.receive(packet).xyz[:, :2] for packet in process(sender, frame)])
        time_s = seconds(frame.result.time_ns)
        assert CROWDED.blocks[1].gap_m(CROWDED.boats[0].on_ground(xy, time_s), time_s).min() < 0.2


def test_lines_count_the_bytes_sent():
    for frame in PAIR.frames:
        assert frame.result.link_bytes == sum(len(packet.payload) for packet in frame.messages["outbox"].packets) > 0


def test_a_vessel_without_a_position_sends_nothing():
    frames = run([item for item in CROWDED.stream[:80] if isinstance(item[2], Scan)])
    assert {result.link_bytes for result in results(frames)} == {0}


def test_a_name_too_long_for_a_packet_is_refused():
    with pytest.raises(SettingsError, match="64 bytes"):
        Link("é" * 33, Settings())


@given(st.binary(max_size=1300))
def test_arbitrary_bytes_are_ignored(payload):
    assert listener().receive(Packet(payload)) is None


def test_a_packet_cut_short_padded_or_of_another_version_is_ignored(frame):
    link, payload = listener(), frame.messages["outbox"].packets[0].payload
    damaged = [payload[:end] for end in range(len(payload))] + [payload + b"\0", b"\xff" + payload[1:]]
    assert not any(link.receive(Packet(each)) for each in damaged)


@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_damaged_packets_never_cost_a_vessel_its_own_view(seed):
    """Half of the partner's packets have a byte changed, mostly in the header."""
    rng, vessel, frames = np.random.default_rng(seed), Vessel("alpha"), []
    sent = {frame.result.stamp_ns: frame.messages["outbox"] for frame in between(PAIR.frames, vessel="bravo")}
    for name, _, reading in PAIR.stream[: len(PAIR.stream) // 2]:
        if name == "alpha":
            frames += vessel.push(reading)
        elif isinstance(reading, Scan):
            for packet in sent[reading.stamp_ns].packets:
                payload = bytearray(packet.payload)
                payload[rng.integers(min(len(payload), 180))] ^= rng.integers(256) * rng.integers(2)
                vessel.receive(replace(packet, payload=bytes(payload)))
    for result in results(frames, 1.0):
        assert all(PAIR.reports(result, block, 2.5) for block in PAIR.blocks[:4])
        assert np.isfinite([(each.x, each.y, each.length) for each in result.obstacles]).all()
