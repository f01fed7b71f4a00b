import pytest
from recordings import vlp16_packets, write_capture

from marine_perception.errors import InputError
from marine_perception.io.parameters import Parameters
from marine_perception.io.recording import open_recording


def sizes(path, parameters=None):
    """Packets in each scan."""
    recording = open_recording([path], parameters)
    counts = [len(scan.xyz) / 384 for _, _, scan in recording.readings()]
    assert len(counts) == recording.scan_count
    return counts


@pytest.mark.parametrize("name", ["a.pcap", "a.pcapng"])
def test_a_scan_is_one_turn(tmp_path, name):
    assert sizes(write_capture(tmp_path / name, vlp16_packets(226))) == [76, 75, 75]


def test_a_narrow_field_of_view_keeps_the_scan_rate(tmp_path):
    half = [packet for packet in vlp16_packets(300) if int.from_bytes(packet[1][2:4], "little") < 18000]
    assert sizes(write_capture(tmp_path / "a.pcap", half)) == pytest.approx([38] * 4, abs=1)


def test_a_pause_ends_the_scan(tmp_path):
    packets = [(time_ns + (index >= 10) * 10**9, data) for index, (time_ns, data) in enumerate(vlp16_packets(30))]
    assert sizes(write_capture(tmp_path / "a.pcap", packets)) == [10, 20]


@pytest.mark.parametrize("lost", [100, 1256])
def test_a_capture_cut_short_keeps_its_whole_packets(tmp_path, lost):
    path = write_capture(tmp_path / "a.pcap", vlp16_packets(20))
    path.write_bytes(path.read_bytes()[:-lost])
    assert sizes(path) == [19]


def test_two_sensors_are_never_mixed(tmp_path):
    path = write_capture(tmp_path / "a.pcap", vlp16_packets(20), ["192.0.2.1", "192.0.2.2"])
    with pytest.raises(InputError, match=r"--lidar-topic 192\.0\.2\.2:2368"):
        sizes(path)
    assert sizes(path, Parameters().override({"topics.lidar": "192.0.2.2:2368"})) == [20]


def test_other_traffic_alone_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no Velodyne data"):
        sizes(write_capture(tmp_path / "a.pcap", [(0, bytes(512))]))
