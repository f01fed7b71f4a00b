"""The GeoJSON tracks and the bag of results."""

import json
from dataclasses import replace

import numpy as np
import pytest
from consumers import scan_points
from made_frames import NORTHWARD, frame, obstacle
from mcap.reader import make_reader
from pymap3d import geodetic2enu
from rosbags.highlevel import AnyReader
from scenes import Block, Scene

from marine_perception.errors import InputError
from marine_perception.io.results import Recorder, read_results


def features(folder):
    document = json.loads((folder / "tracks.geojson").read_text())
    assert (document["type"], document["format_version"]) == ("FeatureCollection", 1)
    return document["features"]


def east_north(coordinates):
    longitude, latitude = np.array(coordinates).T
    return np.transpose(geodetic2enu(latitude, longitude, 0, NORTHWARD.latitude, NORTHWARD.longitude, 0)[:2])


def test_a_buoy_is_a_point_a_boat_and_the_shore_are_lines_and_a_blind_spell_stands_apart(tmp_path):
    shore = obstacle(id=3, kind="shore", outline=np.array([(0, -9), (5, -9)], np.float32))
    with Recorder(tmp_path) as recorder:
        for n in range(50):
            boat = obstacle(id=2, x=n / 5, y=30.0, moving=True, velocity=np.array([2.0, 0]))
            things = obstacle(id=1, kind="sphere_buoy", x=0.0, y=20.0), boat, shore
            recorder.add(frame(n, obstacles=things, status="blind" if 20 <= n < 30 else "ok"))
    found = {each["properties"].get("id"): each for each in features(tmp_path)}
    assert (found[1]["geometry"]["type"], found[1]["properties"]["class"]) == ("Point", "sphere_buoy")
    assert east_north(found[1]["geometry"]["coordinates"]) == pytest.approx([-20, 0], abs=0.01)
    route = east_north(found[2]["geometry"]["coordinates"])
    np.testing.assert_allclose(route, [(-30, north) for north in (0, 2, 4, 6, 8, 9.8)], atol=0.01)
    assert found[2]["properties"]["times"][1] == "2026-09-21T14:13:21.000+00:00"
    np.testing.assert_allclose(east_north(found[3]["geometry"]["coordinates"]), [(9, 0), (9, 5)], atol=0.01)
    own = [each["properties"] for each in features(tmp_path) if each["properties"]["class"] == "own"]
    assert [(each["status"], each["start"][17:21]) for each in own] == [
        ("ok", "20.0"),
        ("blind", "22.0"),
        ("ok", "23.0"),
    ]


def test_no_track_crosses_the_antimeridian(tmp_path):
    with Recorder(tmp_path) as recorder:
        for n, longitude in enumerate([179.9998, 179.9999, -179.9999, -179.9998]):
            recorder.add(frame(10 * n, obstacles=(), pose=replace(NORTHWARD, longitude=longitude)))
    assert [np.ptp(each["geometry"]["coordinates"], axis=0)[0] < 1 for each in features(tmp_path)] == [True, True]


def test_a_recorder_that_dies_leaves_whole_files_and_the_next_goes_on(tmp_path):
    first = Recorder(tmp_path)
    first.add(frame(0))
    first.add(frame(100))
    assert len(features(tmp_path)) == 2
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"format_version":1,"torn')
    with Recorder(tmp_path, resume=True) as second:
        second.add(frame(200))
    assert len(list(read_results(tmp_path / "results.jsonl"))) == 3 and len(features(tmp_path)) == 4


def test_the_bag_explains_itself_to_other_readers_and_has_port_to_port(tmp_path):
    frames = Scene(blocks=(Block(0, 10),), duration_s=1.0).frames
    with Recorder(tmp_path, bag=True) as recorder:
        for each in frames:
            recorder.add(each)
    with AnyReader([tmp_path / "results_bag"]) as bag:
        last = {link.topic: bag.deserialize(data, link.msgtype) for link, _, data in bag.messages()}
    names = "pose markers detections scan fused_points rejected_points results"
    assert last.keys() == {"/tf", "/tf_static", *(f"/alpha/{name}" for name in names.split())}
    sides = [
        *scan_points(last["/alpha/scan"])[:, 1],
        last["/alpha/detections"].detections[0].bbox.center.position.y,
        last["/alpha/markers"].markers[2].pose.position.y,
        last["/alpha/fused_points"].data.view(np.float32)[1],
        json.loads(last["/alpha/results"].data)["obstacles"][0]["y"],
    ]
    assert sides == pytest.approx([10] * len(sides), abs=0.7)
    with (tmp_path / "results_bag/results_bag.mcap").open("rb") as file:
        assert len(list(make_reader(file, validate_crcs=True).iter_messages("/alpha/scan"))) == len(frames)


def test_an_earlier_bag_is_kept_unless_asked_and_never_outlives_its_results(tmp_path):
    with Recorder(tmp_path, bag=True) as recorder:
        recorder.add(frame())
    for name in ("results.jsonl", "report.html", "tracks.geojson"):
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match="results_bag exists"):
        Recorder(tmp_path)
    (notes := tmp_path / "results_bag/notes.txt").touch()
    with pytest.raises(InputError, match="is no part of"):
        Recorder(tmp_path, overwrite=True)
    notes.unlink()
    with Recorder(tmp_path, overwrite=True) as recorder:
        recorder.add(frame())
    assert not (tmp_path / "results_bag").exists()
