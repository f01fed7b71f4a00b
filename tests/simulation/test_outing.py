import functools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

pytest.importorskip("embreex")

from marine_perception.errors import SettingsError
from marine_perception.geometry import LocalPlane, rotation
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.simulation.layout import clearance, lay_out
from marine_perception.simulation.motion import timeline
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.rig import fit_out
from marine_perception.simulation.scenario import FAULTS, Scenario, varied_scenario
from marine_perception.simulation.sea import GRAVITY, Sea
from marine_perception.simulation.water import Source


@functools.cache
def outing_of(seed=1, **conditions):
    return simulate(Scenario(seed, **{"duration_s": 4.0, "objects": 10} | conditions))


def readings(outing, kind, vessel="usv_a"):
    return [reading for name, _, reading in outing.stream if name == vessel and isinstance(reading, kind)]


def lines(outing, vessel="usv_a"):
    return [line for line in outing.truth if line["vessel"] == vessel]


def seconds(outing, stamps_ns):
    return (np.array(stamps_ns) - outing.truth[0]["stamp_ns"]) / 1e9


def true_attitude(truth):
    angles = [(line["roll_deg"], line["pitch_deg"], 90 - line["heading_deg"]) for line in truth]
    return Rotation.from_euler("xyz", angles, degrees=True)


def test_an_outing_follows_from_its_seed_and_pickles():
    first, again = outing_of(), pickle.loads(pickle.dumps(simulate(outing_of().scenario)))
    assert first.truth == again.truth != outing_of(2).truth
    np.testing.assert_array_equal(readings(first, Scan)[-1].xyz, readings(again, Scan)[-1].xyz)


def test_the_stream_is_in_order_of_arrival_with_transforms_first():
    _, arrivals, stream = zip(*outing_of(vessels=("a", "b", "c")).stream, strict=True)
    assert list(arrivals) == sorted(arrivals)
    assert [isinstance(reading, StaticTransform) for reading in stream[:10]] == [True] * 9 + [False]


@pytest.mark.parametrize(("seed", "lidar"), [(1, "VLP-16"), (2, "OS1-32"), (3, "HDL-32E")])
def test_points_lie_in_the_true_footprint_of_their_source(seed, lidar):
    outing = outing_of(seed, lidars=(lidar,), place="harbour", sea_state=1)
    rig, index = outing.rigs[0], {body.name: number for number, body in enumerate(outing.bodies)}
    for scan, line in zip(readings(outing, Scan), lines(outing), strict=True):
        aboard = scan.xyz @ rig.base_from_lidar.T + rig.lidar_xyz - rig.base_xyz
        level = aboard @ rotation(*np.radians([line["roll_deg"], line["pitch_deg"]])).T
        for thing in line["objects"]:
            points = level[outing.sources["usv_a", scan.stamp_ns] == index[thing["id"]]]
            local = (points - (thing["x"], thing["y"], 0)) @ rotation(0, 0, thing["yaw"])
            outside = np.abs(local[:, :2]) - (thing["length"] / 2, thing["width"] / 2)
            assert len(points) == thing["returns"]
            assert np.all(outside.max(axis=1) < 0.7 + 0.02 * np.linalg.norm(points, axis=1))


def test_only_a_deskewed_scan_puts_the_water_at_one_level():
    outing = outing_of(4, water="carpet", sea_state=2)
    truth, rig, spreads = lines(outing), outing.rigs[0], []
    attitude = Slerp(seconds(outing, [line["stamp_ns"] for line in truth]), true_attitude(truth))
    for scan in readings(outing, Scan)[2:-2]:
        own = outing.sources["usv_a", scan.stamp_ns] == Source.WATER
        points, when = scan.xyz[own] @ rig.base_from_lidar.T, seconds(outing, scan.stamp_ns) + scan.time_s[own]
        seam = [(scan.time_s[own] - scan.time_s.min()) < 0.002, (scan.time_s.max() - scan.time_s[own]) < 0.002]
        heights = [attitude(at).apply(points)[:, 2] for at in (when, when.mean())]
        spreads.append([abs(z[seam[0]].mean() - z[seam[1]].mean()) for z in heights])
    deskewed, raw = np.mean(spreads, axis=0)
    assert deskewed < 0.8 * raw


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_imu_is_consistent_with_the_true_motion(seed):
    outing = outing_of(seed)
    truth, samples, rig = lines(outing), readings(outing, ImuSample), outing.rigs[0]
    attitude, at = true_attitude(truth), seconds(outing, [line["stamp_ns"] for line in truth])
    when = seconds(outing, [sample.stamp_ns for sample in samples])
    gyro = np.array([sample.angular_velocity for sample in samples]) @ rig.base_from_imu.T
    measured = np.column_stack([np.interp(at[1:] - 0.05, when, axis) for axis in gyro.T])
    assert np.abs((attitude[:-1].inv() * attitude[1:]).as_rotvec() / 0.1 - measured).mean() < 0.012
    upward = Rotation.from_quat([s.quat_xyzw for s in samples]).apply([s.acceleration for s in samples])
    np.testing.assert_allclose(upward.mean(axis=0), (0, 0, GRAVITY), atol=0.8)


