import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml
from recordings import EPOCH_NS, XYZ, cloud, header, mounting, outing, velodyne_scan, vlp16_packets, write_bag
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from marine_perception.errors import InputError, SettingsError
from marine_perception.io import cdr
from marine_perception.io.parameters import Parameters
from marine_perception.io.recording import open_recording
from marine_perception.readings import Scan, StaticTransform

STAMPS = [EPOCH_NS + index * 10**8 for index in range(3)]


def read(*inputs):
    with open_recording(inputs) as recording:
        return recording, list(recording.readings())


def scans(arrivals):
    return [reading for _, _, reading in arrivals if isinstance(reading, Scan)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("one.bag", {}),
        ("one", {}),
        ("one", {"storage": "sqlite3"}),
        ("one", {"compression": "FILE"}),
        ("one", {"storage": "sqlite3", "compression": "MESSAGE"}),
    ],
)
def test_every_container_gives_the_same_readings(tmp_path, name, options):
    bag = write_bag(tmp_path / name, [*outing(), ("/tf_static", STAMPS[2], mounting())], **options)
    before = contents(tmp_path)
    recording, arrivals = read(bag)
    assert (recording.vessels, recording.scan_count, recording.notes, len(arrivals)) == (("usv",), 3, [], 10)
    assert isinstance(arrivals[0][2], StaticTransform)
    assert [(scan.stamp_ns, scan.received_ns) for scan in scans(arrivals)] == [(t, t + 80_000_000) for t in STAMPS]
    np.testing.assert_array_equal(scans(arrivals)[0].xyz, XYZ)
    assert contents(tmp_path) == before


def test_no_metadata_and_no_definitions_are_needed(tmp_path):
    bag = write_bag(tmp_path / "one", outing(), "sqlite3")
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert len(read(bag)[1]) == len(read(file)[1]) == 9


@pytest.mark.parametrize(
    ("version", "history", "reliability", "durability", "liveliness"),
    [(5, 3, 2, 2, 1), (9, "unknown", "best_effort", "volatile", "automatic")],
    ids=["Humble", "Jazzy"],
)
def test_either_distributions_bag_after_a_reindex(tmp_path, version, history, reliability, durability, liveliness):
    """Humble writes QoS as numbers, and its reindex leaves the storage's name empty."""
    bag, never = write_bag(tmp_path / "one", outing(), "sqlite3"), {"sec": 9223372036, "nsec": 854775807}
    qos = {"history": history, "depth": 0, "reliability": reliability, "durability": durability, "deadline": never}
    qos |= {"lifespan": never, "liveliness": liveliness, "liveliness_lease_duration": never}
    with closing(sqlite3.connect(bag / "one.db3")) as database, database:
        profiles = yaml.safe_dump([qos | {"avoid_ros_namespace_conventions": False}])
        database.execute("UPDATE topics SET offered_qos_profiles = ?", [profiles])
    about = {"version": version, "storage_identifier": "", "relative_file_paths": ["one.db3"], "message_count": 9}
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": about}))
    recording, arrivals = read(bag)
    assert (len(arrivals), recording.notes, recording.offers["usv"]["/velodyne_points"]) == (9, [], (True, False))


def test_a_late_start_keeps_the_mountings(tmp_path):
    with open_recording([write_bag(tmp_path / "one", [("/tf_static", EPOCH_NS, mounting()), *outing()])]) as recording:
        recording.skip_to(STAMPS[2])
        arrivals = list(recording.readings())
    assert arrivals[0][2].translation_m[2] == 1.5 and [scan.stamp_ns for scan in scans(arrivals)] == STAMPS[2:]


def test_too_many_vessels_are_refused(tmp_path):
    bag = write_bag(tmp_path / "one", [(f"/boat{number}/points", EPOCH_NS, cloud()) for number in range(65)])
    with pytest.raises(InputError, match="65 vessels; the limit is 64"):
        read(bag)


def test_odd_characters_in_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bag(tmp_path / "one", outing(), "sqlite3").rename("run=#3 at 100%25?")
    assert len(read("run=#3 at 100%25?")[1]) == 9
    with pytest.raises(SettingsError, match="no vessel name"):
        read("boat-1=one")


