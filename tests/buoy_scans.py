"""Scans of a few things on flat water, by a rolling VLP-16, for tests of the buoy segmenter."""

import numpy as np
import pytest

from marine_perception.buoys.scans import CLASSES, BuoyScan, LabelledBuoys
from marine_perception.simulation.lidar import LIDARS
from marine_perception.simulation.shapes.mesh import assemble, box, ellipsoid, lathe

HEIGHT_M = 1.2
SPHERE = assemble("sphere_buoy", [ellipsoid((0, 0, 0.2), (0.35, 0.35, 0.35))], 0.5)
CYLINDER = assemble("cylinder_buoy", [lathe((0, 0, 0), (-0.5, 1.1), (0.22, 0.22))], 0.5)
PILE = assemble("pile", [lathe((0, 0, 0), (-1, 3.5), (0.22, 0.22))], 0.5)
RAFT = assemble("raft", [box((0, 0, -0.2), (2.5, 1.5, 0.6))], 0.5)
WALL = assemble("shore", [box((0, 0, -0.2), (20, 2, 2))], 0.5)


def passage(things, scans=30):
    """`things` are pairs of a shape and its x and y. Each is one cluster and one track."""
    pytest.importorskip("embreex")
    from marine_perception.simulation.raycast import Target

    rng, targets, made = np.random.default_rng(0), [(Target(shape), xy) for shape, xy in things], []
    labels = np.array([CLASSES.index(s.kind) if s.kind in CLASSES else 0 for s, _ in things], np.int32)
    for number in range(scans):
        tilt = 0.04 * np.sin(0.33 * number), 0.03 * np.cos(0.27 * number)
        parts = [t.scan(LIDARS["VLP-16"], rng, (*xy, -HEIGHT_M), (0, 0, 0.5), tilt)[0] for t, xy in targets]
        thing = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
        scan = scan_of(np.concatenate(parts) + np.array([0, 0, HEIGHT_M]), thing, number / 10)
        made.append(LabelledBuoys(scan, labels[thing], thing + 1))
    return made


def scan_of(xyz, cluster, time_s=0.0):
    xyz, count = np.array(xyz, np.float32).reshape(-1, 3), len(cluster)
    points = xyz, np.full(count, 0.99, np.float32), np.zeros(count, np.int32), np.array(cluster, np.int32)
    return BuoyScan(time_s, np.zeros(3), HEIGHT_M, np.zeros((1, 2)), *points)


def ring_of(shapes, range_m=14.0):
    angles = np.linspace(0, 2 * np.pi, len(shapes), endpoint=False)
    return list(zip(shapes, range_m * np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
