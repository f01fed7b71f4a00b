import array

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import EPOCH_NS, TYPES, XYZ, cloud

from marine_perception.ingest.clouds import MAX_POINTS, decode_cloud
from marine_perception.io import cdr

LEVEL, RING = np.array([5, 10, 100, 250]), np.array([0, 1, 2, 15])
AFTER = np.array([0, 0.02, 0.06, 0.099])
AFTER_NS = np.round(AFTER * 1e9)
COMMON = [("intensity", "f4", 12, LEVEL), ("ring", "u2", 16, RING)]
LAYOUTS = {
    "velodyne": (22, [*COMMON, ("time", "f4", 18, AFTER - 0.099)], AFTER - 0.099),
    "old velodyne": (32, [("intensity", "f4", 16, LEVEL), ("ring", "u2", 20, RING)], None),
    "foxy velodyne": (18, COMMON, None),
    "ouster": (
        48,
        [
            ("ring", "u2", 26, RING),
            ("intensity", "f4", 16, 3000),
            ("t", "u4", 20, AFTER_NS),
            ("reflectivity", "u2", 24, LEVEL),
        ],
        AFTER,
    ),
    "hesai, robosense": (26, [*COMMON, ("timestamp", "f8", 18, EPOCH_NS / 1e9 + AFTER)], AFTER),
    "hesai on its own clock": (26, [*COMMON, ("timestamp", "f8", 18, 1589945405 + AFTER)], AFTER),
    "livox": (26, [COMMON[0], ("line", "u1", 17, RING), ("timestamp", "f8", 18, EPOCH_NS + AFTER_NS)], AFTER),
    "nebula": (
        32,
        [("intensity", "u1", 12, LEVEL), ("channel", "u2", 14, RING), ("time_stamp", "u4", 28, AFTER_NS)],
        AFTER,
    ),
    "luminar": (
        32,
        [*COMMON, ("time_sec", "u4", 20, EPOCH_NS // 10**9 - 1), ("time_nsec", "u4", 24, 9e8 + AFTER_NS)],
        AFTER - 0.1,
    ),
    "milliseconds": (22, [*COMMON, ("time", "f4", 18, AFTER * 1000)], AFTER),
    "float nanoseconds": (26, [*COMMON, ("timestamp", "f8", 18, AFTER_NS)], AFTER),
}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("height", [1, 2])
@pytest.mark.parametrize("driver", LAYOUTS)
def test_every_driver_gives_the_same_scan(driver, height, order):
    step, extra, times = LAYOUTS[driver]
    scan = decode_cloud(cloud(extra=extra, step=step, height=height, order=order), received_ns=7)
    assert (scan.stamp_ns, scan.received_ns, scan.frame_id, scan.fault) == (EPOCH_NS, 7, "lidar", "")
    assert scan.xyz.dtype == scan.intensity.dtype == np.float32
    np.testing.assert_array_equal(scan.xyz, XYZ)
    np.testing.assert_array_equal(scan.intensity, LEVEL)
    np.testing.assert_array_equal(scan.ring, RING)
    assert scan.time_s is None if times is None else np.allclose(scan.time_s, times, atol=2e-6)


@pytest.mark.parametrize("stamp_s", [0.0, 0.3, 3484.2])
@pytest.mark.parametrize("scale", [1, 1e9])
def test_absolute_times_on_an_uptime_clock(stamp_s, scale):
    message = cloud(round(stamp_s * 1e9), extra=[("timestamp", "f8", 12, (stamp_s + AFTER) * scale)], step=20)
    np.testing.assert_allclose(decode_cloud(message).time_s, AFTER, atol=1e-6)


@pytest.mark.parametrize("row_step", [0, 48, 24])
def test_a_lying_row_step_is_ignored(row_step):
    message = cloud(height=2)
    message.row_step, message.data = row_step, array.array("B", message.data.tobytes())
    np.testing.assert_array_equal(decode_cloud(message).xyz, XYZ)


def test_padded_rows_are_honoured():
    message = cloud(height=2)
    message.row_step, message.data = 29, np.pad(message.data.reshape(2, 24), ((0, 0), (0, 5))).ravel()
    np.testing.assert_array_equal(decode_cloud(message).xyz, XYZ)


def test_points_with_no_return_are_left_out_though_the_cloud_is_dense():
    xyz = np.array([[np.nan] * 3, [np.inf, 0, np.nan], [0, 0, 0], [0.03, 0, 0.02], [-np.inf, 1, 1], [4, 5, 6]])
    scan = decode_cloud(cloud(xyz=xyz, extra=[("intensity", "f4", 12, [1, 2, 3, 4, 5, np.nan])], step=16))
    assert (scan.xyz.tolist(), scan.intensity.tolist()) == ([[4, 5, 6]], [0])


def test_open_water_is_empty_and_no_fault():
    nothing = cloud()
    nothing.width, nothing.data, nothing.fields = 0, b"", []
    for message in (nothing, cloud(xyz=np.full((4, 3), np.nan), extra=[("t", "u4", 12, 5)], step=16)):
        scan = decode_cloud(message)
        assert (scan.xyz.shape, scan.fault) == ((0, 3), "")


@pytest.mark.parametrize(
    ("kind", "values"),
    [("u4", 0), ("u4", 5e7), ("u4", np.linspace(3.5e9, 3.6e9, 1000)), ("f4", np.nan), ("f4", 1.79e9)],
)
def test_constant_or_wholly_wild_times_are_absent(kind, values):
    scan = decode_cloud(cloud(xyz=np.ones((1000, 3)), extra=[("t", kind, 12, values)], step=16))
    assert (len(scan.xyz), scan.time_s) == (1000, None)


def test_a_wild_time_is_bounded_and_its_point_kept():
    times = np.linspace(0, 0.1, 100)
    times[[3, 40, 70]] = 3.6, np.nan, -0.7
    scan = decode_cloud(cloud(xyz=np.ones((100, 3)), extra=[("time", "f4", 12, times)], step=16))
    np.testing.assert_allclose(scan.time_s[[3, 40, 70, 99]], [0.05, 0.05, 0.05, 0.1], atol=0.005)


def test_a_lone_buoy_keeps_the_time_of_its_one_packet():
    scan = decode_cloud(cloud(extra=[("timestamp", "f8", 12, EPOCH_NS / 1e9 + 0.07)], step=20))
    np.testing.assert_allclose(scan.time_s, 0.07, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": b"short"}, "5 bytes"),
        ({"data": b""}, "0 bytes"),
        ({"fields": []}, "no readable x"),
        ({"fields": [TYPES["sensor_msgs/msg/PointField"]("x", 10, 7, 1)]}, "beyond"),
        ({"width": MAX_POINTS + 1}, "limit"),
    ],
)
def test_an_undecodable_cloud_is_a_fault(change, cause):
    message = cloud()
    vars(message).update(change)
    scan = decode_cloud(message)
    assert cause in scan.fault
    assert (scan.stamp_ns, len(scan.xyz)) == (EPOCH_NS, 0)


@given(st.binary(min_size=96, max_size=96), st.integers(0, 9), st.integers(0, 30), st.integers(0, 5))
@pytest.mark.filterwarnings("error")
def test_any_bytes_give_finite_points_or_a_fault(data, datatype, offset, width):
    message = cloud(step=24)
    message.data, message.width = data, width
    message.fields.append(TYPES["sensor_msgs/msg/PointField"]("timestamp", offset, datatype, 1))
    scan = decode_cloud(message)
    assert np.isfinite(scan.xyz).all()
    assert scan.time_s is None or (np.abs(scan.time_s) <= 2).all()


def test_a_real_cloud_with_unaligned_fields(shared):
    data = (shared / "data/scans/pointcloud2-step26.cdr").read_bytes()
    scan = decode_cloud(cdr.typestore().deserialize_cdr(data, cdr.CLOUD))
    assert 30_000 < len(scan.xyz) <= 64_000
    assert (scan.time_s.min(), scan.time_s.max()) == pytest.approx((0, 0.05), abs=0.002)