def split_bag(tmp_path, numbers):
    (tmp_path / "split").mkdir()
    for number in numbers:
        part = write_bag(tmp_path / f"part{number}", outing(start_ns=EPOCH_NS + number * 10**9, scans=10))
        next(part.glob("*.mcap")).rename(tmp_path / f"split/bag_{number}.mcap")
    return tmp_path / "split"


def test_splits_are_read_in_order_and_a_ruined_one_is_named(tmp_path):
    folder = split_bag(tmp_path, [1, 2, 10])
    (folder / "bag_11.mcap").write_bytes(b"")
    recording, arrivals = read(folder)
    stamps = [scan.stamp_ns for scan in scans(arrivals)]
    assert (stamps, len(stamps)) == (sorted(stamps), 30)
    assert "bag_11.mcap" in recording.notes[0] and "lacks 8 of its parts" in recording.notes[1]


def test_a_missing_split_is_named(tmp_path):
    folder = split_bag(tmp_path, [0])
    (folder / "metadata.yaml").write_text(
        "rosbag2_bagfile_information: {relative_file_paths: [bag_0.mcap, bag_1.mcap]}"
    )
    assert read(folder)[0].notes == [f"{folder / 'bag_1.mcap'} is missing"]


def test_an_mcap_cut_short_is_read_as_far_as_it_goes(tmp_path):
    records = [("/points", EPOCH_NS + n, cloud(EPOCH_NS + n, np.ones((50_000, 3)))) for n in range(8)]
    file = next(write_bag(tmp_path / "one", records).glob("*.mcap"))
    file.write_bytes(file.read_bytes()[:3_000_000])
    recording, arrivals = read(file)
    assert [len(scan.xyz) for scan in scans(arrivals)] == [50_000] * 4
    assert "never closed" in recording.notes[0]


def test_a_damaged_message_is_a_blind_scan_or_a_note(tmp_path):
    damaged = [("/velodyne_points", STAMPS[1], (cdr.CLOUD, b"\0\1\0\0")), ("/imu/data", STAMPS[1], (cdr.IMU, b"x"))]
    recording, arrivals = read(write_bag(tmp_path / "one", outing() + damaged))
    assert [bool(scan.fault) for scan in scans(arrivals)] == [False, True, False, False]
    assert recording.notes == ["damaged imu messages of usv were skipped"]


def test_bags_recorded_apart_merge_by_record_time_and_keep_their_own_mountings(tmp_path):
    first = write_bag(tmp_path / "a.bag", [*outing(), ("/tf_static", EPOCH_NS, mounting(1))])
    later = outing("/ouster/points", ["/mavros/imu/data", "/ouster/imu"], start_ns=EPOCH_NS + 150_000_000)
    second = write_bag(tmp_path / "b", [*later, ("/tf_static", STAMPS[2], mounting(2))])
    recording, arrivals = read(f"alpha={first}", f"bravo={second}")
    assert recording.topics["bravo"]["imu"] == "/mavros/imu/data"
    assert [(vessel, each.translation_m[2]) for vessel, _, each in arrivals[:2]] == [("alpha", 1), ("bravo", 2)]
    times = [time_ns for _, time_ns, _ in arrivals[2:]]
    assert (times, len(times)) == (sorted(times), 18)
    with pytest.raises(InputError, match="alpha=BAG"):
        read(first, second)


def test_bags_that_never_overlap_get_a_warning(tmp_path):
    first, second = (
        write_bag(tmp_path / "a.bag", outing()),
        write_bag(tmp_path / "b", outing(start_ns=EPOCH_NS + 10**10)),
    )
    (note,) = read(f"alpha={first}", f"bravo={second}")[0].notes
    assert "bravo starts 9.7 s after" in note


def test_a_folder_of_two_vessels_bags_is_not_taken_for_one(tmp_path):
    for name in ("a.bag", "b.bag"):
        write_bag(tmp_path / name, outing(scans=20))
    with pytest.raises(InputError, match="not parts of one bag"):
        read(tmp_path)


