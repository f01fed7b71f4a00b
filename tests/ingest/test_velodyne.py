import numpy as np
import pytest
from recordings import EPOCH_NS, velodyne_scan, vlp16_packets
from scipy.spatial import KDTree

from marine_perception.errors import SettingsError
from marine_perception.ingest.velodyne import VelodyneDecoder
from marine_perception.io.recording import open_recording
from marine_perception.io.scan_files import read_scan


def elevations(scan):
    return np.unique(np.round(np.degrees(np.arcsin(scan.xyz[:, 2] / np.linalg.norm(scan.xyz, axis=1)))))


@pytest.mark.parametrize("product", [0x22, 0x21, 0x00])
def test_timing_tells_a_vlp16_whatever_its_label(product):
    scan = VelodyneDecoder().decode(vlp16_packets(10, product), EPOCH_NS)
    assert len(scan.xyz) == 3840
    np.testing.assert_allclose(np.linalg.norm(scan.xyz, axis=1), 10, atol=0.02)
    np.testing.assert_array_equal(elevations(scan), np.arange(-15, 16, 2))
    assert (scan.xyz[:, 1] <= 1e-6).all(), "azimuth runs clockwise"


def test_the_setting_overrides_the_packets():
    assert elevations(VelodyneDecoder("hdl-32e").decode(vlp16_packets(10), EPOCH_NS)).min() == -31


def test_an_unknown_model_is_refused():
    with pytest.raises(SettingsError, match="VLP16"):
        VelodyneDecoder("VLP17")


@pytest.mark.parametrize("first_us", [0, 3_599_950_000, 2_300_000_000], ids=["", "across the hour", "25 min off"])
@pytest.mark.parametrize(("stamped", "span"), [(0, (0, 0.1)), (-1, (-0.099, 0.001))])
def test_point_times_count_from_the_header(first_us, stamped, span):
    packets = vlp16_packets(75, first_us=first_us)
    scan = VelodyneDecoder().decode_message(velodyne_scan(packets, packets[stamped][0]))
    assert (scan.time_s.min(), scan.time_s.max()) == pytest.approx(span, abs=0.002)


def test_dual_return_keeps_both_returns():
    scan = VelodyneDecoder().decode(vlp16_packets(10, 0x21, dual=True), EPOCH_NS)
    ranges, counts = np.unique(np.round(np.linalg.norm(scan.xyz, axis=1)), return_counts=True)
    assert (ranges.tolist(), counts.tolist()) == ([10, 12], [1920, 1920])


@pytest.mark.parametrize("packets", [[], [(0, bytes(1206))], vlp16_packets(1, product=0x55)])
def test_unusable_packets_are_a_fault(packets):
    scan = VelodyneDecoder().decode(packets, EPOCH_NS)
    assert "Velodyne" in scan.fault
    assert len(scan.xyz) == 0


@pytest.mark.parametrize(
    ("name", "per_turn", "lasers"),
    [
        ("sample_velodyne_vlp16_gps.pcap", 18_700, 16),
        ("sample_velodyne_hdl32.pcap", 58_100, 32),
        ("vlp-16-test-90deg-1-50-frames.pcap", 14_000, 16),
        ("vlp16-dual-return", 14_831, 16),
    ],
)
def test_real_captures(shared, name, per_turn, lasers):
    with open_recording([shared / "data/velodyne" / name]) as recording:
        scans = [scan for _, _, scan in recording.readings()]
    assert len(scans) == recording.scan_count
    assert np.median([len(scan.xyz) for scan in scans[:-1]]) == pytest.approx(per_turn, rel=0.01)
    assert scans[0].ring.max() + 1 == lasers


def test_dual_return_agrees_with_another_driver(shared):
    reference = read_scan(shared / "data/velodyne/vlp16-dual-return-reference.pcd").xyz
    with open_recording([shared / "data/velodyne/vlp16-dual-return"]) as recording:
        for _, _, scan in recording.readings():
            assert np.median(KDTree(scan.xyz).query(reference)[0]) < 0.02
            assert np.median(KDTree(reference).query(scan.xyz)[0]) < 0.02
