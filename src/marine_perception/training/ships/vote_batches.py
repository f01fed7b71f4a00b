"""Batches for the default network: what each cell should vote for, and made-up proposals for the second stage."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.ships import refining, voting
from marine_perception.ships.design import Design
from marine_perception.ships.overlap import iou_bev, points_in_boxes
from marine_perception.ships.sparse import Voxels, Y, batch_keys, coordinates, floored, voxelise
from marine_perception.training.ships.augment import Example, returns

LEAST_RETURNS = 4
"""A ship with fewer is neither taught nor held against the network."""
_MOST_SHIPS, _DECOYS = 20, 7
"""Proposals a scan: of ships, and of other things."""
_TILE, _SHORE_SHARE = 160, 0.45


def vote_batch(examples: Sequence[Example], design: Design, rng: Generator) -> dict[str, Array]:
    scans = [voxelise(each.points, design.low_m, design.voxel_m, design.shape) for each in examples]
    margin_m = 0.3 * design.voxel_m[0]
    owners = [points_in_boxes(scan.means, each.boxes, margin_m) for scan, each in zip(scans, examples, strict=True)]
    counts = [returns(of, scan.counts, len(each.boxes)) for of, scan, each in zip(owners, scans, examples, strict=True)]
    looks = [_looks(*each, design, rng) for each in zip(scans, examples, owners, counts, strict=True)]
    kept = [_share(scan, each.boxes, design, rng) for scan, each in zip(scans, examples, strict=True)]
    scans = [scan.only(each) for scan, each in zip(scans, kept, strict=True)]
    owners = [of[each] for of, each in zip(owners, kept, strict=True)]
    cells = voting.cells(scans, design)
    second = _stretched({name: np.concatenate([each[name] for each in looks]) for name in looks[0]}, rng)
    firsts = np.cumsum([0, *(len(each.boxes) for each in examples)])
    ships = np.concatenate([np.where(of >= 0, of + first, -1) for of, first in zip(owners, firsts, strict=False)])
    ship_of_cell, on_ship = np.full(len(cells.keys), -1), np.flatnonzero(ships >= 0)
    columns = floored(batch_keys(scans)[on_ship], (voting.CELL, voting.CELL, Y))
    ship_of_cell[np.searchsorted(cells.keys, columns)] = ships[on_ship]
    first = _votes(ship_of_cell, cells, examples, np.concatenate(counts), len(design.classes))
    by_site = cells.inputs | {name: first[name] for name in ("cell_kinds", "cell_weights")}
    second = {name: rows[len(rows) % 8 * (len(rows) > 64) :] for name, rows in second.items()}
    return first | second | {name: _padded(rows) for name, rows in by_site.items()}


def _padded(rows: Array) -> Array:
    """With empty sites, up to one of few lengths: on a CPU, torch compiles each bf16 product anew for a new shape."""
    unit = 1 << max(len(rows).bit_length() - 3, 0)
    return np.concatenate([rows, np.zeros((-len(rows) % unit, *rows.shape[1:]), rows.dtype)])


def _share(voxels: Voxels, boxes: Array, design: Design, rng: Generator) -> Array:
    """The voxels that the first stage learns from: every small ship, some large ones, and some tiles of the rest.

    Large ships and the shore are most of the work and little of the lesson.
    """
    owners = points_in_boxes(voxels.means, boxes * (1, 1, 1, 1, 1, 10, 1), design.voxel_m[0] / 2) + 1
    sizes = np.bincount(owners, minlength=len(boxes) + 1) + 1
    tiles = coordinates(voxels.keys)[:, :2] // _TILE % 16
    ashore = (rng.random((16, 16)) < _SHORE_SHARE)[tiles[:, 0], tiles[:, 1]]
    return np.flatnonzero(np.where(owners > 0, (rng.random(len(sizes)) < (60 / sizes) ** 0.35)[owners], ashore))


def _votes(
    ship: Array, sites: voting.Cells, examples: Sequence[Example], counts: Array, background: int
) -> dict[str, Array]:
    """A ship's weight grows as the fourth root of its cells, so that a speedboat is not lost beside a tanker.

    So does that of each tile of the rest, so that a rock is not lost beside an island.
    """
    boxes, kinds = np.concatenate([each.boxes for each in examples]), np.concatenate([each.kinds for each in examples])
    cells = np.maximum(np.bincount(ship + 1, minlength=len(boxes) + 1)[1:], 1)
    _, tile, crowds = np.unique(floored(sites.keys, (16, 16, 1)), return_inverse=True, return_counts=True)
    of_ships = np.append(cells**-0.75 * _worth(counts), 0)[ship]
    weights = np.where(ship >= 0, of_ships, 1.3 * crowds[tile] ** -0.75).astype(np.float32)
    voters = np.flatnonzero((ship >= 0) & (weights > 0))
    wanted = boxes[ship[voters]]
    wanted[:, :2] -= sites.centres_m[voters]
    kinds = np.append(kinds, background)[ship]
    return {"cell_kinds": kinds, "cell_weights": weights, "voters": voters, "vote_boxes": wanted.astype(np.float32)}


def _worth(counts: Array) -> Array:
    return np.sqrt(np.minimum(counts / 20, 1)) * (counts >= LEAST_RETURNS)


def _looks(
    voxels: Voxels, example: Example, owners: Array, counts: Array, design: Design, rng: Generator
) -> dict[str, Array]:
    """Proposals are true boxes, disturbed more than the first stage errs, so that the second must trust the points."""
    worth = np.tile(_worth(counts), 2)
    ships = rng.permutation(np.flatnonzero(rng.random(len(worth)) < 0.8 * worth))[:_MOST_SHIPS] % max(len(counts), 1)
    truth, decoys = example.boxes[ships], _decoys(voxels.means[owners < 0], example.boxes, design, rng)
    wanted = np.concatenate([truth, decoys])
    boxes = _disturbed(wanted, np.append(counts[ships], np.full(len(decoys), 30)), rng)
    centres = (wanted[:, :2] - boxes[:, :2]) @ (1, 1j) * np.exp(-1j * boxes[:, 6])
    wanted[:, 0], wanted[:, 1], wanted[:, 6] = centres.real, centres.imag, wanted[:, 6] - boxes[:, 6]
    kinds = np.append(example.kinds[ships], np.full(len(decoys), len(design.classes)))
    return refining.crops(voxels, boxes, design.voxel_m[0]) | {"look_boxes": wanted, "look_kinds": kinds}


def _disturbed(truth: Array, counts: Array, rng: Generator) -> Array:
    noise = rng.standard_normal((len(truth), 5)) * rng.uniform(0.3, 1.3, (len(truth), 1))
    boxes, (length, width, _, yaw) = truth.copy(), truth[:, 3:].T
    shifts = (0.08 * length * noise[:, 0] + 0.18j * width * noise[:, 1]) * np.exp(1j * yaw)
    boxes[:, :2] += np.column_stack([shifts.real, shifts.imag])
    boxes[:, 3:5] *= np.exp(noise[:, 2:4] * (0.16, 0.18))
    lost = rng.random(len(truth)) < np.minimum(3 / counts, 0.3) + 0.02
    boxes[:, 6] += noise[:, 4] * np.where(lost, 0.8, 0.4 * width / length) + np.pi * rng.integers(2, size=len(truth))
    return boxes


def _decoys(means: Array, ships: Array, design: Design, rng: Generator) -> Array:
    """Boxes of ships' sizes on what is no ship: along it and behind its face, as a wrong vote would lie.

    Each stretch of shore is as likely as a lone rock or raft, and small boxes are the likeliest.
    """
    anchors, places = np.array(design.anchors), means @ np.array([1, 1j, 0], np.complex64)
    tiles = (means[:, :2] // (8 * design.voxel_m[0])).astype(np.int64) @ (1 << 20, 1)
    _, firsts, sizes = np.unique(tiles, return_index=True, return_counts=True)
    seeds = rng.permutation(firsts[sizes > 1])[:_DECOYS]
    kinds = rng.choice(len(anchors), len(seeds), p=1 / anchors[:, 1] / (1 / anchors[:, 1]).sum())
    boxes = np.zeros((len(seeds), 7))
    boxes[:, 2:6] = anchors[kinds] * np.exp(rng.normal(0, 0.35, (len(seeds), 1)))
    for box, seed in zip(boxes, seeds, strict=True):
        near = places[np.abs(places - places[seed]) < 0.7 * box[3]]
        middle = near.mean()
        box[6] = np.angle(((near - middle) ** 2).sum()) / 2 + np.pi / 2 * (rng.random() < 0.15)
        away = middle * np.exp(-1j * box[6]) / (abs(middle) + 1e-6)
        centre = middle + (0.25 * box[3] * away.real + 0.4j * box[4] * away.imag) * np.exp(1j * box[6])
        box[:2] = centre.real, centre.imag
    return boxes[iou_bev(boxes, ships).max(axis=1, initial=0) == 0]


def _stretched(looks: dict[str, Array], rng: Generator) -> dict[str, Array]:
    """Each hull gets its own proportions, so that those of the training designs are not learnt by heart."""
    patches, frames, boxes = looks["patches"], looks["frames"], looks["look_boxes"]
    scales = np.exp(rng.normal(0, 0.06, (len(boxes), 3))).astype(np.float32)
    patches[:, :, :9] *= np.tile(scales, 3)[:, None]
    frames[:, :4] *= np.tile(scales[:, :2], 2)
    cos, sin = np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
    keel, beam = scales[:, 0] * cos + 1j * scales[:, 1] * sin, np.hypot(scales[:, 0] * sin, scales[:, 1] * cos)
    boxes[:, :6] *= np.column_stack([scales, np.abs(keel), beam, scales[:, 2]])
    boxes[:, 6] = np.angle(keel)
    return looks | {"look_boxes": boxes.astype(np.float32)}
