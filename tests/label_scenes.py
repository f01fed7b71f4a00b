"""A made-up recording for labelling: a vessel that sails east past things whose returns are known."""

import numpy as np

from marine_perception.buoys.scans import BuoyScan
from marine_perception.geometry import planar_rotation
from marine_perception.labelling.proposal import Proposal
from marine_perception.labelling.scans import EARTH, TrackedScan, write_scans
from marine_perception.labelling.things import Thing

START_S = 20_000 * 86_400 + 100.0
SCANS, POINTS = 30, 40
THINGS = {
    "near buoy": ((10, 8), (0.6, 0.6), 0.0),
    "far buoy": ((20, -9), (0.6, 0.6), 0.0),
    "pile": ((14, 14), (0.4, 0.4), 0.0),
    "moored boat": ((25, 20), (8.0, 3.0), 0.0),
    "passing boat": ((-4, -20), (6.0, 2.0), 3.0),
    "missed buoy": ((5, 12), (0.6, 0.6), 0.0),
    "foam": ((15, 10), (4.0, 4.0), 0.0),
}
"""Place, size and speed eastwards. The last two have no track."""
TRACKED = list(THINGS)[:-2]


def proposal(folder, order=TRACKED):
    """`order` gives the tracks their numbers. In every scan the things' points follow `THINGS`."""
    rng, times = np.random.default_rng(0), np.arange(SCANS) / 10
    write_scans(folder, (_scan(time_s, rng) for time_s in times))
    things = []
    for name in order:
        (x, y), size, speed = THINGS[name]
        path = np.array([(START_S + t, x + speed * t, y, 0.0, *size, speed) for t in times])
        anchor = (0, START_S, *((x, y - size[1] / 2) @ planar_rotation(0.5)))
        things.append(Thing((TRACKED.index(name) + 1,), EARTH, {0: path}, "sphere_buoy", POINTS, anchor))
    return Proposal(folder, {}, ["alpha"], 1.0, "usv", things)


def level(name):
    """Its x and y at the first scan."""
    return THINGS[name][0] @ planar_rotation(0.5)


def _scan(time_s, rng):
    ground, parts = np.array([time_s, 0.0, 0.5]), []
    for (x, y), (length, width), speed in THINGS.values():
        outline = rng.uniform(-0.5, 0.5, (POINTS, 2))
        outline[np.arange(POINTS), np.arange(POINTS) % 2] = np.resize([-0.5, -0.5, 0.5, 0.5], POINTS)
        xy = (outline * (length, width) + (x + speed * time_s, y) - ground[:2]) @ planar_rotation(ground[2])
        parts.append(np.column_stack([xy, np.linspace(0, 1.5, POINTS)]))
    xyz, cluster = np.concatenate(parts).astype(np.float32), np.arange(len(THINGS), dtype=np.int32).repeat(POINTS)
    ones = np.ones(len(xyz), np.float32)
    scan = BuoyScan(START_S + time_s, ground, 1.0, np.zeros((1, 2)), xyz, 0.9 * ones, 0 * cluster, cluster)
    return TrackedScan(0, EARTH, ground, scan, (cluster + 1) * (cluster < len(TRACKED)))
