import math
from dataclasses import replace

import numpy as np
import pytest
from consumers import parsed
from made_frames import NORTHWARD, obstacle, result
from pymap3d import geodetic2enu

from marine_perception.outputs.nmea import Targets

CROSSING = obstacle(x=0.0, y=185.2, velocity=np.array([0.0, -1852 / 360]), cpa_m=18.52, tcpa_s=36.0, kind="speedboat")


@pytest.mark.parametrize(("latitude", "longitude"), [(36.0, 120.0), (-33.99999999, -70.5), (0.0, -179.9999)])
def test_a_boat_to_port_of_a_northbound_vessel_lies_west_and_steers_east(latitude, longitude):
    pose = replace(NORTHWARD, latitude=latitude, longitude=longitude)
    ttm, tll = parsed(Targets().sentences(result(pose=pose, obstacles=(CROSSING,))))
    assert (ttm.sentence_type, ttm.target_number, ttm.name, ttm.status) == ("TTM", 0, "speedboat", "T")
    assert [float(each) for each in (ttm.distance, ttm.bearing, ttm.speed, ttm.cog)] == [0.1, 270, 10, 90]
    assert (ttm.brg_ref, ttm.cog_unit, ttm.dist_unit) == ("T", "T", "N")
    assert (float(ttm.dist_cpa), float(ttm.time_cpa), ttm.timestamp.strftime("%T")) == (0.01, 0.6, "14:13:20")
    east, north, _ = geodetic2enu(tll.latitude, tll.longitude, 0, latitude, longitude, 0)
    assert (east, north) == pytest.approx((-185.2, 0), abs=0.05)
    assert (tll.target_number, tll.target_status) == (0, "T")


def test_with_no_position_the_bearing_is_from_the_bow():
    (ttm,) = parsed(Targets().sentences(result(pose=None, obstacles=(CROSSING,))))
    assert (float(ttm.bearing), ttm.brg_ref, ttm.speed) == (270, "R", None)


def test_a_target_is_sent_when_it_appears_then_every_two_seconds_and_once_as_lost():
    targets = Targets(50)
    answers = (result(n, obstacles=(obstacle(id=1234),) if n < 30 else ()) for n in range(60))
    sent = {n: parsed(targets.sentences(answer)) for n, answer in enumerate(answers)}
    assert {n: (each[0].target_number, each[0].status) for n, each in sent.items() if each} == {
        0: (50, "T"),
        20: (50, "T"),
        30: (50, "L"),
    }


def test_a_crowd_gives_the_nearest_and_any_class_or_figure_fits_a_sentence():
    wild = {"kind": "a*b,$c\r\nü_ship_of_the_line", "velocity": np.array([-900.0, 1]), "cpa_m": 1e9, "tcpa_s": math.inf}
    crowd = [obstacle(id=n, x=4000.0 - 40 * n, y=-1.0, **wild) for n in range(100)]
    targets = Targets()
    sent = parsed(targets.sentences(result(obstacles=(*crowd, obstacle(id=100, kind="shore", x=1.0)))))[::2]
    assert sorted(each.target_number for each in sent) == list(range(49))
    assert (float(sent[0].distance), float(sent[-1].distance)) == pytest.approx((40 / 1852, 1960 / 1852), abs=1e-4)
    replaced = parsed(targets.sentences(result(1, obstacles=tuple(crowd[:49]))))[::2]
    assert [each.status for each in replaced] == ["L"] * 49 + ["T"] * 49


def test_blindness_loses_the_targets_and_puts_a_warning_on_the_vessel():
    targets = Targets()
    answers = result(0), result(1, status="blind"), result(2, obstacles=())
    _, blind, clear = (parsed(targets.sentences(answer))[::2] for answer in answers)
    assert [(each.name, each.status) for each in blind] == [("object", "L"), ("BLIND", "T")]
    assert 0 < blind[1].distance < 0.001 and blind[1].target_number == 49
    assert [(each.name, each.status) for each in clear] == [("BLIND", "L")]


def test_fog_keeps_the_targets_and_its_warning_does_not_flicker():
    targets = Targets()
    answers = (result(n, visibility_m=30.0 if n in (0, 2, 4) else None) for n in range(30))
    sent = [(n, it.name, it.status) for n, each in enumerate(answers) for it in parsed(targets.sentences(each))[::2]]
    assert sent == [(0, "FOG", "T"), (0, "object", "T"), (20, "FOG", "L"), (20, "object", "T")]
