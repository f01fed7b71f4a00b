import pytest

from marine_perception.cli.main import main
from marine_perception.io.parameters import load_parameters
from marine_perception.io.recording import open_recording
from marine_perception.resources import resource

BAG = resource("demo/bag")


def test_it_writes_a_file_that_holds_the_given_settings_and_never_replaces_one(tmp_path, capsys):
    with open_recording([BAG]) as recording:
        vessel = recording.vessels[0]
    given, out = tmp_path / "given.yaml", tmp_path / "new/vessel.yaml"
    given.write_text("lidar.max_range_m: 77\n")
    words = ["calibrate", f"{vessel}={BAG}", "--params", str(given), "--out", str(out)]
    assert main(words) == 0
    settings = load_parameters([out]).settings(vessel)
    assert (settings.lidar.max_range_m, settings.topics.imu) == (77, "imu/data")
    assert abs(settings.lidar.delay_s) < 0.01 and len(settings.mounting.lidar_rpy_deg) == 3
    written = out.read_bytes()
    assert main(words) == 1
    assert "never replaced" in capsys.readouterr().err and out.read_bytes() == written


@pytest.mark.parametrize(
    ("words", "message"), [([str(BAG)], "calibrate one"), ([f"usv_a={BAG}", "--start=1e4"], "IMU")]
)
def test_a_refusal_writes_nothing(words, message, tmp_path, capsys):
    assert main(["calibrate", *words, "--out", str(tmp_path / "vessel.yaml")]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_trial_gives_its_true_height_and_no_delay(shared, tmp_path, capsys):
    out = tmp_path / "vessel.yaml"
    assert main(["calibrate", f"usv_a={shared}/trials/open-water/bag", "--out", str(out)]) == 0
    settings = load_parameters([out]).settings("usv_a")
    assert abs(settings.lidar.delay_s) < 0.01 and settings.mounting.lidar_rpy_deg == (0, 0, 0)
    assert float(capsys.readouterr().out.split("height: ")[1].split()[0]) == pytest.approx(0.9, abs=0.1)
