"""Checks of how the sensors' messages come: topics, QoS, rates, point layout and clocks."""

from collections.abc import Iterator

import numpy as np

from marine_perception.arrays import Array
from marine_perception.doctor.findings import FAULT, WARNING, Finding, fault, fine, warning
from marine_perception.doctor.observation import SENSORS, Observation, Stream
from marine_perception.ingest.clock import SAME_CLOCK_NS

_RATES_HZ = {"lidar": (4.0, 4.5), "imu": (3.5, 15.0), "gnss": (0.5, 0.9)}
"""Below the first is a fault, below the second a warning."""
_SILENCES_S = {"lidar": 1.0, "imu": 1.0, "gnss": 3.0}
_EDGE_S = 3.0
"""Drivers and recorders start and stop about this far apart."""
_FASTER = {
    "lidar": "let it turn at 10 Hz; if it does, clouds are being lost on their way",
    "imu": "raise it to 50 Hz; with MAVROS, raise the autopilot's stream rates (docs/setup.md)",
    "gnss": "raise it to 5 Hz; with MAVROS, raise the autopilot's stream rates (docs/setup.md)",
}
_BUFFER_BYTES = 2**22
_BUFFER = "run `sysctl net.core.rmem_max=16777216`, or make the driver publish reliably"
_UNCOVER = "uncover the LiDAR, and check it with something in view"
_SKEW_S = 0.1


def check_topics(seen: Observation) -> Iterator[Finding]:
    """A recording of a LiDAR alone is a usual thing. A vessel, or one with half its navigation, is at fault."""
    alone = seen.lidar_alone
    if alone:
        text = "there is no IMU and no GNSS, so results are not levelled and have no position"
        yield warning("topics", text, "record sensor_msgs Imu and NavSatFix topics with the LiDAR")
    for role, stream in seen.streams.items():
        name = SENSORS[role]
        if len(stream):
            yield fine("topics", f"{name} on {stream.topic or 'file'}, {len(stream)} messages")
        elif stream.topic:
            mend = "check the sensor and its driver; a driver that is held to shared memory cannot reach these nodes"
            yield fault("topics", f"{stream.topic} is offered, but no readable {name} message came", mend)
        elif stream.others:
            mend = f"set topics.{role} to one of {', '.join(stream.others)}"
            yield fault("topics", f"the {name} is not on the topic that the settings name", mend)
        elif not alone:
            mend = "start its driver, on this ROS_DOMAIN_ID" if seen.live else "record its topic too"
            yield fault("topics", f"there is no {name} topic", mend)


def check_qos(seen: Observation) -> Iterator[Finding]:
    offers = {SENSORS[role]: each.best_effort for role, each in seen.streams.items() if each.best_effort is not None}
    if offers:
        kinds = ", ".join(f"{name} {'best effort' if loose else 'reliable'}" for name, loose in offers.items())
        yield fine("QoS", f"{kinds}; the nodes match each")
    if seen.streams["lidar"].best_effort and (seen.buffer_bytes or _BUFFER_BYTES) < _BUFFER_BYTES:
        text = f"the LiDAR is best effort and sockets hold only {seen.buffer_bytes:,} bytes, so large clouds are lost"
        yield fault("QoS", text, _BUFFER)
    if seen.static_latched is False:
        mend = "publish it as transient local, or put the mountings in the vessel's file"
        yield warning("QoS", "/tf_static is not latched, so a node that starts or restarts after it misses it", mend)


def check_rates(seen: Observation) -> Iterator[Finding]:
    if seen.lidar_alone and len(seen.streams["lidar"]) < 3:  # A scan or two as samples have no rate.
        return
    running = {role: stream for role, stream in seen.streams.items() if len(stream)}
    first_ns = min((stream.arrivals_ns[0] for stream in running.values()), default=0)
    last_ns = seen.end_ns or max((stream.arrivals_ns[-1] for stream in running.values()), default=0)
    for role, stream in running.items():
        gaps_s = np.diff([first_ns, *stream.arrivals_ns, last_ns]) / 1e9
        if np.any(gaps_s > _SILENCES_S[role] + _EDGE_S * np.isin(np.arange(len(gaps_s)), (0, len(gaps_s) - 1))):
            after_s = gaps_s[: gaps_s.argmax()].sum()
            text = f"the {SENSORS[role]} is silent for {gaps_s.max():.1f} s, {after_s:.0f} s from the start"
            yield fault("rates", text, "check its power, its cable and its driver's log")
        if len(stream) >= 3:
            yield from _check_rate(role, stream)


