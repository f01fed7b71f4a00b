"""Every scan gets exactly one line, and "clear water" never looks like "cannot see"."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes import ALONE, EPOCH_NS, PAIR, Scene, edited, having, results, run, scans, seconds, without

from marine_perception.errors import InputError
from marine_perception.fleet import Vessel
from marine_perception.io.results import result_line
from marine_perception.pipeline import STAGES
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.settings import Lidar, Perception, Settings

SHORT = replace(ALONE, duration_s=2.0)
NO_POINTS = {"xyz": np.zeros((0, 3), np.float32), "intensity": None, "time_s": None, "ring": None}
METHODS = [Settings(perception=Perception(method)) for method in ("default", "paper")]


def lines(frames):
    return [result_line(frame.result) for frame in frames]


def assert_finite(result):
    for each in result.obstacles:
        assert np.isfinite([each.x, each.y, each.z, each.yaw, each.length, each.width, each.height, each.score]).all()
    json.dumps(result_line(result), allow_nan=False)


def test_each_stage_answers_each_scan_once_with_its_stamp():
    expected = [(name, each.stamp_ns, len(each.xyz)) for name, _, each in PAIR.stream if isinstance(each, Scan)]
    assert [(frame.vessel, frame.result.stamp_ns, frame.result.returns) for frame in PAIR.frames] == expected
    for frame in PAIR.frames:
        assert set(frame.messages) == {topic for stage in STAGES for topic in stage.outputs}
        assert {message.stamp_ns for message in frame.messages.values()} == {frame.result.stamp_ns}


def test_a_run_repeats_exactly():
    stream = [item for item in PAIR.stream if seconds(item[1]) < 2.5]
    assert lines(run(stream, link_loss=0.3)) == lines(run(stream, link_loss=0.3))


def test_a_scan_waits_for_the_imu_to_cover_it_and_flush_releases_it():
    vessel, scan = Vessel("alpha"), scans(SHORT.stream)[0]
    for _, _, reading in SHORT.stream:
        if isinstance(reading, StaticTransform) or reading.stamp_ns < scan.stamp_ns - 50_000_000:
            assert vessel.push(reading) == []
    assert vessel.push(scan) == []
    assert [frame.result.stamp_ns for frame in vessel.flush()] == [scan.stamp_ns]
    assert vessel.flush() == []


@pytest.mark.parametrize("method", METHODS, ids=["default", "paper"])
def test_empty_scans_are_answered_and_say_so(method):
    stream = Scene(duration_s=1.0).stream
    frames = run(stream, method)
    assert len(frames) == len(scans(stream))
    for result in results(frames):
        assert (result.obstacles, result.returns, result.status) == ((), 0, "degraded")
        assert "no returns" in result.reasons[0] and result.pose


@pytest.mark.parametrize("method", METHODS, ids=["default", "paper"])
def test_a_scan_that_could_not_be_decoded_is_blind(method):
    frames = run(edited(SHORT.stream, Scan, having(**NO_POINTS, fault="no x field"), 1.0, 1.3), method)
    assert len(frames) == len(scans(SHORT.stream))
    assert {(result.status, result.reasons) for result in results(frames, 1.0, 1.3)} == {("blind", ("no x field",))}
    assert {result.status for result in results(frames, 1.3)} == {"ok"}


def test_a_silent_lidar_is_blind_until_it_returns():
    stream = without(ALONE.stream, Scan, 1.0, 4.0)
    frames = run(stream)
    silent = results(frames, 1.0, 4.0)
    assert {result.status for result in silent} == {"blind"} and "silent" in silent[0].reasons[0]
    assert np.diff([seconds(frame.result.time_ns) for frame in frames]).max() <= 1.0
    assert len(frames) == len(silent) + len(scans(stream))
    for result in results(frames, 4.3):
        assert (result.status, len(result.obstacles)) == ("ok", 4)
        assert all(ALONE.reports(result, block) for block in ALONE.blocks)


@pytest.mark.parametrize("others", [(ImuSample, Fix), (ImuSample,), (Fix,)])
def test_a_lidar_that_never_starts_is_blind(others):
    frames = run([item for item in ALONE.stream if isinstance(item[2], (StaticTransform, *others))])
    assert len(frames) >= 4
    assert {frame.result.status for frame in frames} == {"blind"}


def test_a_lidar_that_fails_together_with_the_imu_is_blind():
    frames = run(without(without(ALONE.stream, Scan, 1.0), ImuSample, 1.0))
    assert frames[-1].result.status == "blind"


def test_a_bag_that_loops_starts_afresh():
    frames = run(ALONE.stream + SHORT.stream)
    assert [frame.result.stamp_ns for frame in frames] == [s.stamp_ns for s in scans(ALONE.stream + SHORT.stream)]
    first, second = frames[: len(ALONE.frames)], frames[len(ALONE.frames) :]
    for result in results(second, 1.0):
        assert (result.status, len(result.obstacles)) == ("ok", 4)
        assert all(ALONE.reports(result, block, 0.3) for block in ALONE.blocks)
    old, new = ({each.id for frame in part for each in frame.result.obstacles} for part in (first, second))
    assert not old & new


def test_a_scan_that_comes_twice_or_out_of_order_is_answered():
    stream, (earlier, twice) = list(SHORT.stream), scans(SHORT.stream)[5:10:4]
    place = next(index for index, item in enumerate(stream) if item[2] is twice) + 1
    stream[place:place] = [("alpha", twice.received_ns, twice), ("alpha", twice.received_ns, earlier)]
    frames = run(stream)
    assert [frame.result.stamp_ns for frame in frames] == [scan.stamp_ns for scan in scans(stream)]
    assert [len(SHORT.reports(frames[-1].result, block, 0.3)) for block in SHORT.blocks] == [1] * 4


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e38, 1e12])
def test_points_that_are_nowhere_change_nothing_else(value):
    def spoil(scan):
        fields = {name: np.concatenate([getattr(scan, name), getattr(scan, name)[:3]]) for name in NO_POINTS}
        fields["xyz"][[-3, -2, -1], [0, 1, 2]] = value
        return replace(scan, **fields)

    spoilt = lines(run(edited(SHORT.stream, Scan, spoil)))
    assert [line["obstacles"] for line in spoilt] == [line["obstacles"] for line in lines(SHORT.frames)]


@pytest.mark.parametrize(
    ("field", "value"),
    [("intensity", np.nan), ("intensity", np.inf), ("intensity", -5), ("time_s", 3.6), ("time_s", np.nan)],
)
def test_one_wild_value_beside_a_point_loses_no_obstacle(field, value):
    def spoil(scan):
        return replace(scan, **{field: np.append(np.float32(value), getattr(scan, field)[1:])})

    frames = run(edited(SHORT.stream, Scan, spoil))
    assert len(frames) == len(scans(SHORT.stream))
    for result in results(frames, 1.0):
        assert_finite(result)
        assert [len(SHORT.reports(result, block, 0.3)) for block in SHORT.blocks] == [1] * 4


@settings(max_examples=25)
@given(
    arrays(
        np.float32, st.tuples(st.integers(0, 40), st.just(3)), elements=st.floats(width=32) | st.floats(-9, 9, width=32)
    )
)
def test_any_points_are_answered(xyz):
    vessel = Vessel()
    frames = [frame for number in range(3) for frame in vessel.push(Scan(EPOCH_NS + number * 10**8, xyz))]
    assert len(frames) == 3
    assert_finite(frames[-1].result)


def test_thirty_thousand_returns_in_one_spot_are_one_obstacle():
    xyz = np.random.default_rng(0).uniform((10, -0.3, -0.5), (10.02, 0.3, 0.5), (30_000, 3))
    (frame,) = Vessel().push(Scan(EPOCH_NS, xyz))
    assert [(round(each.x), round(each.y)) for each in frame.result.obstacles] == [(10, 0)]


def test_returns_beyond_the_range_limit_are_ignored():
    result = run(SHORT.stream, Settings(lidar=Lidar(max_range_m=14)))[-1].result
    assert [len(SHORT.reports(result, block)) for block in SHORT.blocks] == [1, 0, 0, 0]


def test_more_things_than_can_be_tracked_is_said_and_the_nearest_are_kept():
    posts = np.stack(np.meshgrid(*2 * [np.arange(-20, 20) * 6.0 + 3]), axis=-1).reshape(-1, 2)
    face = np.stack(np.meshgrid([0], np.linspace(-0.3, 0.3, 6), np.linspace(-0.5, 0.5, 3)), axis=-1).reshape(-1, 3)
    xyz = (np.pad(posts, ((0, 0), (0, 1)))[:, None] + face).reshape(-1, 3)
    (frame,) = Vessel().push(Scan(EPOCH_NS, xyz, np.random.default_rng(0).uniform(50, 70, len(xyz))))
    assert frame.result.status == "degraded" and "farthest are left out" in " ".join(frame.result.reasons)
    near = [each for each in frame.result.obstacles if np.hypot(each.x, each.y) < 20]
    assert len(near) == (np.hypot(*posts.T) < 20).sum()


def test_a_lidar_that_repeats_one_scan_is_blind():
    stuck = scans(SHORT.stream)[5]
    stream = edited(SHORT.stream, Scan, lambda scan: replace(stuck, received_ns=scan.received_ns), 0.85)
    assert {(frame.result.status, frame.result.reasons[0]) for frame in run(stream)[-5:]} == {
        ("blind", "the LiDAR repeats one scan")
    }


def test_stamps_that_stand_still_give_no_speed_to_still_things():
    last = run(edited(SHORT.stream, Scan, having(stamp_ns=0)))[-1].result
    assert len(last.obstacles) == len(SHORT.blocks) and not any(each.moving for each in last.obstacles)


def test_a_partner_that_falls_silent_is_named_in_the_status():
    scene = replace(PAIR, duration_s=7.0)
    frames = run([item for item in scene.stream if item[0] == "alpha" or seconds(item[1]) < 1.2])
    assert results(frames, 1.0, 5.0)[-1].status == "ok"
    assert frames[-1].result.status == "degraded" and "bravo" in frames[-1].result.reasons[0]


@pytest.mark.parametrize("fields", [{"xyz": np.ones((5, 4))}, {"xyz": np.ones((5, 3)), "intensity": np.ones(3)}])
def test_a_scan_of_the_wrong_shape_is_refused(fields):
    with pytest.raises(InputError, match="shape"):
        Scan(0, **fields)
