"""Quays, bridges, things close aboard, and the view from a high LiDAR."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import MARKS, Block, Boat, Scene, results, run, seconds

from marine_perception.settings import Perception, Settings

UNDER_WAY = Boat(velocity=(1.5, 0))
QUAY = Block(0, 17, 120, 4, 2.0)
DECK, PIERS = Block(14, 0, 8, 60, 6.5, 5.0), (Block(14, 12, 3, 2, 5.0), Block(14, -12, 3, 2, 5.0))


def test_a_bent_shore_is_an_outline_along_its_edge():
    walls = QUAY, Block(32, -10, 4, 50, 2.0)
    scene = Scene((UNDER_WAY,), (*walls, MARKS[0]), 2.5)
    for result in results(scene.frames, 1.0):
        shores, time_s = [each for each in result.obstacles if each.kind == "shore"], seconds(result.time_ns)
        edge = UNDER_WAY.on_ground(np.vstack([[(each.x, each.y), *each.outline] for each in shores]), time_s)
        gaps_m = np.array([wall.gap_m(edge, time_s) for wall in walls])
        assert gaps_m.min(axis=0).max() < 0.6
        assert np.ptp(edge[gaps_m[0] < 0.6, 0]) > 40 and np.ptp(edge[gaps_m[1] < 0.6, 1]) > 30
        assert not any(each.moving for each in shores)
        assert [each.kind for each in scene.reports(result, MARKS[0])] in (["unknown"], ["cylinder_buoy"])
        assert all(each.width < 5 for each in result.obstacles), "no box lies across open water"


@pytest.mark.parametrize("gap_m", [0.3, 1.0])
def test_a_moored_boat_is_apart_from_its_quay(gap_m):
    moored = Block(6, 15 - gap_m - 1.25, 8, 2.5, 1.5)
    scene = Scene((UNDER_WAY,), (QUAY, moored), 3.0)
    for result in results(scene.frames, 1.5):
        (boat,) = [each for each in scene.reports(result, moored, 0.2) if each.kind != "shore"]
        assert 6 < boat.length < 13 and not boat.moving
        assert "shore" in [each.kind for each in scene.reports(result, QUAY)]


def in_the_channel(scene, result):
    places = [
        place for each in result.obstacles for place in ([(each.x, each.y)] if each.outline is None else each.outline)
    ]
    return (np.abs(scene.boats[0].on_ground(places, seconds(result.time_ns))[:, 1]) < 9).any()


def test_a_bridge_leaves_its_channel_open():
    scene = Scene((replace(UNDER_WAY, x=-12, velocity=(3, 0)),), (DECK, *PIERS), 4.0)
    for result in results(scene.frames, 1.0):
        assert all(scene.reports(result, pier) for pier in PIERS)
        assert not in_the_channel(scene, result)
        assert max(each.length for each in result.obstacles) < 10
    tall = Settings(perception=Perception(headroom_m=5.0))
    assert in_the_channel(scene, run(scene.stream[:120], tall)[-1].result), "too low for a vessel with a mast"


@pytest.mark.parametrize(
    "thing",
    [Block(0, 2.9), Block(-2.9, 0), Block(0, -2.9, 4, 0.7, 0.8), Block(25, 5, 5, 2, 1.5)],
    ids=["buoy abeam", "buoy astern", "kayak alongside", "boat at 25 m"],
)
def test_a_clear_obstacle_is_reported_at_once(thing):
    thing = replace(thing, during_s=(1.0, 9.0))
    scene = Scene(blocks=(thing, *MARKS[:2]), duration_s=2.0)
    assert not any(scene.reports(result, thing) for result in results(scene.frames, 0, 1.0))
    assert all(len(scene.reports(result, thing, 0.3)) == 1 for result in results(scene.frames, 1.1))


def test_a_kayak_that_keeps_pace_close_aboard_stays_an_obstacle():
    kayak = Block(0, 2.9, 3.5, 0.7, 0.9, velocity=UNDER_WAY.velocity)
    scene = Scene((UNDER_WAY,), (kayak, *MARKS[:2]), 5.0)
    assert all(len(scene.reports(result, kayak)) == 1 for result in results(scene.frames, 1.0))


@pytest.mark.parametrize("base_height_m", [0.0, 8.0])
def test_a_lidar_10_m_up_sees_what_floats(base_height_m):
    """`base_link` is on the waterline, or on a deck high above it."""
    things = Block(45, 10, 8, 3, 2.5), Block(-20, 50, 2, 2, 3), Block(-10, -55, 12, 4, 3)
    things = tuple(replace(each, top=each.top - base_height_m, bottom=-base_height_m) for each in things)
    scene = Scene((Boat(sway_deg=1, velocity=(2, 0), lidar_xyz=(0, 0, 10 - base_height_m)),), things, 3.0)
    for result in results(scene.frames, 1.5):
        assert [len(scene.reports(result, thing)) for thing in things] == [1, 1, 1]
        assert len(result.obstacles) == 3
