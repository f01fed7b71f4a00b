"""Two vessels that recorded apart, on computers whose clocks differ."""

from dataclasses import replace

import pytest
from scenes import ALPHA, BRAVO, EPOCH_NS, MARKS, Scene

from marine_perception.calibration.recorders import check_recorders
from marine_perception.cli.main import main
from marine_perception.io import wire
from marine_perception.io.bag_writer import write_bag
from marine_perception.io.parameters import load_parameters
from marine_perception.io.recording import open_recording
from marine_perception.io.results import read_results
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform

SCENE = Scene(
    (replace(ALPHA, velocity=(0.0, 0.0)), replace(BRAVO, x=-4, y=14, yaw_deg=10, velocity=(2, 0.35))), MARKS[:2], 14
)
TOPICS = {Scan: "/points", ImuSample: "/imu", Fix: "/fix", StaticTransform: "/tf_static"}


def bags(folder, recorder_s, stamps_s):
    """Bravo's record times and its stamps are ahead by so much."""
    for vessel, recorder_ns, stamps_ns in (("alpha", 0, 0), ("bravo", round(recorder_s * 1e9), round(stamps_s * 1e9))):
        records = []
        for _, time_ns, reading in (each for each in SCENE.stream if each[0] == vessel):
            if not isinstance(reading, StaticTransform):
                reading = replace(reading, stamp_ns=reading.stamp_ns + stamps_ns)
            msgtype, data = wire.encode_reading(reading)
            records.append((TOPICS[type(reading)], msgtype, time_ns + recorder_ns, data))
        write_bag(folder / vessel, records)
    return [f"{vessel}={folder / vessel}" for vessel in ("alpha", "bravo")]


def bravos_start_s(recording):
    """Of its readings and of its messages, on the clock by which the bags are merged."""
    time_ns = next(at for vessel, at, it in recording.readings() if vessel == "bravo" and isinstance(it, ImuSample))
    assert time_ns == next(it.merged_ns for it in recording.messages() if (it.vessel, it.role) == ("bravo", "imu"))
    return (time_ns - EPOCH_NS) / 1e9


@pytest.mark.parametrize(("recorder_s", "stamps_s"), [(0, 0), (3.3, 0), (-60, 0), (0, 37), (0, 4000 - EPOCH_NS / 1e9)])
def test_fixes_on_gnss_time_mend_the_recorders_clock_and_no_other_stamps_move_it(tmp_path, recorder_s, stamps_s):
    with open_recording(bags(tmp_path, recorder_s, stamps_s)) as recording:
        check_recorders(recording)
        assert bravos_start_s(recording) == pytest.approx(0, abs=0.01)
        (note,) = recording.notes
        assert (f"{recorder_s:+.2f} s" if recorder_s else "taken to have recorded by one clock") in note


def test_a_clock_that_no_stamp_gives_away_is_refused_with_the_line_that_mends_it(tmp_path, capsys):
    inputs = bags(tmp_path, 4, 4)
    assert main(["run", *inputs, "--out", str(tmp_path / "out")]) == 1
    cause, line, _ = capsys.readouterr().err.splitlines()
    assert "clocks of the recordings disagree" in cause and not (tmp_path / "out").exists()
    (tmp_path / "clock.yaml").write_text(line)
    with open_recording(inputs, load_parameters([tmp_path / "clock.yaml"])) as recording:
        assert bravos_start_s(recording) == pytest.approx(0, abs=0.4)
    assert (
        main(["run", *inputs, "--params", str(tmp_path / "clock.yaml"), "--end", "3", "--out", str(tmp_path / "out")])
        == 0
    )
    last = [line for line in read_results(tmp_path / "out/results.jsonl") if line["vessel"] == "alpha"][-1]
    assert [partner["vessel"] for partner in last["partners"]] == ["bravo"]
