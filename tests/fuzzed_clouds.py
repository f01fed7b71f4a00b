"""Serialised clouds that no sound driver would send. Run this file for what each costs, under a memory cap."""

import dataclasses
import resource
import sys
import time

import numpy as np

from marine_perception.io import cdr

MILLION = 1_000_000
CAP_BYTES = 2 * 2**30
_POINT = np.dtype([*((name, "<f4") for name in ("x", "y", "z", "intensity", "time")), ("ring", "<u2")])


def fuzzed(rng, stamp_ns, frame_id):
    """By name. Their stamps follow `stamp_ns` at 10 Hz."""
    stamps = iter(range(stamp_ns + 10**8, stamp_ns + 10**12, 10**8))

    def cloud(xyz, **columns):
        table = np.zeros(len(xyz), _POINT)
        for name, values in (dict(zip("xyz", np.transpose(xyz), strict=True)) | columns).items():
            table[name] = values
        return cdr.serialize_table(table, next(stamps), frame_id)

    def lying(**fields):
        honest = cdr.typestore().deserialize_cdr(cloud(scatter), cdr.CLOUD)
        return bytes(cdr.typestore().serialize_cdr(dataclasses.replace(honest, **fields), cdr.CLOUD))

    def wild(shape):
        return rng.choice([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e18, 1e-40, 0.0, 20.0, -7.0], shape)

    scatter = rng.uniform(-60, 60, (2000, 3))
    noise = np.frombuffer(rng.bytes(_POINT.itemsize * 20_000), _POINT)
    return {
        "NaN": cloud(np.full((2000, 3), np.nan)),
        "wild places": cloud(wild((2000, 3))),
        "wild fields": cloud(scatter, intensity=wild(2000), time=wild(2000), ring=rng.integers(2**16, size=2000)),
        "random bytes": cdr.serialize_table(noise, next(stamps), frame_id),
        "too wide": lying(width=2**32 - 1),
        "too high": lying(height=2**32 - 1),
        "too narrow": lying(width=7, row_step=7 * _POINT.itemsize),
        "no step": lying(point_step=0),
        "no fields": lying(fields=[]),
        "cut short": cloud(scatter)[:1000],
        "a mast": cloud(np.outer(rng.uniform(-90, 90, 20_000), (0, 0, 1))),
        "a million in one place": cloud(np.tile((20.0, 5.0, 1.0), (MILLION, 1))),
        "a million in one spot": cloud(rng.normal((20, 5, 1), 0.02, (MILLION, 3))),
        "a million everywhere": cloud(rng.uniform((-70, -70, -2), (70, 70, 10), (MILLION, 3))),
    }


def crowds(rng, stamp_ns, frame_id, reach_m):
    """Two scans running with far more things than can be tracked, out to the end of the range."""
    places = rng.uniform((-reach_m, -reach_m, 0), (reach_m, reach_m, 0), (20_000, 1, 3)) / 1.5
    table = np.zeros(200_000, _POINT)
    table["x"], table["y"], table["z"] = (places + np.linspace((0, 0, -0.5), (0.3, 0, 2), 10)).reshape(-1, 3).T
    return {f"crowd {count}": cdr.serialize_table(table, stamp_ns + count * 10**8, frame_id) for count in (1, 2)}


def answer_all(presets):
    """Prints a line for each: its name, its result's status and the CPU time."""
    from scenes import ALONE, scans

    from marine_perception.fleet import Vessel
    from marine_perception.io.parameters import load_parameters
    from marine_perception.io.ros_readings import Converter
    from marine_perception.ros.sensors import decode

    settings = load_parameters(presets).settings("alpha")
    vessel, last = Vessel("alpha", settings), scans(ALONE.stream)[20]
    for _, _, reading in ALONE.stream:
        if getattr(reading, "stamp_ns", 0) <= last.stamp_ns:
            vessel.push(reading)
    vessel.flush()
    rng = np.random.default_rng(0)
    clouds = fuzzed(rng, last.stamp_ns - 17 * 10**8, last.frame_id)
    clouds |= crowds(rng, last.stamp_ns - 3 * 10**8, last.frame_id, settings.lidar.max_range_m)
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    for name, data in clouds.items():
        start_s = time.process_time()
        (scan,) = decode(Converter(""), data, cdr.CLOUD, last.stamp_ns)
        (frame,) = vessel.push(scan) + vessel.flush()
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        sys.stdout.write(f"{name}: {frame.result.status}, {time.process_time() - start_s:.3f} s, {peak_mb:.0f} MB\n")


if __name__ == "__main__":
    answer_all(sys.argv[1:])
