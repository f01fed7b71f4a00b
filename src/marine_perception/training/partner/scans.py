"""Simulated clusters: sightings of hulls, their templates, and what else segmentation hands over."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.geometry import rotation
from marine_perception.partner.matcher import MIN_POINTS
from marine_perception.simulation.lidar import LIDARS
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.shapes import floats, make_shape

CLUTTER = ("dinghy", "boat", "kayak", "raft", "sphere_buoy", "cylinder_buoy", "pile", "quay", "foam")
_TEMPLATE_POINTS = 15


@dataclass(frozen=True)
class Viewpoint:
    lidar: str
    height_m: float
    range_m: float
    sway_rad: float
    """The standard deviation of roll and pitch, of both vessels."""


def random_viewpoint(rng: Generator, nearest_m: float = 6.0, furthest_m: float = 70.0) -> Viewpoint:
    """Four in ten have a VLP-16, which is the commonest on small boats and the sparsest."""
    lidar = "VLP-16" if rng.random() < 0.28 else list(LIDARS)[rng.integers(len(LIDARS))]
    height, distance = _log_uniform(rng, 0.6, 3.0), _log_uniform(rng, nearest_m, furthest_m)
    return Viewpoint(lidar, height, distance, math.radians(rng.uniform(0.5, 6.0)))


def sighting(target: Target, viewpoint: Viewpoint, rng: Generator) -> Array:
    """One scan's cluster, from any side."""
    return _spoil(_scan(target, viewpoint, rng.uniform(0, math.tau), MIN_POINTS, rng), viewpoint, rng)


def surveyed_templates(target: Target, rng: Generator) -> list[Array]:
    """Four views as the paper takes them: from close by in calm water, each some 10 degrees off its side."""
    viewpoint = replace(random_viewpoint(rng, 6.0, 18.0), sway_rad=math.radians(1.0))
    aspects = np.arange(4) * math.pi / 2 + rng.normal(0, math.radians(10), 4)
    return [_scan(target, viewpoint, aspect, _TEMPLATE_POINTS, rng) for aspect in aspects]


def under_way_templates(target: Target, rng: Generator) -> list[Array]:
    """Four views as a vessel gathers them: further off, in a sway, up to 45 degrees off, and often of several scans."""
    usual, views = random_viewpoint(rng, 10.0, 35.0), []
    for view in range(4):
        viewpoint = replace(usual, range_m=usual.range_m * rng.uniform(0.7, 1.4))
        aspect = (view + rng.uniform(-0.5, 0.5)) * math.pi / 2
        scans = [_scan(target, viewpoint, aspect, MIN_POINTS, rng) for _ in range(rng.choice([1, 1, 3, 5]))]
        centre = max(scans, key=len).mean(0)
        # Scans are merged by a position that is known to a decimetre or so.
        merged = [scan + (centre - scan.mean(0)) * (1, 0, 0) + rng.normal(0, (0.08, 0.08, 0.04)) for scan in scans]
        views.append(_spoil(np.concatenate(merged), viewpoint, rng))
    return views


def clutter(kind: str, viewpoints: list[Viewpoint], rng: Generator) -> list[Array]:
    """Sightings of one thing of a kind in `CLUTTER`."""
    if kind == "foam":
        return [_foam(viewpoint, rng) for viewpoint in viewpoints]
    if kind == "quay":
        shape = floats.block(rng, kind, _log_uniform(rng, 1.5, 20.0), rng.uniform(0.5, 4.0), rng.uniform(0.5, 3.0))
    else:
        shape = make_shape(kind, rng)
    target = Target(shape)
    return [sighting(target, viewpoint, rng) for viewpoint in viewpoints]


def _scan(target: Target, viewpoint: Viewpoint, aspect: float, fewest: int, rng: Generator) -> Array:
    """Seen along x, from `aspect` anticlockwise of the bow. It is brought nearer until it returns `fewest` points."""
    distance, height = viewpoint.range_m, viewpoint.height_m
    while True:
        roll, pitch, *tilt = rng.normal(0, viewpoint.sway_rad, 4)
        position = (max(distance, 1.5 + target.radius_m), 0.0, -height)
        rpy = (roll, 0.7 * pitch, math.pi - aspect)
        xyz, _ = target.scan(LIDARS[viewpoint.lidar], rng, position, rpy, (tilt[0], tilt[1]))
        if len(xyz) >= fewest:
            return xyz
        distance *= 0.85
        if distance < 5.0:  # so near, it lies under the lowest beam
            height = 0.2 + 0.8 * (height - 0.2)


def _spoil(xyz: Array, viewpoint: Viewpoint, rng: Generator) -> Array:
    """What ingest and segmentation do to a cluster: they cut its waterline, lose a part, add foam and mislevel it."""
    keep = np.ones(len(xyz), bool)
    if rng.random() < 0.35:
        keep &= xyz[:, 2] + viewpoint.height_m > rng.uniform(0.0, 0.2)
    if rng.random() < 0.25:
        keep &= rng.random(len(xyz)) > rng.uniform(0.0, 0.4)
    if rng.random() < 0.08:
        across = xyz[:, 1] * rng.choice([-1, 1])
        keep &= across < across.max() - rng.uniform(0.0, 0.4) * np.ptp(across)
    if keep.sum() >= MIN_POINTS:
        xyz = xyz[keep]
    if rng.random() < 0.15:
        foam = xyz[rng.integers(len(xyz), size=rng.integers(1, 2 + min(len(xyz) // 12, 10)))]
        foam[:, 2] = -viewpoint.height_m
        xyz = np.concatenate([xyz, foam + rng.normal(0, (0.4, 0.4, 0.05), foam.shape)])
    roll, pitch = rng.normal(0, math.radians(1.0), 2)
    return (xyz @ rotation(roll, pitch).T).astype(np.float32)


def _foam(viewpoint: Viewpoint, rng: Generator) -> Array:
    """A patch of foam, as arcs of the few rings that graze it; or a puff of spray."""
    count = round(_log_uniform(rng, MIN_POINTS, 150))
    rings = rng.normal(0, rng.uniform(0.1, 1.0), rng.integers(1, 5))
    along = min(viewpoint.range_m, 30.0) + rng.choice(rings, count) + rng.normal(0, rng.uniform(0.02, 0.3), count)
    across = rng.uniform(-1, 1, count) * _log_uniform(rng, 0.2, 2.5)
    up = np.abs(rng.normal(0, _log_uniform(rng, 0.01, 0.3), count)) - viewpoint.height_m
    return np.column_stack([along, across, up]).astype(np.float32)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
