"""Seeded properties of the decoder, on both sides of the tag check. `fuzz.py` holds it to the same ones."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packets import KEY, NOW_NS, REPORT, check_door, full_packet
from scenes import PAIR, between, results

from marine_perception.fleet import Vessel
from marine_perception.link import codec
from marine_perception.link.envelope import TAG_BYTES, Envelope, seal, tagged
from marine_perception.messages import Packet, Pose
from marine_perception.readings import Scan

SOUND = full_packet()
CONTENT = SOUND[:-TAG_BYTES]
EXTREMES = [
    *(struct.pack(f"<{code}", value) for code in "efd" for value in (np.nan, np.inf, -1.0, 6e4)),
    *(struct.pack("<f", 3e38), struct.pack("<q", 2**62 - 1), struct.pack("<q", -(2**63)), b"\0", b"\xff" * 8),
]


def overwritten(content, at, patch):
    return content[:at] + patch + content[at + len(patch) :]


@given(st.lists(st.binary(max_size=1300), max_size=3))
def test_arbitrary_bytes_are_dropped_and_counted(payloads):
    assert not check_door(payloads, KEY)


def test_no_bit_can_be_changed_and_nothing_cut_or_added():
    assert len(check_door([SOUND], KEY)) == 1
    flipped = [overwritten(SOUND, at, bytes([byte ^ 1 << bit])) for at, byte in enumerate(SOUND) for bit in range(8)]
    assert not check_door([*flipped, *(SOUND[:end] for end in range(len(SOUND))), SOUND + b"\0"], KEY)


@pytest.mark.parametrize("patch", EXTREMES, ids=bytes.hex)
def test_an_extreme_value_anywhere_under_a_valid_tag_is_refused_or_harmless(patch):
    taken = [check_door([tagged(overwritten(CONTENT, at, patch), KEY)], KEY) for at in range(len(CONTENT))]
    assert any(taken) and not all(taken)


_edits = st.lists(
    st.tuples(st.integers(0, len(CONTENT)), st.binary(max_size=8) | st.sampled_from(EXTREMES)), max_size=3
)


@given(st.lists(st.tuples(_edits, st.none() | st.integers(0, len(CONTENT))), max_size=5), st.booleans())
def test_any_run_of_damaged_packets_under_valid_tags_is_refused_or_harmless(damage, listening):
    payloads = []
    for edits, end in damage:
        content = CONTENT
        for at, patch in edits:
            content = overwritten(content, at, patch)
        payloads.append(tagged(content[:end], KEY))
    assert len(check_door(payloads * 2, KEY, listening=listening)) <= len(payloads)


@given(st.floats(-89, 89), st.floats(-180, 180), st.floats(-1e-4, 1e-4))
def test_a_position_anywhere_arrives_to_a_millimetre(latitude, longitude, shift):
    odometry = replace(REPORT.odometry, latitude=latitude, longitude=longitude, position_sigma_m=np.inf)
    pose = Pose(latitude + shift, (longitude + shift + 180) % 360 - 180, 3.0, 0.0, 0.0)
    body = codec.encode(codec.Body("ok", report=replace(REPORT, pose=pose, odometry=odometry)), NOW_NS)
    (report,) = check_door([seal(Envelope("bravo", 1, 1, NOW_NS, body), b"")], b"")
    error_deg = report.pose.latitude - pose.latitude, (report.pose.longitude - pose.longitude + 180) % 360 - 180
    assert np.abs(error_deg).max() < 1e-8


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_a_faulty_partner_never_costs_a_vessel_its_own_view(seed):
    """Half of its packets have a byte changed before they are tagged, mostly in the pose."""
    rng, vessel, frames = np.random.default_rng(seed), Vessel("alpha"), []
    sent = {frame.result.stamp_ns: frame.messages["outbox"] for frame in between(PAIR.frames, vessel="bravo")}
    for name, _, reading in PAIR.stream[: len(PAIR.stream) // 2]:
        if name == "alpha":
            frames += vessel.push(reading)
        elif isinstance(reading, Scan):
            for packet in sent[reading.stamp_ns].packets:
                content = bytearray(packet.payload[:-TAG_BYTES])
                content[rng.integers(min(len(content), 180))] ^= rng.integers(256) * rng.integers(2)
                vessel.receive(Packet(tagged(bytes(content), b"")))
    for result in results(frames, 1.0):
        assert all(PAIR.reports(result, block, 2.5) for block in PAIR.blocks[:4])
        assert np.isfinite([(each.x, each.y, each.length) for each in result.obstacles]).all()
