"""Two vessels, their clocks an hour apart, and a shore station: each in its own network namespace, over real DDS.

They share one outing, since starting is slow. Each test begins with the views fused, does its harm, and mends it.
"""

import socket
import struct

import numpy as np
import pytest
from at_sea import air
from at_sea.outing import ADDRESSES, Outing
from scenes import PAIR

from marine_perception.io import cdr, wire
from marine_perception.link.key import read_key, write_key
from marine_perception.messages.health import ERROR, OK, WARN
from marine_perception.outputs.display import DETECTIONS, MARKERS

RESUME_S = 10.0


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    """Bravo starts before its radio does."""
    pytest.importorskip("rclpy")
    if reason := air.obstacle():
        pytest.skip(reason)
    outing = Outing(tmp_path_factory.mktemp("outing"))
    try:
        for computer in outing.computers:
            if computer is not outing.bravo:
                outing.plug_in(computer)
            computer.start()
        outing.sail_until(lambda _: all(each.heard["link_status"] for each in outing.computers))
        outing.sail(1.0)
        outing.before_radio = outing.bravo.since(0, "obstacles")
        outing.plug_in(outing.bravo)
        outing.first_fusion_s = outing.sail_until(both_fuse(outing))
        yield outing
    finally:
        outing.close()


@pytest.fixture
def outing(launched):
    """Whatever the test does, each vessel must answer every scan that it was given."""
    launched.air.loss = 0.0
    launched.sail_until(both_fuse(launched))
    start = launched.step
    yield launched
    given = [(each, set(each.since(start, "scan")) - launched.cut_off) for each in (launched.alpha, launched.bravo)]
    launched.sail(0.2)
    for vessel, stamps in given:
        assert stamps <= {result.stamp_ns for result in vessel.since(start, "obstacles")}
        assert "Traceback" not in vessel.log.read_text()


def fused(vessel, step):
    """For each scan since that step: whether it held the partner's points."""
    return [len(clusters.vessels) > 1 for clusters in vessel.since(step, "clusters")]


def both_fuse(outing):
    return lambda start: all(any(fused(each, start + 2)) for each in (outing.alpha, outing.bravo))


def vitals(computer):
    return computer.heard["diagnostics"][-1][1] if computer.heard["diagnostics"] else {}


def says(computer, name, level, words):
    def condition(_):
        found_level, message = vitals(computer).get(f"{computer.name}: {name}", (None, ""))
        return found_level == level and words in message

    return condition


def status(computer):
    return computer.heard["link_status"][-1][1]


def decoded(computer, topic, msgtype):
    return wire.typestore().deserialize_cdr(computer.heard[topic][-1][1], msgtype)


def test_an_interface_that_appears_after_the_start(outing, record_property):
    record_property("seconds", outing.first_fusion_s)
    assert outing.first_fusion_s < RESUME_S
    assert any(len(result.obstacles) >= len(PAIR.blocks) for result in outing.before_radio)
    assert outing.bravo.since(0, "link_status")[0].radio == "waiting"
    assert "waits for the radio" in outing.bravo.log.read_text()
    assert status(outing.bravo).radio == "on air"


def test_30_percent_packet_loss(outing, record_property):
    outing.air.loss, start = 0.3, outing.step
    outing.sail(10)
    for vessel, offset_s in ((outing.alpha, -3600), (outing.bravo, 3600)):
        record_property("fused", float(np.mean(fused(vessel, start))))
        assert np.mean(fused(vessel, start)) > 0.4 and any(fused(vessel, outing.step - 20))
        (partner,) = status(vessel).partners
        assert 0.1 < partner.loss < 0.5
        assert partner.clock_offset_s == pytest.approx(offset_s, abs=0.5)


def test_an_outage_of_30_seconds_and_a_stalled_link(outing, record_property):
    outing.air.loss, start = 1.0, outing.step
    outing.sail(8)
    assert says(outing.alpha, "partner bravo", ERROR, "not heard")(start), vitals(outing.alpha)
    stalled = outing.alpha.process("link")
    stalled.suspend()
    outing.sail(12)  # More scans than any queue holds.
    stalled.resume()
    outing.sail(10)
    assert not any(fused(outing.alpha, start + 20))
    seen = [result for result in outing.alpha.since(start + 80, "obstacles") if result.status != "blind"]
    assert len(seen) > 150 and min(len(result.obstacles) for result in seen) >= len(PAIR.blocks)
    outing.air.loss = 0.0
    record_property("seconds", outing.sail_until(both_fuse(outing), RESUME_S))
    outing.sail_until(says(outing.alpha, "partner bravo", OK, "ok"))


