"""Batches for the published networks: a crop of each scan, with SECOND's assignment of ships to anchors."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.ships import anchors
from marine_perception.ships.design import Design
from marine_perception.ships.overlap import points_in_boxes
from marine_perception.ships.sparse import Sizes, Voxels, voxelise
from marine_perception.training.ships.augment import Example, returns
from marine_perception.training.ships.vote_batches import LEAST_RETURNS

IGNORED, EMPTY = -1, 0
"""An anchor's label; or else its ship's class, counted from 1."""


def crop_shape(design: Design, cells: int) -> Sizes:
    """`cells` of the head along x, or two of the longest anchors if that is more. Open sea teaches little."""
    side_m = max(cells * anchors.stride(design) * design.voxel_m[0], 2 * max(each[1] for each in design.anchors))
    nx, ny = (min(16 * round(side_m / design.voxel_m[axis] / 16), design.shape[axis]) for axis in (0, 1))
    return nx, ny, design.shape[2]


def anchor_batch(examples: Sequence[Example], design: Design, shape: Sizes, rng: Generator) -> dict[str, Array]:
    scans, labels, residuals, backward = [], [], [], []
    for example in examples:
        low_m = _corner(example, design, shape, rng)
        scans.append(voxelise(example.points, low_m, design.voxel_m, shape))
        label, ship = assign(example, _known(example, scans[-1], design), design, low_m, shape)
        matched = np.flatnonzero(label > EMPTY)
        coded = anchors.encode(example.boxes[ship[matched]], anchors.anchors(design, matched, low_m, shape))
        labels.append(label)
        residuals.append(coded[0].astype(np.float32))
        backward.append(coded[1].astype(np.int64))
    label = np.concatenate(labels)
    targets: dict[str, Array] = {"residuals": np.concatenate(residuals), "backward": np.concatenate(backward)}
    return {
        **anchors.inputs(scans, design, shape),
        **targets,
        "labels": label,
        "matched": np.flatnonzero(label > EMPTY),
    }


def _corner(example: Example, design: Design, shape: Sizes, rng: Generator) -> list[float]:
    """Of a crop that holds a ship, mostly; and otherwise any point."""
    places = example.boxes if rng.random() < 0.8 else example.points
    places = places[np.abs(places[:, :2]).max(axis=1) < -design.low_m[0], :2]
    centre_m = places[rng.integers(len(places))] if len(places) else np.zeros(2)
    low_m, voxel_m, sides = (np.array(each[:2]) for each in (design.low_m, design.voxel_m, shape))
    first = np.round((centre_m - low_m) / voxel_m - sides * rng.uniform(0.2, 0.8, 2)).clip(0, design.shape[:2] - sides)
    return [*(low_m + first * voxel_m), design.low_m[2]]


def _known(example: Example, voxels: Voxels, design: Design) -> Array:
    owners = points_in_boxes(voxels.means[:, :3], example.boxes, design.voxel_m[0])
    return returns(owners, voxels.counts, len(example.boxes)) >= LEAST_RETURNS


def assign(example: Example, known: Array, design: Design, low_m: Sequence[float], shape: Sizes) -> tuple[Array, Array]:
    """Each anchor's label and ship, by IoU from above once the ship is turned to the nearer axis.

    A ship also takes the anchors that fit it best. Those of a ship that is not `known` are ignored.
    """
    step = anchors.stride(design)
    centres = [low_m[axis] + (np.arange(shape[axis] // step) + 0.5) * step * design.voxel_m[axis] for axis in (0, 1)]
    layout = (len(centres[0]), len(centres[1]), len(design.classes), 2)
    labels, ships, best = np.zeros(layout, np.int16), np.zeros(layout, np.int32), np.zeros(layout, np.float32)
    longest_m = max(anchor[1] for anchor in design.anchors)
    for ship, (box, kind) in enumerate(zip(example.boxes, example.kinds, strict=True)):
        window, iou = _overlaps(box, np.array(design.anchors[kind][1:3]), centres)
        if not iou.size:
            continue
        matched, unmatched = (0.6, 0.45) if design.anchors[kind][1] > longest_m / 4 else (0.5, 0.35)
        label, owner, fit = (each[(*window, kind)] for each in (labels, ships, best))
        label[(iou >= unmatched) & (label == EMPTY)] = IGNORED
        taken = (iou >= min(matched, iou.max() - 1e-6)) & (iou > fit)
        inside = all(axis[0] <= place <= axis[-1] for axis, place in zip(centres, box, strict=False))
        label[taken], owner[taken], fit[taken] = kind + 1 if known[ship] and inside else IGNORED, ship, iou[taken]
    return labels.ravel(), ships.ravel()


def _overlaps(box: Array, anchor: Array, centres: Sequence[Array]) -> tuple[list[slice], Array]:
    """The cells near `box`, and the IoU there of the anchor at each of its two yaws."""
    sides = box[3:5] if abs(np.cos(box[6])) > abs(np.sin(box[6])) else box[4:2:-1]
    window, shared = [], []
    for axis, turns in enumerate((anchor, anchor[::-1])):
        reach = (sides[axis] + anchor.max()) / 2
        window.append(slice(*np.searchsorted(centres[axis], (box[axis] - reach, box[axis] + reach))))
        apart = np.abs(centres[axis][window[axis], None] - box[axis])
        shared.append(((sides[axis] + turns) / 2 - apart).clip(0, np.minimum(sides[axis], turns)))
    area = shared[0][:, None] * shared[1]
    return window, area / (sides.prod() + anchor.prod() - area)
