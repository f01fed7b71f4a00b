"""A detector's range, voxels and anchors, from the ships that it is to learn."""

import math
from collections.abc import Sequence

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError, SettingsError
from marine_perception.labelled import LabelledScan
from marine_perception.ships import anchors, voting
from marine_perception.ships.design import NETWORKS, Design, Switches, Triple
from marine_perception.ships.sparse import MAX_SIDE
from marine_perception.training.ships.options import ShipOptions

_MAX_DENSE_CELLS = 1_200_000
"""A dense map of this size takes about 4 GB for each of its widest layers."""


def derive(scans: Sequence[LabelledScan], classes: Sequence[str], options: ShipOptions) -> Design:
    seen = np.concatenate([scan.returns for scan in scans]) > 0
    boxes = np.concatenate([scan.boxes for scan in scans])[seen].astype(float)
    kinds = np.array([kind for scan in scans for kind in scan.kinds], str)[seen]
    if not len(boxes):
        raise InputError(f"none of {len(scans)} sampled training scans has a ship with returns")
    means = np.array([boxes[kinds == kind if kind in kinds else ...].mean(axis=0)[2:6] for kind in classes])
    reach_m, switches = np.quantile(np.hypot(*boxes[:, :2].T) + boxes[:, 3] / 2, 0.99), NETWORKS[options.network]
    side_m = 2.0 ** round(math.log2(min(means[:, 1].min() / 5, reach_m / 200)))
    x_m, y_m = (options.voxel_m,) * 2 if options.voxel_m else _plan(switches, side_m)
    z_m, low_z_m, layers = _column(switches, boxes, x_m)
    range_m = options.range_m or reach_m * (2 if switches.voting else 1)  # Empty space costs a sparse network nothing.
    nx, ny = (32 * math.ceil(range_m / (16 * size_m) - 1e-9) for size_m in (x_m, y_m))
    voxel_m, low_m = (x_m, y_m, z_m), (-nx * x_m / 2, -ny * y_m / 2, low_z_m)
    rows = tuple(tuple(row) for row in means.round(2).tolist())
    return _checked(Design(options.network, tuple(classes), rows, voxel_m, low_m, (nx, ny, layers), options.width))


def _plan(switches: Switches, side_m: float) -> tuple[float, float]:
    """For ships seen from a ship `side_m` is 2, which gives the paper's 0.5 by 0.4 m."""
    if switches.voting:
        return side_m, side_m
    return (side_m / 2, side_m / 2) if switches.pillars else (side_m / 4, side_m / 5)


def _column(switches: Switches, boxes: Array, side_m: float) -> tuple[float, float, int]:
    """A voxel's height, the grid's floor, and its layers."""
    top_m = math.ceil(np.quantile(boxes[:, 2] + boxes[:, 5] / 2, 0.95 if switches.voting else 0.99))
    if switches.voting:
        layers = voting.CELL * voting.FLOORS
        z_m = max(side_m, top_m / (layers - 3))
        return z_m, -3 * z_m, layers
    layers, low_m = 1 if switches.pillars else anchors.LAYERS, -top_m / 8
    return (top_m - low_m) / layers, low_m, layers


def _checked(design: Design) -> Design:
    nx, ny, _ = design.shape
    dense_cells = 0 if design.switches.voting else nx * ny // anchors.stride(design) ** 2
    if max(nx, ny) > MAX_SIDE or dense_cells > _MAX_DENSE_CELLS:
        raise SettingsError(
            f"a grid of {nx} x {ny} voxels of {_text(design.voxel_m)} m is too large for the network {design.network}; "
            "give a smaller --range-m or a larger --voxel-m"
        )
    return design


def _text(sizes: Triple) -> str:
    return " x ".join(f"{size:.2g}" for size in sizes)
