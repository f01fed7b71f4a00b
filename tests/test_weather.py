import math

import numpy as np
import pytest
from scipy.integrate import quad

from marine_perception.errors import SettingsError
from marine_perception.labelled import LabelledScan
from marine_perception.weather import Weather, apply, disturb, fog, weathered

ORIGIN = np.zeros(3)


def along_x(ranges_m, intensity=0.5):
    xyz = np.zeros((len(ranges_m), 3), np.float32)
    xyz[:, 0] = ranges_m
    return xyz, np.full(len(xyz), intensity, np.float32), ORIGIN, np.random.default_rng(0)


def equation_14(range_m, alpha):
    def integrand(t_ns):
        r = range_m - 0.299792458 * t_ns / 2
        return (
            0
            if r <= 0.9
            else math.sin(math.pi * t_ns / 40) ** 2 * min((r - 0.9) / 0.1, 1) * math.exp(-2 * alpha * r) / r**2
        )

    return quad(integrand, 0, 40, limit=200)[0] * 1e-9


@pytest.mark.parametrize("visibility_m", [50, 500])
def test_the_fog_echo_is_equation_14(visibility_m):
    peak = max(equation_14(r, math.log(20) / visibility_m) for r in np.arange(3, 7, 0.05))
    soft, range_m = fog.echo(visibility_m, np.array([300.0]))
    assert soft[0] == pytest.approx(300**2 * (0.046 / visibility_m) / (1e-6 / math.pi) * peak, rel=0.005)
    assert range_m[0] == pytest.approx(4.7, abs=0.15)


@pytest.mark.parametrize(("alpha", "beyond_m"), [(0.003, 386), (0.005, 260), (0.01, 151), (0.03, 63), (0.06, 36)])
def test_fog_beats_the_target_beyond_the_worked_range(alpha, beyond_m):
    ranges_m = np.arange(1, 600, 0.25)
    _, _, _, foggy = disturb(Weather(math.log(20) / alpha), *along_x(ranges_m))
    assert ranges_m[foggy.argmax()] == pytest.approx(beyond_m, abs=1)
    assert foggy[foggy.argmax() :].all()


def test_a_target_in_fog_dims_by_equation_13_and_stays_put():
    xyz, intensity, source = apply(Weather(500), *along_x([100]), reach_m=2000)
    assert intensity == pytest.approx([0.5 * 20**-0.4]) and xyz.tolist() == [[100, 0, 0]] and source.tolist() == [0]


def test_fog_returns_stay_by_the_sensor_or_spread_as_published():
    near, _, source = apply(Weather(500), *along_x([420] * 500))
    assert len(source) > 100 and (source == -1).all() and 2 < near[:, 0].min() < near[:, 0].max() < 10
    spread, _, _ = apply(Weather(500, published=True), *along_x([420] * 500))
    assert set(np.round(spread[:, 0] - 4.7)) == set(range(50, 401, 50))


@pytest.mark.parametrize(
    ("rate", "range_m", "published", "transmission"),
    [(1, 100, False, 0.935), (25, 100, False, 0.592), (25, 500, False, 0.0728), (1, 100, True, 0.135)],
)
def test_rain_dims_by_equation_16(rate, range_m, published, transmission):
    _, intensity, _, _ = disturb(Weather(rain_mm_h=rate, published=published), *along_x([range_m], 1.0))
    assert intensity[0] == pytest.approx(transmission, rel=0.005)


def test_published_rain_blurs_and_thins_as_the_paper_says():
    xyz, _, _ = apply(Weather(rain_mm_h=2, published=True), *along_x([600] * 40_000))
    assert xyz[:, 0].std() == pytest.approx(0.02 * 600 * (1 - math.exp(-2)) ** 2, rel=0.02)
    assert len(xyz) / 40_000 == pytest.approx(math.exp(-0.5), abs=0.01)


def test_physical_rain_takes_the_faint_returns_only():
    xyz, _, _ = apply(Weather(rain_mm_h=25), *along_x([50] * 1000 + [1500] * 1000), reach_m=2000)
    assert (xyz[:, 0] < 100).sum() == 1000 and (xyz[:, 0] > 100).sum() < 5
    assert xyz[:1000, 0].std() == pytest.approx(0.1, rel=0.1)


def test_labels_keep_the_returns_that_are_left():
    xyz, intensity, _, rng = along_x([60] * 30 + [700] * 40)
    boxes = np.array([(60, 0, 0, 9, 3, 3, 0), (700, 0, 0, 90, 15, 12, 0)], np.float32)
    scan = LabelledScan(xyz, intensity, ORIGIN, boxes, ("boat", "cargo_ship"), np.array([30, 40]), *np.zeros((2, 2)))
    foggy = weathered(scan, Weather(500), rng)
    assert foggy.returns.tolist() == [30, 0] and foggy.weather == "fog 500 m"


def test_an_empty_scan_stays_empty():
    assert apply(Weather(100, 10), *along_x([]))[0].shape == (0, 3)


@pytest.mark.parametrize("given", [{"visibility_m": 0.5}, {"visibility_m": math.nan}, {"rain_mm_h": -1}])
def test_impossible_weather_is_refused(given):
    with pytest.raises(SettingsError, match="must be"):
        Weather(**given)
