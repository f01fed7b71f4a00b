"""The diagnostics' judgement, on a clock that the tests turn."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import ALONE

from marine_perception.ingest.clouds import faulty_scan
from marine_perception.messages import Ships
from marine_perception.messages.health import ERROR, OK, STALE, WARN, vital
from marine_perception.readings import Fix, ImuSample, Scan
from marine_perception.ros import watch
from marine_perception.ros.meters import Inputs, message_vitals
from marine_perception.ros.pacing import DROPPED
from marine_perception.ros.signals import Pulse

READINGS = {
    "lidar": lambda stamp_ns: Scan(stamp_ns, np.ones((1, 3), np.float32)),
    "imu": ImuSample,
    "gnss": lambda stamp_ns: Fix(stamp_ns, 50.0, 0.0),
}


def named(vitals, name):
    return next(each for each in vitals if each.name == name)


def figures(it):
    return dict(zip(it.keys, it.values, strict=True))


def fed(sensor, rate_hz, seconds=5):
    inputs = Inputs()
    for time_s in np.arange(seconds * rate_hz + 1) / rate_hz:
        inputs.hear(sensor, [READINGS[sensor](round(time_s * 1e9))], time_s, round((time_s + 2) * 1e9))
    return inputs


def first_time(times_s, condition):
    return next(time_s for time_s in times_s if condition(time_s))


@pytest.mark.parametrize(("sensor", "rate_hz"), [("lidar", 10), ("lidar", 5), ("imu", 200), ("gnss", 5), ("gnss", 1)])
def test_an_input_is_named_within_a_second_of_its_first_missed_message_and_not_before(sensor, rate_hz):
    inputs, missed_s = fed(sensor, rate_hz), 5 + 1 / rate_hz
    running = named(inputs.vitals(5.0), sensor)
    assert running.level == OK and float(figures(running)["rate_hz"]) == pytest.approx(rate_hz)
    pulses_s = np.arange(5.0, 9.0, watch.PULSE_S)
    assert missed_s < first_time(pulses_s, lambda at_s: named(inputs.vitals(at_s), sensor).level) < missed_s + 0.7
    assert named(inputs.vitals(9.0), sensor).message == "has stopped"
    inputs.hear(sensor, [READINGS[sensor](9 * 10**9)], 9.0)
    assert named(inputs.vitals(9.0), sensor).level == OK


def test_a_stall_of_our_own_is_not_blamed_on_an_input():
    assert named(fed("imu", 100).vitals(60.0), "imu").level == OK


def test_an_input_that_never_came_is_not_ok():
    assert [each.level for each in Inputs().vitals(0.0)] == [ERROR, WARN, WARN]


def test_drops_refusals_and_gaps_are_counted_apart():
    inputs = fed("lidar", 10)
    inputs.hear("lidar", [READINGS["lidar"](5_400_000_000)], 5.4)
    inputs.hear("lidar", [faulty_scan(5_500_000_000, "no x field")], 5.5)
    inputs.hear("lidar", [READINGS["lidar"](5_600_000_000)], 5.6)
    inputs.drop(5.6)
    inputs.drop(5.6)
    lidar = named(inputs.vitals(5.6), "lidar")
    assert (lidar.level, lidar.message) == (WARN, DROPPED)
    assert [figures(lidar)[kind] for kind in ("lost", "refused", "dropped")] == ["3", "1", "2"]


def test_clock_offsets_are_given():
    inputs, ego = fed("imu", 10), ALONE.frames[-1].messages["ego"]
    inputs.judge(replace(ego, stamp_ns=ego.time_ns - 37 * 10**9))
    offsets = [figures(named(inputs.vitals(5.0), sensor))["clock_offset_s"] for sensor in ("imu", "lidar")]
    assert offsets == ["-2.000", "-37.000"]


def test_a_sensor_that_talks_but_knows_nothing_is_an_error():
    inputs = fed("lidar", 10)
    inputs.judge(replace(ALONE.frames[-1].messages["ego"], status="blind", reasons=("covered",)))
    inputs.hear("gnss", [Fix(0, np.nan, np.nan, status=-1)], 5.0)
    states = [(each.level, each.message) for each in inputs.vitals(5.0)]
    assert states[::2] == [(ERROR, "covered"), (ERROR, "has no fix")]


def test_fog_and_the_provider_are_shown():
    ego = replace(ALONE.frames[-1].messages["ego"], unseen_sectors=())
    (clear,), (fog,) = message_vitals(ego), message_vitals(replace(ego, visibility_m=80.0))
    assert (clear.level, fog.level, figures(fog)["visibility_m"]) == (OK, WARN, "80.000")
    (inference,) = message_vitals(Ships(0, np.zeros((0, 7)), (), np.zeros(0), "CUDAExecutionProvider"))
    assert figures(inference)["provider"] == "CUDAExecutionProvider"


def test_a_dead_process_is_named_within_a_second_and_what_it_said_goes_stale():
    roll = watch.Roll(["vessel", "link"])
    roll.hear(Pulse("vessel", 7, (vital("lidar", OK, "ok"),)), 0.0)
    assert [each.level for each in roll.vitals(0.0)] == [OK, OK, WARN]
    assert 2 * watch.PULSE_S < first_time(np.arange(0, 5, 0.1), roll.lost) < 0.8
    process, lidar, _ = roll.vitals(1.0)
    assert (process.name, process.level, lidar.level) == ("process vessel", ERROR, STALE)
    roll.hear(Pulse("vessel", 8, ()), 3.0)
    assert (roll.vitals(3.0)[0].level, figures(roll.vitals(3.0)[0])) == (OK, {"pid": "8", "restarts": "1"})


def test_what_stands_in_for_a_missing_result_is_blind_and_says_why():
    last = ALONE.frames[-1].result
    result = watch.stand_in(last, 0.7, ["tracker"])
    assert (result.status, result.obstacles, result.stamp_ns - last.stamp_ns) == ("blind", (), 700_000_000)
    assert "tracker" in result.reasons[0]
    assert watch.is_overdue(0.7, ["tracker"]) and not watch.is_overdue(1.1, []) and watch.is_overdue(1.6, [])
