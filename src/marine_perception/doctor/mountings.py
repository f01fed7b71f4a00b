"""Checks that each sensor has a mounting, and that the scans bear the LiDAR's out."""

from collections.abc import Iterator

from marine_perception.calibration.estimate import UNITS, calibrate_passage
from marine_perception.doctor.findings import FAULT, WARNING, Finding, fault, fine
from marine_perception.doctor.observation import SENSORS, Observation
from marine_perception.errors import InputError

_HARMLESS = {"roll": 1.0, "pitch": 1.0, "yaw": 3.0, "delay": 15.0}


def check_mountings(seen: Observation) -> Iterator[Finding]:
    finders = {
        "lidar": (seen.mountings.lidar, "mounting.lidar_xyz_m and mounting.lidar_rpy_deg"),
        "imu": (seen.mountings.imu, "mounting.imu_rpy_deg"),
        "gnss": (seen.mountings.antenna, "mounting.antenna_xyz_m"),
    }
    for role, (find, names) in finders.items():
        stream = seen.streams[role]
        if not len(stream):
            continue
        if mount := find(stream.frame):
            x, y, z = mount.translation_m.round(2) + 0.0
            yield fine("mountings", f"{SENSORS[role]} at {x:g}, {y:g}, {z:g} m")
        else:
            text = f"nothing leads from base_link to the {SENSORS[role]}'s frame {stream.frame!r}"
            yield Finding(
                WARNING if seen.lidar_alone else FAULT, "mountings", text, f"publish it on /tf_static, or set {names}"
            )


def check_against_scans(seen: Observation) -> Iterator[Finding]:
    """A calibration, as far as the data allows one. It takes sound navigation data."""
    try:
        calibration = calibrate_passage(seen.collector.passage(), seen.settings)
    except InputError:
        yield fine("mountings", "not checked against the scans: that takes 8 s of a full IMU at 15 Hz or more")
        return
    borne_out = []
    for name, given in calibration.given_values.items():
        estimate, unit = calibration.estimates[name], UNITS[name]
        if estimate.rules_out(given, _HARMLESS[name]):
            text = f"the LiDAR's {name} is {estimate.value:.1f} +- {estimate.bound:.1f} {unit}, not {given:.1f}"
            yield fault("mountings", text, "run `calibrate`, and use the file that it writes")
        elif estimate.usable:
            borne_out.append(f"{name} to {estimate.bound + _HARMLESS[name]:.0f} {unit}")
    yield fine("mountings", f"the scans bear out {', '.join(borne_out) or 'nothing'}")
