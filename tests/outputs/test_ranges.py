import math

import numpy as np
import pytest
import yaml
from consumers import UNKNOWN_CM, bearings, decoded, mavlink, scan_points
from made_frames import obstacle, result
from scenes import Block, Boat, Scene

from marine_perception.messages import FusedCloud
from marine_perception.outputs import ranges
from marine_perception.outputs.topics import Topics
from marine_perception.resources import resource
from marine_perception.sectors import ALL_ROUND

TO_PORT = obstacle(x=0.0, y=20.0, yaw=0.0)


def cloud(*points):
    """Each point is x, y and its probability of being solid."""
    x, y, solid = np.array(points, np.float32).T
    return FusedCloud(0, np.column_stack([x, y, 0 * x]), solid, np.zeros(len(x), np.int32), 0 * x)


def scans(answer, points=None):
    nearest = ranges.nearest(answer, points, 300.0)
    return decoded(ranges.level_scan(answer, nearest, 300.0)), decoded(ranges.autopilot_scan(answer, nearest, 300.0))


def test_port_is_anticlockwise_for_ros_and_270_degrees_for_mavlink():
    level, autopilot = scans(result(obstacles=(TO_PORT,)))
    x, y = scan_points(level).T
    assert level.header.frame_id == "alpha/level"
    assert (
        np.abs(x).max() <= 1 + 20 * level.angle_increment / 2 and np.ptp(x) > 1.8 and y == pytest.approx(19.5, abs=0.02)
    )
    assert np.isposinf(level.ranges).sum() == len(level.ranges) - len(x)
    distances, greatest = mavlink(autopilot)
    assert distances[270] == pytest.approx(1950, abs=2)
    assert {bearing for bearing, cm in distances.items() if cm != greatest + 1} <= {265, 270, 275}


@pytest.mark.parametrize("seed", range(5))
def test_each_beam_ends_on_the_near_side_of_a_box_at_any_bearing(seed):
    yaw, bearing = np.random.default_rng(seed).uniform(-math.pi, math.pi, 2)
    bearing = bearing if seed else math.pi
    block = Block(30 * math.cos(bearing), 30 * math.sin(bearing), 24, 6, yaw_deg=math.degrees(yaw))
    level, _ = scans(result(obstacles=(obstacle(x=block.x, y=block.y, length=24, width=6, yaw=yaw),)))
    steps = np.arange(0.05, 60, 0.05)
    rays = steps[:, None, None] * np.column_stack([np.cos(bearings(level)), np.sin(bearings(level))])
    inside = block.gap_m(rays, 0.0) == 0
    hit = inside.any(axis=0)
    assert level.ranges[hit] == pytest.approx(steps[inside.argmax(axis=0)][hit], abs=1.0)
    assert np.median(np.abs(level.ranges[hit] - steps[inside.argmax(axis=0)][hit])) < 0.06
    assert np.isfinite(level.ranges).sum() <= hit.sum() + 2


def test_both_scans_hold_the_shore_but_not_its_harbour_mouth_and_returns_that_are_no_tracks_yet():
    along = np.concatenate([np.arange(-30, -9, 1.5), np.arange(10, 31, 1.5)])
    shore = obstacle(kind="shore", outline=np.column_stack([along, np.full(len(along), -12.0)]).astype(np.float32))
    level, autopilot = scans(result(obstacles=(shore,)), cloud((4, 0, 0.999), (-4, 0, 0.6)))
    distances, greatest = mavlink(autopilot)
    assert (distances[0], distances[90], distances[180]) == (400, greatest + 1, greatest + 1)
    assert distances[45] == pytest.approx(1200 / math.sin(math.radians(47.5)), rel=0.01)
    quay = (bearings(level) > math.radians(-49)) & (bearings(level) < math.radians(-23))
    assert level.ranges[quay] == pytest.approx(-12 / np.sin(bearings(level)[quay]), rel=0.02)
    assert level.ranges[360] == 4