def _check_rate(role: str, stream: Stream) -> Iterator[Finding]:
    steps_s = np.diff(stream.stamps_ns) / 1e9
    if np.median(steps_s) <= 0:  # The check of clocks says so.
        return
    steps_s = steps_s[(steps_s > 0) & (steps_s < max(_SILENCES_S[role], 3 * np.median(steps_s)))]
    rate_hz, (least_hz, good_hz) = 1 / steps_s.mean(), _RATES_HZ[role]
    text = f"{SENSORS[role]} at {rate_hz:.1f} Hz"
    if rate_hz < good_hz:
        yield Finding(FAULT if rate_hz < least_hz else WARNING, "rates", f"{text} is slow", _FASTER[role])
    else:
        yield fine("rates", text)
    turns = np.rint(steps_s / np.quantile(steps_s, 0.25)).clip(1)
    if role == "lidar" and len(steps_s) >= 20 and (lost := 1 - len(turns) / turns.sum()) > 0.03:
        yield Finding(FAULT if lost > 0.15 else WARNING, "rates", f"{lost:.0%} of the scans are missing", _BUFFER)


def check_points(seen: Observation) -> Iterator[Finding]:
    clouds, count = seen.clouds, len(seen.streams["lidar"])
    if unread := clouds.faults.total():
        text = f"{unread} of {count} scans cannot be read: {clouds.faults.most_common(1)[0][0]}"
        yield Finding(FAULT if unread > 0.02 * count else WARNING, "points", text, "mend the driver's point type")
    if covered := clouds.covered.total():
        text = f"in {covered} of {count} scans {clouds.covered.most_common(1)[0][0]}"
        yield Finding(FAULT if covered > 0.02 * count else WARNING, "points", text, _UNCOVER)
    if not clouds.points:
        if count > unread:
            yield fault("points", "no scan has a return", _UNCOVER)
        return
    yield fine(
        "points", f"{np.median(clouds.points):,.0f} returns a scan, half within {np.median(clouds.ranges_m):.1f} m"
    )
    if np.median(clouds.ranges_m) > seen.settings.lidar.max_range_m:
        mend = "raise lidar.max_range_m; if the ranges are millimetres, make the driver give metres"
        yield fault("points", "most returns lie beyond lidar.max_range_m, and are ignored", mend)
    effects = {
        "time_s": ("times", "a turn of the vessel bends each scan"),
        "intensity": ("intensity", "foam is harder to tell from buoys"),
    }
    for name, (lacking, effect) in effects.items():
        if clouds.fields[name] < len(clouds.points) / 2:
            mend = f"choose a point type with {lacking} in the driver, if it has one"
            yield warning("points", f"points have no {lacking}, so {effect}", mend)


def check_clocks(seen: Observation) -> Iterator[Finding]:
    """Each sensor's stamps against their arrival, less the same for the IMU, whose clock is the vessel's."""
    latencies_s = {}
    for role, stream in seen.streams.items():
        steps_ns, name = np.diff(stream.stamps_ns), SENSORS[role]
        if len(steps_ns) >= 2 and np.mean(steps_ns == 0) > 0.5:
            yield fault("clocks", f"the {name}'s stamps stand still", "make its driver stamp each message")
        elif len(stream) and (jump_s := np.abs(np.diff(stream.latencies_s))[_jumps(stream)].max(initial=0.0)):
            mend = "set the clock before the drivers start, and let chrony slew it, not step it"
            yield fault("clocks", f"the {name}'s stamps jump by {jump_s:,.1f} s", mend)
        elif len(stream):
            latencies_s[role] = float(np.quantile(stream.latencies_s, 0.1))
    if {"imu", "lidar"} <= latencies_s.keys():
        end_s = float(np.median(seen.clouds.ends_s or [0.0])) - seen.settings.lidar.delay_s
        yield _lidar_clock(latencies_s["imu"] - latencies_s["lidar"] + end_s)
    if {"imu", "gnss"} <= latencies_s.keys():
        ahead_s = latencies_s["imu"] - latencies_s["gnss"]
        if -0.7 < ahead_s < 3 * _SKEW_S:
            yield fine("clocks", "the GNSS is on the IMU's clock")
        else:
            mend = "stamp both by this computer's clock, or set that clock from the GNSS"
            yield fault("clocks", f"the GNSS's stamps are {_offset(ahead_s)} the IMU's", mend)


def _jumps(stream: Stream) -> Array:
    """Where the stamps leap, and the arrivals do not."""
    steps_s, waits_s = np.diff(stream.stamps_ns) / 1e9, np.diff(stream.arrivals_ns) / 1e9
    return (steps_s < -0.5) | (steps_s > waits_s + 2.0)


def _lidar_clock(ahead_s: float) -> Finding:
    text = f"the LiDAR's stamps are {_offset(ahead_s)} the IMU's"
    if abs(ahead_s) > SAME_CLOCK_NS / 1e9:
        mend = "stamp by this computer's clock, or by PTP; for an Ouster, timestamp_mode TIME_FROM_ROS_TIME"
        return warning("clocks", f"{text}, so scans are timed by their arrival, which is less exact", mend)
    if ahead_s > _SKEW_S:
        return fault("clocks", text, "synchronise the two, or set lidar.delay_s; `calibrate` measures it")
    return fine("clocks", "the LiDAR is on the IMU's clock")


def _offset(ahead_s: float) -> str:
    return f"{abs(ahead_s):,.2f} s {'ahead of' if ahead_s > 0 else 'behind'}"
