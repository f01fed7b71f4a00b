import json
import math
from dataclasses import replace

import numpy as np
import pymap3d
import pytest
from made_frames import NORTHWARD, START_NS, frame, obstacle, result

from marine_perception.errors import InputError
from marine_perception.io.parameters import load_parameters
from marine_perception.io.results import Recorder, read_results, result_line
from marine_perception.io.templates import load_templates
from marine_perception.messages import Sighting, Templates
from marine_perception.settings import Lidar, Settings


def record(folder, frames, **options):
    with Recorder(folder, **options) as recorder:
        for each in frames:
            recorder.add(each)


def test_what_is_not_known_has_no_key():
    assert result_line(result(pose=None, partners=(Sighting("bravo", 3.30004, 21.4, 0.99),))) == json.loads(
        """{"format_version": 1, "vessel": "alpha", "stamp_ns": 1790000000000000000, "status": "ok", "points": 1200,
        "link_bytes": 80, "partners": [{"vessel": "bravo", "x": 3.3, "y": 21.4}], "obstacles": [{"id": 7, "z": 0.3,
        "class": "unknown", "score": 0.9, "x": 20, "y": 0, "yaw": 0.1, "length": 2, "width": 1, "height": 0.5}]}"""
    )


@pytest.mark.parametrize(("yaw_deg", "heading_deg"), [(90, 0), (90.00001, 0), (0, 90), (-121.4, 211.4), (180, 270)])
def test_bearings_run_clockwise_from_north(yaw_deg, heading_deg):
    to_starboard = obstacle(x=30.0, y=-40.0, velocity=np.array([0.0, -2.0]), moving=True)
    line = result_line(result(pose=replace(NORTHWARD, yaw=math.radians(yaw_deg)), obstacles=(to_starboard,)))
    entry = line["obstacles"][0]
    assert [line["pose"][key] for key in ("heading_deg", "roll_deg", "pitch_deg")] == [heading_deg, 1.146, -0.573]
    assert (entry["speed"], entry["course_deg"], entry["moving"]) == (2, (heading_deg + 90) % 360, True)
    azimuth, _, distance = pymap3d.geodetic2aer(entry["latitude"], entry["longitude"], 0, 36, 120, 0)
    assert (azimuth, distance) == pytest.approx(((heading_deg + 53.13) % 360, 50), abs=0.01)


def test_numpy_values_and_nan_give_strict_json():
    shore = obstacle(
        id=np.int64(3), x=np.float32(0.1), cpa_m=math.nan, tcpa_s=math.inf, velocity=np.zeros(2), seen_by=("alpha",)
    )
    shore = replace(shore, outline=np.array([[0.1, 2], [np.nan, 0]], np.float32))
    entry = json.loads(json.dumps(result_line(result(obstacles=(shore,))), allow_nan=False))["obstacles"][0]
    assert (entry["x"], entry["speed"], entry["outline"], entry["seen_by"]) == (0.1, 0, [[0.1, 2]], ["alpha"])
    assert not {"cpa_m", "tcpa_s", "course_deg"} & set(entry)


def test_a_blind_line_has_reasons_and_a_lidar_clock_adds_the_vessels_time():
    line = result_line(result(stamp_ns=5, status="blind", reasons=("no scan",), obstacles=()))
    assert (line["reasons"], line["stamp_ns"], line["time_ns"], line["obstacles"]) == (["no scan"], 5, START_NS, [])


def test_lines_are_on_disk_at_once_and_an_interruption_still_gives_a_report(tmp_path):
    with pytest.raises(KeyboardInterrupt), Recorder(tmp_path / "new") as recorder:
        recorder.add(frame())
        assert list(read_results(tmp_path / "new/results.jsonl")) == [result_line(result())]
        raise KeyboardInterrupt
    assert '"name":"alpha"' in (tmp_path / "new/report.html").read_text(encoding="utf-8")


def test_earlier_results_are_replaced_only_when_asked_and_only_by_results(tmp_path):
    record(tmp_path, [frame(0), frame(1)])
    with pytest.raises(InputError, match="overwrite"):
        Recorder(tmp_path)
    with pytest.raises(InputError, match="bad bag"), Recorder(tmp_path, overwrite=True):
        raise InputError("bad bag")
    assert len(list(read_results(tmp_path / "results.jsonl"))) == 2
    record(tmp_path, [frame(0)], overwrite=True)
    assert len(list(read_results(tmp_path / "results.jsonl"))) == 1


@pytest.mark.parametrize("name", ["bravo", "../../up", "/fleet/bravo", "..", "a\\b\0"])
def test_the_latest_templates_are_saved_inside_the_folder(tmp_path, name):
    versions = [Templates(name, np.ones((size, 3), np.float32), np.zeros(size, np.int32)) for size in (5, 9)]
    record(tmp_path, [frame(0, learned=versions[:1]), frame(1, learned=versions[1:]), frame(2)])
    (path,) = (tmp_path / "templates").iterdir()
    assert (load_templates(path).vessel, len(load_templates(path).xyz)) == (name, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"format_version": 1, "ves', "cut short"),
        (b"\x89PNG\xff", "not a whole line"),
        (b"[1]", "no format_version"),
        (b'{"format_version": 2}', "version 2"),
        (b'{"format_version": 1, "vessel": "a"}', "stamp_ns"),
    ],
)
def test_the_reader_names_the_line_and_the_cause(tmp_path, text, cause):
    (tmp_path / "r").write_bytes(json.dumps(result_line(result())).encode("utf-8-sig") + b"\r\n\r\n" + text)
    with pytest.raises(InputError, match=f"line 3 .*{cause}"):
        list(read_results(tmp_path / "r"))


def test_settings_are_saved_but_never_over_a_file_of_that_name(tmp_path):
    settings = Settings(lidar=Lidar(max_range_m=80.0))
    record(tmp_path, [frame()], settings={"alpha": settings})
    assert load_parameters([str(tmp_path / "settings.yaml")]).settings("alpha") == settings
    for name in ("results.jsonl", "report.html"):
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match=r"settings\.yaml exists"):
        Recorder(tmp_path, settings={"alpha": settings})
