"""Two vessels over a radio that loses and delays packets, with clocks apart and restarts."""

from dataclasses import replace

import pytest
from scenes import PAIR, assert_locked, between, edited, results, run, seconds, without

from marine_perception.fleet import Vessel
from marine_perception.io.results import result_line
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform


def test_a_dead_radio_gives_the_results_of_a_vessel_alone():
    stream = [item for item in PAIR.stream if seconds(item[1]) < 3]
    lost, solo, alone = (
        [result_line(result) for result in results(frames)]
        for frames in (run(stream, link_loss=1.0), run(stream, solo=True), run([i for i in stream if i[0] == "alpha"]))
    )
    assert lost == solo == alone
    assert not any(line["partners"] for line in lost)


@pytest.mark.parametrize(
    "link", [{"link_loss": 0.5}, {"link_delay_s": 0.5}, {"link_loss": 0.3, "link_delay_s": 0.25}], ids=str
)
def test_views_are_matched_despite_loss_and_delay(link):
    assert_locked(PAIR, run(PAIR.stream, **link), after_s=3.0)


@pytest.mark.parametrize("offset_s", [37, -37, 0.5])
def test_views_are_matched_when_the_partners_clock_is_off(offset_s):
    def shift(reading):
        times = {name: getattr(reading, name, None) for name in ("stamp_ns", "received_ns")}
        return replace(reading, **{name: ns + round(offset_s * 1e9) for name, ns in times.items() if ns})

    assert_locked(PAIR, run(edited(PAIR.stream, (Scan, ImuSample, Fix), shift, vessel="bravo")), after_s=3.0)


def test_a_partner_that_restarts_is_matched_again():
    vessels, frames = {name: Vessel(name) for name in ("alpha", "bravo")}, []
    restarted = Vessel("bravo")
    for name, arrival_ns, reading in PAIR.stream:
        if isinstance(reading, StaticTransform) and name == "bravo":
            restarted.push(reading)
        if seconds(arrival_ns) > 2.5:
            vessels["bravo"] = restarted
        for frame in vessels[name].push(reading):
            frames.append(frame)
            for packet in frame.messages["outbox"].packets:
                vessels["bravo" if name == "alpha" else "alpha"].receive(packet)
    assert_locked(PAIR, frames, after_s=4.5)
    numbers = [[each.id for each in result.obstacles if each.kind == "usv"] for result in results(frames, 1.0)]
    assert numbers == [numbers[0]] * len(numbers) and len(numbers[0]) == 1


def test_a_partner_that_falls_silent_stays_an_obstacle_and_loses_its_name():
    scene = replace(PAIR, duration_s=8.0)
    frames = run(without(scene.stream, object, 2.0, vessel="bravo"))
    assert all(len(scene.reports(result, scene.boats[1].hull, 2.0)) == 1 for result in results(frames, 1.0))
    for frame in between(frames, 7.2):
        assert frame.result.partners == frame.messages["alignment"].partners == ()
