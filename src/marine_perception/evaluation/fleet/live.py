"""Our default, as it runs on board: each ship is a `Vessel`, and the ships share nothing but its packets.

Only ingest is stood in for, since a data set has poses where a ship has an IMU and a GNSS.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from marine_perception.evaluation.fleet.moments import Errors, Moment, Sight, carried
from marine_perception.fleet import Frame, Vessel, off_air
from marine_perception.geometry import LocalPlane
from marine_perception.io.opv2v import FRAME_S
from marine_perception.messages import Cloud, Ego, Odometry, Packet, Pose
from marine_perception.settings import Settings

DETECTORS = ("ship_detector", "buoy_segmenter")
"""Stages that are left out: the benchmark runs its own detectors on `fused_points`."""
_FRAME_NS = round(FRAME_S * 1e9)
_PLANE = LocalPlane(0.0, 0.0)
_COMPASS_SIGMA = math.radians(1.0)
"""The least that ingest ever states, however good the compass."""
_TILT_SIGMA = math.radians(0.1)
_RTK_SIGMA_M = 0.05
_SOLID = 0.998


def play(
    moments: list[Moment], settings: Settings, errors: Errors, without: Collection[str] = DETECTORS
) -> Iterator[dict[str, tuple[Frame, int]]]:
    """For each moment, by ship: its frame, and the bytes that reached it since its last.

    A packet is used at the first scan after it arrives, so a partner's points are a scan older than the delay.
    """
    first = moments[0].sights
    vessels = {name: Vessel(f"ship_{name}", _with_hull(settings, sight), without) for name, sight in first.items()}
    due: dict[tuple[int, str], list[Packet]] = defaultdict(list)
    for number, moment in enumerate(moments):
        answers = {}
        for name, vessel in vessels.items():
            arrived = due.pop((number, name), [])
            for packet in arrived:
                vessel.receive(packet)
            frame = vessel.answer(*_ingested(moments, number, name, errors))
            answers[name] = frame, sum(len(packet.payload) for packet in arrived)
            for partner in moment.partners(name):
                due[number + 1 + round(errors.delay_s / FRAME_S), partner] += frame.messages["outbox"].packets
        yield answers


def with_budget(settings: Settings, budget_kbps: float) -> Settings:
    return replace(settings, link=replace(settings.link, budget_kbps=budget_kbps))


def _with_hull(settings: Settings, sight: Sight) -> Settings:
    outline = None if sight.hull is None else tuple(_corners(sight).ravel().tolist())
    return replace(off_air(settings), mounting=replace(settings.mounting, hull_outline_m=outline))


def _corners(sight: Sight) -> np.ndarray:
    x, y, _, length, width, _, yaw = np.zeros(7) if sight.hull is None else sight.hull
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (length / 2, width / 2)
    return carried(corners, np.array([x, y, yaw]), np.zeros(3))


def _ingested(moments: list[Moment], number: int, name: str, errors: Errors) -> tuple[Ego, Cloud]:
    sight, time_ns = moments[number].sights[name], (number + 1) * _FRAME_NS
    before, after = max(number - 1, 0), min(max(number, 1), len(moments) - 1)
    run = moments[after].sights[name].pose - moments[before].sights[name].pose
    place, yaw = _PLANE.to_geodetic(sight.pose[:2]), float(sight.pose[2])
    sigmas = max(math.radians(errors.heading_deg), _COMPASS_SIGMA), _TILT_SIGMA, max(errors.position_m, _RTK_SIGMA_M)
    odometry = Odometry(0, True, *place, run[:2] / FRAME_S, yaw, yaw, *sigmas, 0.0)
    hull = sight.lidar_height_m, 0.0, float(np.hypot(*_corners(sight).T).max())
    ego = Ego(time_ns, time_ns, time_ns, "ok", (), len(sight.xyz), *hull, Pose(*place, yaw, 0, 0), None, odometry)
    return ego, Cloud(time_ns, sight.xyz, np.full(len(sight.xyz), _SOLID, np.float32))
