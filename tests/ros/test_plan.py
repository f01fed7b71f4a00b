import subprocess
import sys

import pytest
import yaml

from marine_perception.errors import SettingsError
from marine_perception.resources import resource
from marine_perception.ros import arguments, network, plan


@pytest.mark.parametrize("launch", arguments.LAUNCHES)
def test_the_defaults_that_ros2_launch_shows_mean_the_defaults(launch):
    texts = {name: arguments.default_text(field) for name, field in arguments.declared(launch).items()}
    assert arguments.parse(launch, texts) == arguments.Arguments()


def test_inputs_are_split_at_commas_unless_a_file_is_so_named(tmp_path):
    (tmp_path / "a,b").mkdir()
    assert arguments.parse("usv", {"bag": "alpha=a, bravo=b"}).bag == ("alpha=a", "bravo=b")
    assert arguments.parse("usv", {"bag": str(tmp_path / "a,b")}).bag == (str(tmp_path / "a,b"),)


@pytest.mark.parametrize(
    "word",
    ["rate:=0", "rate:=nan", "composed:=maybe", "namespace:=my-boat", "namespace:=1", "fleet_domain:=300", "b:=x"],
)
def test_a_bad_argument_is_named(word):
    name, text = word.split(":=")
    with pytest.raises(SettingsError, match=f"{name}:="):
        arguments.parse("usv", {name: text})


def test_planning_needs_only_the_standard_library():
    """`ros2 launch` runs it on the system's Python."""
    code = "import sys, marine_perception.ros.supervisor; print({'numpy', 'yaml', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_two_replays_share_no_domain(ros):
    first, second = (plan.plan("dual_usv", arguments.Arguments(), sys.executable) for _ in range(2))
    labels = [f"{vessel}.{name}" for vessel in ("usv_a", "usv_b") for name in ("vessel", "link", "health")]
    assert [each.label for each in first] == [*labels, "replay"] and not any(each.live for each in first)
    domains = [each[0].environment["ROS_DOMAIN_ID"] for each in (first, second)]
    domains += [word.split("=")[1] for each in (first, second) for word in each[0].arguments if "fleet-domain" in word]
    assert len(set(domains)) == 4


def test_a_live_vessel_watches_every_process_that_its_settings_call_for(ros, tmp_path):
    (tmp_path / "boat.yaml").write_text("lidar:\n  udp_port: 2368\n  udp_address: 127.0.0.1\n")
    given = arguments.Arguments(params=(str(tmp_path / "boat.yaml"),), out=str(tmp_path / "out"))
    *watched, health = plan.plan("usv", given, sys.executable)
    assert [each.executable for each in watched] == ["vessel", "link", "velodyne", "recorder"]
    assert all(each.live and f"--watch={each.executable}" in health.arguments for each in watched)


def test_only_a_live_process_that_has_not_refused_its_job_is_started_again():
    live, replayed = (plan.Process("link", "boat.link", (), {}, live=live) for live in (True, False))
    assert [plan.verdict(live, status) for status in (-9, 0, 1)] == [None] * 3
    assert plan.verdict(live, plan.REFUSED) == "boat.link cannot start, so the launch has stopped"
    assert "killed by signal 9" in plan.verdict(replayed, -9)


def test_a_process_that_keeps_dying_is_started_less_often_until_it_settles():
    process, pauses = plan.Process("link", "boat.link", ("--ros-args",), {}, live=True), []
    for lived_s in [1.0] * 8 + [3600.0]:
        process = plan.successor(process, -9, lived_s)
        pauses.append(process.pause_s)
    assert pauses == [0.1, 0.2, 0.4, 0.8, 1.6, 3.0, 3.0, 3.0, 0.1]
    assert process.arguments == ("--restarted", "--ros-args")


def test_a_domain_is_claimed_once():
    assert not network.claim(network.claim_free())


def test_rviz_is_told_the_real_name_of_every_topic_that_it_shows():
    displays = yaml.safe_load(resource("launch/fleet.rviz").read_text())["Visualization Manager"]["Displays"]
    remapped = dict(word.split(":=") for word in plan.rviz_arguments({"usv": "/", "b": "/b"}) if ":=" in word)
    assert remapped.keys() == {display["Topic"]["Value"] for display in displays if "Topic" in display}
    assert remapped["/usv_a/markers"] == "/markers"