def test_a_partner_that_is_killed_and_restarted(outing, record_property):
    outing.cut_power(outing.bravo)
    outing.bravo.start()
    outing.sail_until(lambda start: outing.bravo.since(start, "link_status"))
    record_property("seconds", outing.sail_until(both_fuse(outing), RESUME_S))


def test_a_port_that_blocks_holds_nothing_up_and_is_replaced_when_it_dies(outing):
    port, start = outing.alpha.process("marine_perception.ros.radio_port"), outing.step
    port.suspend()
    outing.sail_until(lambda _: len(outing.alpha.since(start, "link_status")) >= 15)
    port.kill()
    outing.sail(0.3)
    outing.sail_until(both_fuse(outing), RESUME_S)


def test_a_wrong_key(outing, record_property):
    def restart_link():
        outing.bravo.process("link").kill()
        outing.sail(0.3)
        outing.sail_until(lambda start: outing.bravo.since(start, "link_status"))

    outing.bravo.key_file.unlink()
    write_key(outing.bravo.key_file)
    restart_link()
    for computer in outing.computers:
        outing.sail_until(says(computer, "link", WARN, "another fleet key"))
    start = outing.step
    outing.sail(2)
    assert not any(fused(outing.alpha, start) + fused(outing.bravo, start))
    assert status(outing.alpha).dropped.tag > 10 and status(outing.bravo).partners == ()
    outing.bravo.key_file.write_text(outing.key)
    restart_link()
    record_property("seconds", outing.sail_until(both_fuse(outing), RESUME_S))


def test_a_partners_points_and_tracks_are_republished(outing):
    outing.sail_until(lambda start: outing.alpha.since(start + 10, "partners/bravo/detections"))
    found = decoded(outing.alpha, "partners/bravo/detections", DETECTIONS)
    assert found.header.frame_id == "alpha/level"
    centres = [(each.bbox.center.position.x, each.bbox.center.position.y) for each in found.detections]
    xy = np.concatenate([cloud.xyz[:, :2] for cloud in outing.alpha.since(outing.step - 20, "partners/bravo/points")])
    for places in (centres, xy):
        on_ground = PAIR.boats[0].on_ground(places, 0.0)
        assert all(block.gap_m(on_ground, 0.0).min() < 3.0 for block in PAIR.blocks)


def test_the_shore_station_shows_every_vessel_and_its_tracks(outing):
    outing.sail_until(lambda start: outing.shore.since(start + 10, "markers"))
    shown = decoded(outing.shore, "markers", MARKERS).markers
    for name in ("alpha", "bravo"):
        own = [each for each in shown if each.ns.startswith(f"{name}/")]
        assert {each.header.frame_id for each in own} == {f"shore/{name}/level"}
        assert any(each.text.startswith(f"{name}: ") for each in own)
        assert sum(each.ns.endswith("/labels") for each in own) >= len(PAIR.blocks)
    assert decoded(outing.shore, "points", cdr.CLOUD).width > 0
    assert [each.vessel for each in status(outing.alpha).partners] == ["bravo"]


def test_only_whole_packets_cross_the_air_and_nothing_of_the_vessels(outing):
    datagrams = [frame[14:] for frame in list(outing.air.frames) if frame[12:14] == b"\x08\0" and frame[23] == 17]
    assert {socket.inet_ntoa(each[16:20]) for each in datagrams} == set(ADDRESSES.values())
    assert not any(struct.unpack_from("!H", each, 6)[0] & 0x3FFF for each in datagrams), "IP fragments"
    sent, secret = b"".join(datagrams), read_key(outing.alpha.key_file)
    assert b"rt/fleet/alpha/packets" in sent
    for word in (b"rq/link", b"rr/link", b"Request", b"parameter", b"rosout", b"rt/alpha", b"rt/shore", b"fleet/shore"):
        assert word not in sent
    logs = b"".join(each.log.read_bytes() for each in outing.computers)
    assert not any(form in sent + logs for form in (secret, secret.hex().encode()))