def test_a_fleet_bag_routes_static_transforms(tmp_path):
    records = [record for name in "ab" for record in outing(f"/{name}/points", [f"/{name}/imu"], [f"/{name}/fix"])]
    records += [("/tf_static", EPOCH_NS, mounting(1)), ("/b/tf_static", EPOCH_NS + 1, mounting(2))]
    bag = write_bag(tmp_path / "fleet", [*records, ("/tf", EPOCH_NS, mounting(3))])
    static = [(name, each.translation_m[2]) for name, _, each in read(bag)[1] if isinstance(each, StaticTransform)]
    assert static == [("a", 1), ("b", 1), ("b", 2)]
    with pytest.raises(SettingsError, match="vessels: a, b"):
        open_recording([bag], Parameters().override({}, "c"))


@pytest.mark.parametrize("name", ["one", "one.bag"])
def test_messages_are_the_recorded_ones_as_cdr(tmp_path, name):
    with open_recording([write_bag(tmp_path / name, [*outing(), ("/tf_static", STAMPS[2], mounting())])]) as recording:
        messages = list(recording.messages())
    assert (messages[0].role, messages[3].role) == ("tf_static", "lidar")
    assert messages[3].cdr == bytes(cdr.typestore().serialize_cdr(cloud(), cdr.CLOUD))


def test_velodyne_packets_in_a_bag(tmp_path):
    records = [("/velodyne_packets", EPOCH_NS, velodyne_scan(vlp16_packets(5), EPOCH_NS))]
    recording, arrivals = read(write_bag(tmp_path / "one", records))
    assert (recording.lidar_types, len(arrivals[0][2].xyz)) == ({"usv": cdr.PACKETS}, 5 * 384)


@pytest.mark.parametrize("frame", ["livox_frame", "l", "livox"])
@pytest.mark.parametrize("name", ["one", "one.bag"])
def test_livox_custom_messages(tmp_path, name, frame):
    store, kind, point = get_typestore(Stores.ROS2_JAZZY), cdr.LIVOX[1], "livox_ros_driver2/msg/CustomPoint"
    body = "std_msgs/Header header\nuint64 timebase\nuint32 point_num\nuint8 lidar_id\nuint8[3] rsvd\n"
    each = "uint32 offset_time\nfloat32 x\nfloat32 y\nfloat32 z\nuint8 reflectivity\nuint8 tag\nuint8 line"
    store.register(get_types_from_msg(body + "CustomPoint[] points", kind) | get_types_from_msg(each, point))
    points = [store.types[point](n * 10**7, *xyz, 20 + n, 0, n) for n, xyz in enumerate(XYZ)]
    message = store.types[kind](header(EPOCH_NS, frame), EPOCH_NS, 4, 0, np.zeros(3, np.uint8), points)
    data = store.serialize_cdr(message, kind)
    data = store.cdr_to_ros1(data, kind) if name.endswith(".bag") else data
    (scan,) = scans(read(write_bag(tmp_path / name, [("/livox/lidar", EPOCH_NS, (kind, data))]))[1])
    assert (scan.stamp_ns, scan.frame_id, scan.intensity.tolist()) == (EPOCH_NS, frame, [20, 21, 22, 23])
    np.testing.assert_array_equal(scan.xyz, XYZ)
    np.testing.assert_allclose(scan.time_s, [0, 0.01, 0.02, 0.03], atol=1e-7)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("x.txt", "is not a ROS bag"),
        ("x.bag", "no whole message"),
        ("x.bag.active", "no whole message"),
        ("x.mcap", "cannot be read"),
        ("x.db3", "cannot be read"),
        ("x.pcap", "not a pcap"),
    ],
)
def test_rubbish_gets_a_cause(tmp_path, name, cause):
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / name)
    (tmp_path / name).write_bytes(b"rubbish\n" * 100)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "held"),
    [("ros1-no-lidar.bag", "/imu/data"), ("ros2-split-no-lidar", "std_msgs/msg/String"), ("ros2-empty", "no messages")],
)
def test_a_bag_with_no_lidar_says_what_it_holds(shared, name, held):
    with pytest.raises(InputError, match=f"no LiDAR.*{held}"):
        read(shared / "data/bags" / name)


def test_a_real_ros1_bag(shared):
    found = scans(read(shared / "data/bags/ros1-luminar.bag")[1])
    assert (len(found), len(found[0].xyz)) == (5, 35_707)
    assert found[0].time_s.min() == pytest.approx(-0.088, abs=0.001)
