"""Which points the budget is spent on."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import PAIR, between

from marine_perception.link import points
from marine_perception.link.thinning import Thinner
from marine_perception.messages import Cloud, PartnerReport, Segments
from marine_perception.settings import Settings

RNG = np.random.default_rng(0)
QUAY = RNG.uniform((-60, -40, 0), (60, -39.8, 3), (6000, 3))
LEFT, RIGHT = (RNG.uniform((x, 20, 0), (x + 12, 23, 2), (800, 3)) for x in (-50, 40))
BUOY = RNG.uniform((30, 0, 0), (30.6, 0.6, 1), (5, 3))


def sent(rooms, partner_sees=None):
    """The points of each packet."""
    messages = between(PAIR.frames, 3.0)[0].messages
    ego, alignment, thinner = replace(messages["ego"], water_z_m=0.0), messages["alignment"], Thinner(Settings())
    if partner_sees is not None:
        # The partner stands in the vessel's own place, so their frames are one.
        alignment = replace(alignment, partners=(replace(alignment.partners[0], correction=alignment.correction),))
        seen = partner_sees.astype(np.float32), np.ones(len(partner_sees), np.float32)
        state = ego.time_ns, ego.pose, ego.odometry, 1.0, 1.0, np.zeros(4), np.zeros((0, 4)), ()
        thinner.notice(PartnerReport("bravo", *state, *seen))
    xyz = np.vstack([QUAY, LEFT, RIGHT, BUOY]).astype(np.float32)
    segments = Segments(0, np.zeros(len(xyz), np.int32), np.zeros((1, 7)), np.zeros((1, 4)))
    blocks = thinner.blocks(ego, segments, alignment, Cloud(0, xyz, np.full(len(xyz), 0.99, np.float32)), rooms)
    assert all(len(block) <= room for block, room in zip(blocks, rooms[: len(blocks)], strict=True))
    return [points.unpack(block)[0] if block else np.zeros((0, 3)) for block in blocks]


def on(thing, xyz):
    return xyz[((xyz > thing.min(axis=0) - 0.1) & (xyz < thing.max(axis=0) + 0.1)).all(axis=1)]


def test_a_small_thing_keeps_its_points_and_a_long_one_its_outline():
    xyz = np.vstack(sent([1000, 1000]))
    assert len(xyz) > 470 and len(on(BUOY, xyz)) >= 4
    assert np.diff(np.sort([-60, *on(QUAY, xyz)[:, 0], 60])).max() < 3


@pytest.mark.parametrize(("seen", "unseen"), [(LEFT, RIGHT), (RIGHT, LEFT)], ids=["left", "right"])
def test_what_the_partner_does_not_see_gets_more(seen, unseen):
    xyz = np.vstack(sent([1000, 1000], np.vstack([seen[:100], QUAY[:300]])))
    assert len(on(unseen, xyz)) > 1.8 * len(on(seen, xyz)) > 20


def test_every_packet_holds_some_of_each_large_thing():
    assert all(len(on(thing, xyz)) > 10 for xyz in sent([1000] * 3) for thing in (QUAY, LEFT, RIGHT))


def test_a_room_that_is_too_small_is_skipped_and_those_not_needed_are_left():
    assert [len(xyz) > 0 for xyz in sent([10, 500])] == [False, True]
    assert sent([10]) == sent([]) == []
    packets = sent([1000] * 60)
    assert len(packets) < 35 and sum(map(len, packets)) == 7605
