"""The published networks' inputs, their anchors, and SECOND's box coding."""

from collections.abc import Sequence

import numpy as np

from marine_perception.arrays import Array
from marine_perception.ships.design import Design
from marine_perception.ships.sparse import SCAN, Sizes, Voxels, batch_keys, coordinates, reached, rulebook, taps

LAYERS = 41
"""Of the paper's grid. Its backbone takes them to 21, 11, 5 and 2."""
PILLAR_POINTS = 32
DIRECTION_OFFSET = np.pi / 4
"""Where the two direction classes part, away from the anchors' own yaws."""


def stride(design: Design) -> int:
    """Voxels to the side of a cell of the head."""
    return 2 if design.switches.pillars else 8


def inputs(scans: Sequence[Voxels], design: Design, shape: Sizes) -> dict[str, Array]:
    """For scans on grids of `shape`. `canvas` lays the backbone's last sites out densely, as a rulebook does."""
    keys, means = batch_keys(scans), np.concatenate([scan.means for scan in scans])
    if design.switches.pillars:
        return {**_pillars(scans, design), "means": means, "canvas": _canvas(keys, len(scans), shape, (1, 1, 1))}
    rules, sites, size = {"among_0": rulebook(keys, keys, taps((3, 3, 3), (1, 1, 1), (1, 1, 1)))}, keys, np.array(shape)
    for level, padding in enumerate([(1, 1, 1), (1, 1, 1), (1, 1, 0)], 1):
        step, size = (1 << level,) * 3, (size + np.multiply(2, padding) - 3) // 2 + 1
        offsets = taps((3, 3, 3), (1 << level - 1,) * 3, padding)
        finer, sites = sites, reached(sites, offsets, step, size.tolist())
        rules[f"down_{level}"] = rulebook(finer, sites, offsets)
        rules[f"among_{level}"] = rulebook(sites, sites, taps((3, 3, 3), step, (1, 1, 1)))
    if design.switches.second_branch:
        rules["leap"] = rulebook(keys, sites, taps((8, 8, 8), (1, 1, 1)))
    offsets, last = taps((1, 1, 3), (8, 8, 8)), (int(size[0]), int(size[1]), (int(size[2]) - 3) // 2 + 1)
    top = reached(sites, offsets, (8, 8, 16), last)
    canvas = _canvas(top, len(scans), last, (8, 8, 16))
    return {"means": means, **rules, "compress": rulebook(sites, top, offsets), "canvas": canvas}


def _pillars(scans: Sequence[Voxels], design: Design) -> dict[str, Array]:
    """`members` picks 32 points of each pillar, evenly, and repeats them where there are fewer."""
    firsts = np.cumsum([0, *(len(scan.points) for scan in scans)])
    starts = np.concatenate([scan.starts + first for scan, first in zip(scans, firsts, strict=False)])
    counts = np.concatenate([scan.counts for scan in scans])
    members = starts[:, None] + counts[:, None] * np.arange(PILLAR_POINTS) // PILLAR_POINTS
    places = np.floor((np.concatenate([scan.means for scan in scans])[:, :3] - design.low_m) / design.voxel_m)
    centres = ((places + 0.5) * design.voxel_m + design.low_m).astype(np.float32)
    points = np.concatenate([scan.points for scan in scans])
    return {"points": points, "members": members.astype(np.int32), "centres": centres}


def _canvas(keys: Array, scans: int, shape: Sizes, step: Sizes) -> Array:
    canvas = np.zeros((scans, *shape), np.int32)
    canvas[(keys // SCAN, *(coordinates(keys) // step).T)] = np.arange(1, len(keys) + 1)
    return canvas


def anchors(design: Design, indices: Array, low_m: Sequence[float], shape: Sizes) -> Array:
    """The boxes at `indices` of a map whose axes are x, y, class, and a yaw of 0 or 90 degrees."""
    step = stride(design)
    x, y, kind, turned = np.unravel_index(indices, (shape[0] // step, shape[1] // step, len(design.classes), 2))
    centres = (np.column_stack([x, y]) + 0.5) * step * np.array(design.voxel_m[:2]) + low_m[:2]
    return np.column_stack([centres, np.array(design.anchors)[kind], turned * np.pi / 2])


def encode(boxes: Array, anchors: Array) -> tuple[Array, Array]:
    """SECOND's residuals, and the direction class."""
    shifts, sizes = (boxes[:, :3] - anchors[:, :3]) / _units(anchors), np.log(boxes[:, 3:6] / anchors[:, 3:6])
    backward = (boxes[:, 6] - DIRECTION_OFFSET) % (2 * np.pi) >= np.pi
    return np.column_stack([shifts, sizes, boxes[:, 6] - anchors[:, 6]]), backward


def decode(residuals: Array, backward: Array, anchors: Array) -> Array:
    centres = anchors[:, :3] + residuals[:, :3] * _units(anchors)
    sizes = anchors[:, 3:6] * np.exp(residuals[:, 3:6].clip(-5, 5))
    yaw = (anchors[:, 6] + residuals[:, 6] - DIRECTION_OFFSET) % np.pi + DIRECTION_OFFSET + np.pi * backward
    return np.column_stack([centres, sizes, yaw])


def _units(anchors: Array) -> Array:
    diagonal = np.hypot(anchors[:, 3], anchors[:, 4])
    return np.column_stack([diagonal, diagonal, anchors[:, 5]])
