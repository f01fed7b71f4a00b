"""From a seed to one labelled scan, as a ship or a USV would take it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.errors import SettingsError
from marine_perception.geometry import rotation
from marine_perception.labelled import LabelledScan
from marine_perception.simulation.lidar import Lidar
from marine_perception.simulation.scenario import FIRST_SCORING_SEED
from marine_perception.simulation.ships.hulls import Span
from marine_perception.simulation.ships.lidars import SHIP_LIDARS, USV_LIDARS
from marine_perception.simulation.ships.ports import Port, harbour, seaway
from marine_perception.simulation.ships.scene import Scene

TEST_SEEDS = {"ship": range(1_000_000, 1_000_400), "usv": range(1_100_000, 1_100_400)}
"""The scenes that are scored. They were fixed before any training, and a test pins them."""
VALIDATION_SEEDS = range(990_000, 991_000)
"""For tuning: the training designs, from one viewpoint. Training takes the seeds below."""

_FUSED_SHARE = 0.25


@dataclass(frozen=True)
class View:
    lay_out: Callable[[Generator, bool], Port]
    lidars: tuple[Lidar, ...]
    height_m: Span
    tilt_deg: float
    """The standard deviation of the LiDAR's roll and pitch; `residual_deg` is that of what levelling leaves."""
    residual_deg: float
    heave_m: float
    partner_m: Span
    """How far off another viewpoint is."""
    misplaced_m: float


VIEWS = {
    "ship": View(seaway, tuple(SHIP_LIDARS.values()), (8.0, 35.0), 0.6, 0.04, 0.15, (100.0, 700.0), 0.5),
    "usv": View(harbour, (USV_LIDARS["VLP-16"], *USV_LIDARS.values()), (0.7, 3.0), 2.0, 0.25, 0.06, (10.0, 70.0), 0.2),
}


def ship_scan(seed: int, view: str = "ship") -> LabelledScan:
    """In clear weather. Seeds from 1,000,000 have only the held-out designs, and the others have none of them."""
    if view not in VIEWS or seed < 0:
        raise SettingsError(f"a scan needs a seed of 0 or more and the view ship or usv, not {seed} and {view!r}")
    rng, how = np.random.default_rng([seed, list(VIEWS).index(view)]), VIEWS[view]
    port = how.lay_out(rng, seed >= FIRST_SCORING_SEED)
    scene, lidar = Scene(port.placed), how.lidars[rng.integers(len(how.lidars))]
    scan = _look(scene, how, lidar, (0.0, 0.0), rng)
    if seed < VALIDATION_SEEDS.start and rng.random() < _FUSED_SHARE:
        for _ in range(rng.integers(1, 5)):
            scan = _with_partner(scan, scene, port, how)
    in_range = (scan.returns > 0) | (np.hypot(*scan.boxes[:, :2].T) < lidar.max_range_m)
    return _levelled(with_boxes(scan, in_range), how, rng)


def _look(scene: Scene, view: View, lidar: Lidar, xy: tuple[float, float], rng: Generator) -> LabelledScan:
    roll, pitch = np.radians(rng.normal(0, view.tilt_deg, 2))
    place, clutter = (*xy, rng.uniform(*view.height_m)), 0.01 * rng.random() ** 2
    return scene.scan(lidar, place, rng, rng.uniform(0, math.tau), tilt=(roll, pitch), clutter=clutter)


def _with_partner(scan: LabelledScan, scene: Scene, port: Port, view: View) -> LabelledScan:
    """Adds what another vessel sees, thinned as for the link and placed a little wrong."""
    rng = port.rng
    places = rng.uniform(*view.partner_m, 8) * np.exp(1j * rng.uniform(0, math.tau, 8))
    room_m = view.partner_m[0] / 5
    place = next((it for it in places if port.is_free(it.real, it.imag, room_m, room_m, 0.0)), None)
    if place is None:
        return scan
    lidar = _thinned(view.lidars[rng.integers(len(view.lidars))], int(rng.integers(3, 9)))
    other = _look(scene, view, lidar, (place.real, place.imag), rng)
    turn = rotation(*np.radians(rng.normal(0, view.residual_deg, 3) * (1, 1, 2)))
    xyz = (other.xyz - other.lidar_m) @ turn.T + other.lidar_m + rng.normal(0, view.misplaced_m, 3) * (1, 1, 0.3)
    return replace(
        scan,
        xyz=np.concatenate([scan.xyz, xyz.astype(np.float32)]),
        intensity=np.concatenate([scan.intensity, other.intensity]),
        returns=scan.returns + other.returns,
        occlusion=np.minimum(scan.occlusion, other.occlusion),
        truncation=np.minimum(scan.truncation, np.where(other.returns > 0, other.truncation, 1)),
    )


@cache
def _thinned(lidar: Lidar, factor: int) -> Lidar:
    return replace(lidar, columns=lidar.columns // factor)


def with_boxes(scan: LabelledScan, keep: Array) -> LabelledScan:
    """The same points, with the boxes that a mask keeps."""
    kinds = tuple(kind for kind, kept in zip(scan.kinds, keep, strict=True) if kept)
    per_box = {name: getattr(scan, name)[keep] for name in ("boxes", "returns", "occlusion", "truncation")}
    return replace(scan, kinds=kinds, **per_box)


def _levelled(scan: LabelledScan, view: View, rng: Generator) -> LabelledScan:
    """With what is left of tilt and heave. Boxes go with their ships, as they would if drawn on the cloud."""
    slope = np.radians(rng.normal(0, view.residual_deg, 2)).astype(np.float32)
    heave, xyz, boxes = rng.normal(0, view.heave_m), scan.xyz.copy(), scan.boxes.copy()
    for rows in (xyz, boxes):
        rows[:, 2] += rows[:, :2] @ slope + heave
    return replace(scan, xyz=xyz, boxes=boxes, lidar_m=scan.lidar_m + np.array([0, 0, heave]))