def test_an_unseen_sector_is_unknown_unless_something_is_known_to_be_there():
    level, autopilot = scans(result(obstacles=(TO_PORT,), unseen_sectors=(17, 18, 19, 20, 36)))
    distances, _ = mavlink(autopilot)
    assert {bearing for bearing, cm in distances.items() if cm == UNKNOWN_CM} == {260, 180}
    assert distances[270] < 2000
    assert np.isnan(level.ranges[[0, 560]]).all() and np.isposinf(level.ranges[360])


def published(*answers):
    topics = Topics(300.0)
    return [dict(topics.messages({"obstacles": answer})) for answer in answers]


def test_a_blind_vessel_gives_one_scan_with_no_range_then_none_and_no_detections():
    blind = result(status="blind", reasons=("the LiDAR is silent",), obstacles=())
    first, second, no_returns, clear = published(
        blind, blind, result(obstacles=(), unseen_sectors=ALL_ROUND), result(obstacles=())
    )
    assert np.isnan(decoded(first["scan"]).ranges).all() and np.isnan(decoded(no_returns["scan"]).ranges).all()
    assert "scan" not in second and not any("detections" in each for each in (first, second, no_returns))
    assert np.isposinf(decoded(clear["scan"]).ranges).all() and "detections" in clear


def test_in_fog_no_beam_is_clear_and_what_is_known_stays():
    foggy = result(obstacles=(TO_PORT,), visibility_m=12.0)
    level, autopilot = scans(foggy, cloud((4, 0, 0.999)))
    assert not np.isinf(level.ranges).any() and level.ranges[[360, 540]] == pytest.approx([4, 19.5])
    assert {bearing for bearing, cm in mavlink(autopilot)[0].items() if cm != UNKNOWN_CM} == {0, 265, 270, 275}
    something, nothing = published(foggy, result(obstacles=(), visibility_m=12.0))
    assert "detections" in something and "detections" not in nothing


def test_a_costmap_with_the_shipped_settings_forgets_a_boat_that_has_left():
    """Marks and clears cells by the rules of Nav2's obstacle layer."""
    costmap = yaml.safe_load(resource("launch/nav2_costmap.yaml").read_text())["local_costmap"]["local_costmap"]
    cell_m, source = costmap["ros__parameters"]["resolution"], costmap["ros__parameters"]["obstacle_layer"]["scan"]
    assert (
        source["marking"] and source["clearing"] and source["min_obstacle_height"] < 0 < source["max_obstacle_height"]
    )

    def cells(directions, lengths):
        return set(map(tuple, np.floor(directions * lengths[..., None] / cell_m).astype(int).reshape(-1, 2).tolist()))

    marked, counts = set(), []
    for out in published(result(obstacles=(obstacle(x=25.0, y=33.0, length=9.0),)), result(obstacles=())):
        scan = decoded(out["scan"])
        lengths = np.where(np.isposinf(scan.ranges) & source["inf_is_valid"], scan.range_max - 1e-4, scan.ranges)
        rays = np.column_stack([np.cos(bearings(scan)), np.sin(bearings(scan))])
        valid, near = np.isfinite(lengths), lengths < source["obstacle_max_range"]
        traced = np.minimum(lengths[valid], source["raytrace_max_range"])
        marked -= cells(rays[valid], np.linspace(0, 1, 200)[:, None] * traced)
        marked |= cells(rays[near], lengths[near])
        counts.append(len(marked))
    assert counts[0] > 10 and counts[1] == 0


def test_a_thing_that_appears_close_by_is_in_the_scans_at_once():
    scene = Scene((Boat(),), (Block(15, -9), Block(0, 5, 0.3, 0.3, during_s=(0.6, 9))), 1.0)
    frame = next(frame for frame in scene.frames if (frame.messages["level_points"].xyz[:, 1] > 4).any())
    _, autopilot = scans(frame.result, frame.messages["fused_points"])
    assert mavlink(autopilot)[0][270] == pytest.approx(485, abs=15)
