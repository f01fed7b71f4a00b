import pytest
from recordings import imu

from marine_perception.errors import InputError
from marine_perception.io import cdr
from marine_perception.io.ros_readings import imu_sample
from marine_perception.io.topics import Catalogue
from marine_perception.settings import Topics


def choose(text, samples=None, name=None, **wanted):
    """The topics of each vessel, in a bag whose topics' names tell their types."""
    kinds = {"packets": cdr.PACKETS, "points": cdr.CLOUD, "imu": cdr.IMU, "fix": cdr.FIX, "global": cdr.FIX}
    types = {topic: next(kind for word, kind in kinds.items() if word in topic) for topic in text.split()}
    catalogue = Catalogue("bag", types, {topic: imu_sample(message) for topic, message in (samples or {}).items()})
    return {
        vessel: " ".join(catalogue.choose(namespace, vessel, Topics(**wanted)).values())
        for vessel, namespace in catalogue.select(name, wanted.get("lidar", "")).items()
    }


@pytest.mark.parametrize(
    ("expected", "distractions"),
    [
        ({"usv": "/velodyne_points /imu/data /fix"}, "/velodyne_packets /fused_points /camera/depth/points"),
        (
            {"usv": "/ouster/points /mavros/imu/data /mavros/global_position/global"},
            "/ouster/imu /mavros/imu/data_raw /mavros/global_position/raw/fix",
        ),
        ({"usv": "/ouster/points"}, "/ouster/imu"),
        ({"usv": "/os1_cloud_node/points"}, "/os1_cloud_node/imu"),
        ({"usv": "/lidar_points /fix"}, "/lidar_imu"),
        ({"usv": "/a/points /a/imu /fix"}, ""),
        ({"a": "/a/points /a/imu/data /a/fix"}, "/b/imu/data /b/fix"),
        ({"usv": "/a/points /a/imu/data"}, "/b/imu/data /b/fix"),
        ({"a": "/a/velodyne_packets /a/imu"}, "/a/level_points"),
        ({"wamv": "/wamv/sensors/lidars/one/points /wamv/sensors/imu/imu/data /wamv/sensors/gps/gps/fix"}, ""),
        ({"ouster_boat": "/ouster_boat/points /ouster_boat/imu /ouster_boat/fix"}, ""),
        ({"a": "/a/ouster/points /a/mavros/imu/data /a/fix", "b": "/b/points /b/imu /b/fix"}, "/a/ouster/imu"),
        ({"a": "/a/points /a/imu /a/fix", "b": "/b/points"}, ""),
        ({"fleet_a": "/fleet/a/points /fleet/a/imu", "fleet_b": "/fleet/b/points /fleet/b/imu"}, ""),
    ],
)
def test_the_evident_choice(expected, distractions):
    assert choose(" ".join([*expected.values(), distractions])) == expected


@pytest.mark.parametrize("built_in", [imu(frame="os_imu"), imu(quat=(0, 0, 0, 1), variance=0, gravity=1)])
def test_a_renamed_built_in_imu_is_known_by_its_messages(built_in):
    assert choose("/points /imu", {"/imu": built_in}) == {"usv": "/points"}


def test_an_imu_with_attitude_beats_one_beside_the_lidar():
    samples = {"/top/imu": imu(variance=-1), "/ahrs/imu": imu()}
    assert choose("/top/points /top/imu /ahrs/imu /fix", samples) == {"usv": "/top/points /ahrs/imu /fix"}


def test_a_real_choice_lists_the_flags():
    bag = "/front/points /rear/points /imu /fix"
    with pytest.raises(InputError, match=r"--lidar-topic /front/points\n.*--lidar-topic /rear/points"):
        choose(bag)
    assert choose(bag, lidar="/rear/points") == {"usv": "/rear/points /imu /fix"}


def test_a_choice_within_a_fleet():
    bag = "/a/points /a/imu /a/imu2 /b/points /b/imu"
    with pytest.raises(InputError, match="--imu-topic a=/a/imu2"):
        choose(bag)
    assert choose(bag, imu="/a/imu2") == {"a": "/a/points /a/imu2", "b": "/b/points /b/imu"}
    assert choose(bag, imu="imu") == {"a": "/a/points /a/imu", "b": "/b/points /b/imu"}


def test_a_name_or_a_lidar_picks_one_namespace():
    assert choose("/a/points /b/points", name="b") == {"b": "/b/points"}
    assert choose("/a/points /b/points", lidar="/b/points") == {"b": "/b/points"}
    with pytest.raises(InputError, match="holds the vessels a, b"):
        choose("/a/points /b/points", name="c")


def test_a_named_topic_that_is_absent_is_an_error():
    with pytest.raises(InputError, match="no gnss topic /gps; it has: /fix"):
        choose("/points /fix", gnss="/gps")
