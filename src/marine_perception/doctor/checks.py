"""All the checks, in order; and how a recording is observed."""

from marine_perception.doctor import mountings, navigation, software, streams
from marine_perception.doctor.findings import FAULT, Finding
from marine_perception.doctor.observation import Observation
from marine_perception.io.recording import Recording

_OF_SENSORS = (
    streams.check_topics,
    streams.check_qos,
    streams.check_rates,
    streams.check_points,
    streams.check_clocks,
    navigation.check_imu,
    navigation.check_gnss,
    mountings.check_mountings,
)


def examine(seen: Observation) -> list[Finding]:
    findings = [finding for check in _OF_SENSORS for finding in check(seen)]
    if seen.imu and not any(finding.level == FAULT for finding in findings):
        findings += mountings.check_against_scans(seen)
    return [*findings, *software.check_link(seen), *software.check_inference(seen)]


def observe(recording: Recording) -> list[Observation]:
    seen = {vessel: Observation(vessel, settings) for vessel, settings in recording.settings.items()}
    for vessel, each in seen.items():
        offers = recording.offers[vessel]
        each.static_latched = offers["/tf_static"].latched if "/tf_static" in offers else None
        for role, topic in recording.topics[vessel].items():
            each.streams[role].topic = topic
            each.streams[role].best_effort = offers[topic].best_effort if topic in offers else None
    for vessel, arrival_ns, reading in recording.readings():
        seen[vessel].add(reading, arrival_ns)
    return list(seen.values())
