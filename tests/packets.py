"""A packet with something in every part, and what must hold of any packet that is let in."""

import math
from dataclasses import astuple

import numpy as np

from marine_perception.link import codec, points
from marine_perception.link.envelope import Envelope, seal
from marine_perception.link.picture import Picture
from marine_perception.link.receiver import Listener, Receiver
from marine_perception.messages import Obstacle, Odometry, PartnerReport, Pose, Sighting

KEY = bytes(range(32))
NOW_NS = 1_790_000_000 * 10**9
REPORT = PartnerReport(
    "bravo",
    NOW_NS,
    Pose(47.3, -122.6, 1.0, 0.02, -0.01),
    Odometry(3, True, 47.3, -122.6, np.array([1.0, 0.5]), 0.2, 1.1, 0.05, 0.01, 0.02, 0.0),
    1.2,
    1.3,
    np.array([-1.0, 1.2, -0.5, 0.5]),
    np.array([[12, 7, 0.8, 0.9], [-8, 13, 0.5, 1.0]], np.float32),
    (Sighting("alpha", 3.0, -20.0, 0.99),),
    *codec.NO_POINTS,
    tracks=(Obstacle(7, "boat", 0.9, 30, 4, 0.5, 0.1, 6, 2, 1, ("bravo",), np.array([2.0, 0.0]), moving=True),),
)


def full_packet(key=KEY):
    xyz = np.random.default_rng(0).uniform(-50, 50, (6, 3)).astype(np.float32)
    block = points.pack(xyz, np.full(6, 0.9, np.float32), np.arange(6) > 2)
    body = codec.encode(codec.Body("degraded", "no fix", (codec.Echo(0, 0, 5),), REPORT), NOW_NS) + block
    return seal(Envelope("bravo", 1, 1, NOW_NS, body), key)


def check_door(payloads, key, *, listening=False):
    """No payload raises; each is taken or counted; and what is taken is safe to compute with and to publish."""
    door = Listener(key) if listening else Receiver("alpha", key)
    door.boot, taken = 0, []
    for step, payload in enumerate(payloads):
        door.advance(NOW_NS + step * 2 * 10**9)
        before, report = sum(astuple(door.dropped())), door.receive(payload)
        counted = sum(astuple(door.dropped())) - before
        assert counted == 0 if report else counted == 1 or (counted == 0 and door.partners())
        if report:
            _check_report(report)
            taken.append(report)
        for state in door.partners():
            assert 0 <= state.loss < 1 and math.isfinite(state.clock_offset_s + state.delay_s + state.rate_kbps)
            assert (state.vessel + state.reasons).isprintable()
        assert len(codec.encode(codec.Body("ok", "", door.echoes()), NOW_NS)) < 500
    return taken


def _check_report(report):
    odometry, picture = report.odometry, Picture(report)
    picture.add(report)
    assert abs(report.time_ns) < 2**63 and 0 <= odometry.epoch < 2**63
    assert abs(report.pose.latitude) < 90 and abs(odometry.latitude) < 90 and abs(report.pose.longitude) <= 180
    assert min(odometry.compass_sigma, odometry.tilt_sigma, odometry.position_sigma_m, report.hull_radius_m) >= 0
    assert report.xyz.shape == (len(report.solid), 3) and ((report.solid >= 0) & (report.solid <= 1)).all()
    cloud, tracks = picture.take_points(0, REPORT.pose, report.time_ns), picture.tracks(REPORT.pose, report.time_ns)
    boxes = [(each.x, each.y, each.z, each.yaw, each.length, *each.velocity) for each in tracks]
    assert all(np.isfinite(each).all() for each in (cloud.xyz, report.marks, report.hull_m, odometry.velocity, boxes))
