"""Frames written out by hand, for tests of what records them."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from marine_perception.messages import Cloud, Obstacle, Obstacles, Pose

START_NS = 1_790_000_000 * 10**9
NORTHWARD = Pose(36.0, 120.0, math.pi / 2, 0.02, -0.01)


def obstacle(**changes):
    return replace(Obstacle(7, "unknown", 0.9, 20.0, 0.0, 0.3, 0.1, 2.0, 1.0, 0.5, ()), **changes)


def result(index=0, **changes):
    stamp_ns = START_NS + index * 10**8
    return replace(Obstacles(stamp_ns, stamp_ns, "alpha", "ok", (), 1200, 80, NORTHWARD, (), (obstacle(),)), **changes)


def frame(index=0, points=50, learned=(), rejected=None, **changes):
    """Its IMU puts the heading 2 degrees anticlockwise of the corrected one."""
    answer = result(index, **changes)
    xyz = np.random.default_rng(0).uniform(-40, 40, (points, 3)).astype(np.float32)
    cloud = Cloud(answer.stamp_ns, xyz, np.ones(points, np.float32))
    messages = {
        "obstacles": answer,
        "level_points": cloud,
        "corrected_points": cloud,
        "ego": SimpleNamespace(pose=answer.pose, imu_rpy=np.array([0.02, -0.01, math.radians(92)]), rejected=rejected),
        "alignment": SimpleNamespace(pose=answer.pose),
        "sightings": SimpleNamespace(learned=learned),
    }
    return SimpleNamespace(vessel=answer.vessel, messages=messages, seconds={"ingest": 0.001}, result=answer)
