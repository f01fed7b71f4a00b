import subprocess
import sys

import numpy as np
import pytest
import yaml
from pymap3d import geodetic2ecef
from scipy.spatial.transform import Rotation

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
    assert [each.label for each in first] == ["usv_a.vessel", "usv_a.link", "usv_b.vessel", "usv_b.link", "replay"]
    domains = [each[0].environment["ROS_DOMAIN_ID"] for each in (first, second)]
    domains += [word.split("=")[1] for each in (first, second) for word in each[0].arguments if "fleet-domain" in word]
    assert len(set(domains)) == 4


def test_a_domain_is_claimed_once():
    assert not network.claim(network.claim_free())


def test_rviz_is_told_the_real_name_of_every_topic_that_it_shows():
    displays = yaml.safe_load(resource("launch/fleet.rviz").read_text())["Visualization Manager"]["Displays"]
    remapped = dict(word.split(":=") for word in plan.rviz_arguments({"usv": "/", "b": "/b"}) if ":=" in word)
    assert remapped.keys() == {display["Topic"]["Value"] for display in displays if "Topic" in display}
    assert remapped["/usv_a/markers"] == "/markers"


def test_the_transforms_put_two_vessels_in_one_frame(ros):
    from marine_perception.geometry import LocalPlane
    from marine_perception.messages import Pose
    from marine_perception.ros.display import earth_from_map

    pose = Pose(35.93, 120.18, 0.0, 0.0, 0.0)
    transform = earth_from_map(0, "usv/map", pose).transforms[0].transform
    shift, turn = transform.translation, transform.rotation
    placed = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([40, -70, 0])
    placed += (shift.x, shift.y, shift.z)
    latitude, longitude = LocalPlane(pose.latitude, pose.longitude).to_geodetic(np.array([40, -70]))
    np.testing.assert_allclose(placed, geodetic2ecef(latitude, longitude, 0), rtol=0, atol=0.01)