def fix_errors_m(outing, vessel):
    truth, rig = lines(outing, vessel), next(rig for rig in outing.rigs if rig.name == vessel)
    plane, at = LocalPlane(truth[0]["latitude"], truth[0]["longitude"]), [line["stamp_ns"] for line in truth]
    antenna = [plane.to_xy(line["latitude"], line["longitude"]) for line in truth]
    antenna += true_attitude(truth).apply(rig.antenna_xyz - rig.base_xyz)[:, :2]
    return [
        np.linalg.norm(plane.to_xy(fix.latitude, fix.longitude) - [np.interp(fix.stamp_ns, at, a) for a in antenna.T])
        for fix in readings(outing, Fix, vessel)
        if at[0] <= fix.stamp_ns <= at[-1]
    ]


def test_fixes_are_of_the_antenna_and_as_good_as_their_grade():
    assert max(fix_errors_m(outing_of(), "usv_a")) < 0.15 < np.mean(fix_errors_m(outing_of(gnss="plain"), "usv_a"))
    assert max(fix_errors_m(outing_of(fault="gnss_jump"), "usv_b")) == pytest.approx(10, abs=0.15)


def test_a_bad_compass_is_thirty_degrees_off():
    good, bad = (readings(outing, ImuSample, "usv_b")[9] for outing in (outing_of(), outing_of(fault="bad_compass")))
    assert np.degrees((Rotation.from_quat(good.quat_xyzw).inv() * Rotation.from_quat(bad.quat_xyzw)).magnitude()) > 15


def test_a_wrong_clock_moves_stamps_but_not_arrivals():
    outing = outing_of(fault="clock_offset")
    assert [item[1] for item in outing.stream] == [item[1] for item in outing_of().stream]
    assert {abs(line["stamp_ns"] - line["time_ns"]) for line in lines(outing, "usv_b")} == {37 * 10**9}


def test_a_hidden_partner_returns_nothing_while_its_look_alike_does():
    last = lines(outing_of(3, fault="hidden_partner", duration_s=12.0, objects=0))[-20:]
    returns = {
        name: sum(t["returns"] for line in last for t in line["objects"] if t["id"] == name)
        for name in ("usv_b", "look_alike")
    }
    assert returns["usv_b"] == 0 < returns["look_alike"]


def test_the_water_returns_what_it_is_asked_to():
    sources = {kind: np.concatenate([*outing_of(water=kind).sources.values()]) for kind in ("none", "foam", "carpet")}
    count = {kind: np.isin(of, [Source.WATER, Source.FOAM, Source.SPRAY]).sum() for kind, of in sources.items()}
    assert 0 == count["none"] < count["foam"] < count["carpet"] / 3


@pytest.mark.parametrize("seed", range(12))
def test_nothing_runs_into_the_fleet(seed):
    scenario = varied_scenario(seed, fault=["", *FAULTS][seed % 3]).with_fault_conditions()
    bodies = lay_out(scenario, [fit_out(scenario, index) for index in range(2)], timeline(scenario.duration_s))
    assert len(bodies) >= 2 + scenario.objects
    solid = [body for body in bodies if body.shape.kind != "bridge"]
    assert all(max(clearance(v, b), clearance(b, v)) > 0 for v in bodies[:2] for b in solid if b is not v)


def test_the_sea_has_its_significant_height_and_rays_end_on_it():
    rng = np.random.default_rng(0)
    sea, times = Sea(rng, 3), rng.uniform(0, 100, 4000)
    assert 4 * sea.surface(rng.uniform(-99, 99, (4000, 2)), times)[:, 2].std() == pytest.approx(sea.height_m, rel=0.1)
    directions = Rotation.from_euler("yz", rng.uniform((0.03, 0), (0.5, 6.28), (4000, 2))).apply([1.0, 0, 0])
    origins = np.tile([0, 0, 1.5], (4000, 1))
    ends = origins + directions * sea.cast(origins, directions, times)[0][:, None]
    assert np.percentile(np.abs(ends[:, 2] - sea.surface(ends[:, :2], times)[:, 2]), 99) < 0.03


@pytest.mark.parametrize(
    "wrong",
    [{"seed": -1}, {"duration_s": np.nan}, {"lidars": ("VLP",)}, {"vessels": ("a", "a")}, {"vessels": ("a b",)}],
)
def test_impossible_conditions_are_refused(wrong):
    with pytest.raises(SettingsError):
        replace(Scenario(), **wrong)
