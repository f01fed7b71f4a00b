"""What a vessel sends: all of it arrives as it was, in packets that are small, useful alone and within budget."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import MARKS, PAIR, Block, Boat, Scene, assert_locked, between, results, run, seconds
from scipy.spatial import KDTree

from marine_perception.errors import SettingsError
from marine_perception.link import envelope
from marine_perception.link.picture import Picture
from marine_perception.link.stage import Link
from marine_perception.messages import Obstacle
from marine_perception.pipeline import LINK
from marine_perception.readings import Scan
from marine_perception.settings import Link as LinkSettings
from marine_perception.settings import Mounting, Settings

CROWDED = Scene(PAIR.boats[:1], (Block(0, -6, 80, 2, 3), Block(22, 12)), 3.0)


def process(link, frame, **changed):
    packets = link.process(*((frame.messages | changed)[topic] for topic in LINK.inputs))[0].packets
    link.notice(changed.get("obstacles", frame.result))
    return packets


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
        assert (report.vessel, report.time_ns, report.status) == ("alpha", ego.time_ns, "ok")
        assert vars(report.pose) == pytest.approx(vars(frame.result.pose), abs=3e-5)
        assert report.pose.longitude == pytest.approx(frame.result.pose.longitude, abs=1e-9)
        assert report.odometry.velocity == pytest.approx(ego.odometry.velocity, abs=1e-3)
        assert report.odometry.latitude == ego.odometry.latitude
    (sighting,) = [each for report in reports for each in report.sightings]
    assert vars(sighting) == pytest.approx(vars(frame.result.partners[0]), abs=1e-5)
    marks, xyz = (np.concatenate([getattr(report, name) for report in reports]) for name in ("marks", "xyz"))
    assert len(marks) >= 5 and KDTree(frame.messages["segments"].marks).query(marks)[0].max() < 0.01
    gap_m, nearest = KDTree(cloud.xyz).query(xyz + np.array([0, 0, ego.water_z_m]))
    assert len(set(nearest)) == len(xyz) > 100 and gap_m.max() < 0.015
    assert np.concatenate([report.solid for report in reports]) == pytest.approx(cloud.solid[nearest], abs=0.05)


def test_each_packet_is_of_use_alone(frame):
    reports = [listener().receive(packet) for packet in frame.messages["outbox"].packets]
    assert len(reports) > 1 and all(report.pose and len(report.xyz) for report in reports)


def test_a_ships_hull_arrives(frame):
    sender = Link("alpha", Settings(mounting=Mounting(hull_outline_m=(-310, -30, -310, 30, 90, 0))))
    assert listener().receive(process(sender, frame)[0]).hull_m.tolist() == [-310, 90, -30, 30]


def test_a_restarted_partner_is_heard_at_once_as_a_new_epoch(frame):
    link = listener()
    before, after = (link.receive(process(Link("alpha", Settings()), frame)[0]) for _ in range(2))
    assert before.odometry.epoch != after.odometry.epoch


@pytest.mark.parametrize(("name", "budget_kbps"), [("alpha", 32), ("alpha", 256), ("n" * 64, 2000)])
def test_packets_fit_one_datagram_and_no_scan_goes_over_the_budget(name, budget_kbps):
    link = Link(name, Settings(link=LinkSettings(budget_kbps)))
    sizes = [[len(packet.payload) for packet in process(link, frame)] for frame in CROWDED.frames]
    assert max(map(max, sizes)) <= 1200
    kbps = np.array([sum(each) * 8 / 1000 / 0.1 for each in sizes])
    assert kbps.mean() > 0.5 * budget_kbps and kbps.max() <= budget_kbps


def test_scans_too_quick_for_the_budget_take_turns(frame):
    link, ego = Link("alpha", Settings(link=LinkSettings(32))), frame.messages["ego"]
    egos = [replace(ego, time_ns=ego.time_ns + n * 10**7, now_ns=ego.now_ns + n * 10**7) for n in range(101)]
    sizes = [sum(len(packet.payload) for packet in process(link, frame, ego=each)) for each in egos][1:]
    assert sum(sizes) <= 4000 and 10 < np.count_nonzero(sizes) < 50


def test_a_buoy_gets_through_beside_a_quay_on_the_least_budget():
    sender, receiver = Link("alpha", Settings(link=LinkSettings(32))), listener()
    for frame in CROWDED.frames:
        xy = np.concatenate([receiver.receive(packet).xyz[:, :2] for packet in process(sender, frame)])
        time_s = seconds(frame.result.time_ns)
        assert CROWDED.blocks[1].gap_m(CROWDED.boats[0].on_ground(xy, time_s), time_s).min() < 0.2


def test_a_partners_tracks_are_where_the_things_are_despite_loss():
    link, rng, picture = listener(at_s=2.0), np.random.default_rng(0), None
    for frame, own in zip(*(between(PAIR.frames, 2.0, 5.0, name) for name in ("alpha", "bravo")), strict=True):
        process(link, own)
        for report in map(link.receive, frame.messages["outbox"].packets):
            picture = picture or Picture(report)
            if rng.random() > 0.3:
                picture.add(report)
    seen = between(PAIR.frames, 5.0, vessel="bravo")[0].result
    tracks = picture.tracks(seen.pose, seen.time_ns)
    counts = [len(PAIR.reports(replace(seen, obstacles=tracks), block)) for block in MARKS]
    assert counts == [1, 1, 1, 1, 1, 0, 1, 1], "the sixth is behind the first, so the sender has it only from us"
    assert {each.seen_by for each in tracks} == {("alpha",)}
    assert picture.tracks(seen.pose, seen.time_ns + 3 * 10**9) == ()


@pytest.mark.parametrize(("budget_kbps", "count"), [(32, 30), (256, 300)])
def test_tracks_go_before_points_and_each_gets_its_turn(budget_kbps, count):
    sender, receiver, heard = Link("alpha", Settings(link=LinkSettings(budget_kbps))), listener(), []
    ship = Obstacle(0, "cargo_ship", 0.9, 0, 1900, 9, 1, 399, 60, 30, ("alpha",), np.array([0.0, 0.0]))
    own = tuple(replace(ship, id=n, x=float(n)) for n in range(count))
    others = replace(ship, id=-5, seen_by=("bravo",)), replace(ship, id=-6, kind="shore")
    for frame in between(PAIR.frames, 3.0, 4.0):
        packets = process(sender, frame, obstacles=replace(frame.result, obstacles=own + others))
        heard.append([receiver.receive(packet) for packet in packets])
    tracks = [track for reports in heard for report in reports for track in report.tracks]
    assert {track.id for track in tracks} == set(range(count))
    assert {(track.kind, track.length) for track in tracks} == {("cargo_ship", 399)}
    assert not any(len(report.xyz) for report in heard[1]) and len(heard[1][0].marks)


def test_health_arrives_with_its_reasons_even_without_a_position(frame):
    sender, receiver = Link("alpha", Settings()), Link("bravo", Settings())
    process(sender, frame)
    sender.receive(process(receiver, between(PAIR.frames, 3.0, vessel="bravo")[0])[0])
    frame = between(PAIR.frames, 3.1)[0]
    ego = replace(frame.messages["ego"], status="blind", reasons=("no fix\n", "é" * 200))
    (packet,) = process(sender, frame, ego=ego, alignment=replace(frame.messages["alignment"], pose=None))
    assert receiver.receive(packet) is None
    (partner,) = receiver.status(0).partners
    assert (partner.vessel, partner.status, partner.reasons) == ("alpha", "blind", "no fix; " + "é" * 76)


@pytest.mark.parametrize(("blind_for_s", "status"), [(0.1, "ok"), (0.6, "blind")])
def test_a_dropped_scan_does_not_make_the_next_one_blind_but_a_dead_tracker_does(frame, blind_for_s, status):
    sender, time_ns = Link("alpha", Settings()), frame.result.time_ns
    sender.notice(replace(frame.result, status="ok", time_ns=time_ns - round(blind_for_s * 1e9)))
    sender.notice(replace(frame.result, status="blind", obstacles=()))
    assert listener().receive(process(sender, frame)[0]).status == status


def test_five_vessels_match_their_views_though_one_joins_late():
    more = Boat("charlie", -22, 2, 100), Boat("delta", 30, 2, 170), Boat("echo", -8, -26, 60)
    scene = Scene((*PAIR.boats, *more), MARKS, 3.6)
    frames = run([each for each in scene.stream if each[0] != "echo" or not 0 <= seconds(each[1]) < 1.0], link_loss=0.1)
    assert_locked(scene, frames, after_s=3.2)
    assert max(frame.result.link_bytes for frame in frames) <= 3200


def test_lines_count_the_bytes_sent():
    for frame in PAIR.frames:
        assert frame.result.link_bytes == sum(len(packet.payload) for packet in frame.messages["outbox"].packets) > 0


def test_a_lone_vessel_without_a_position_sends_nothing():
    frames = run([item for item in CROWDED.stream[:80] if isinstance(item[2], Scan)])
    assert {result.link_bytes for result in results(frames)} == {0}


def test_a_name_too_long_for_a_packet_is_refused():
    with pytest.raises(SettingsError, match="64 bytes"):
        Link("é" * 33, Settings())


def test_a_packet_over_the_limit_is_refused_though_its_tag_is_good():
    room = envelope.MAX_PACKET_BYTES - envelope.overhead_bytes("bravo")
    fits, over = (envelope.seal(envelope.Envelope("bravo", 1, 0, 0, bytes(size)), b"k") for size in (room, room + 1))
    assert len(envelope.unseal(fits, b"k").body) == room
    with pytest.raises(envelope.RefusedError, match="malformed"):
        envelope.unseal(over, b"k")
