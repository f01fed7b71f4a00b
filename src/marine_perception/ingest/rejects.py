"""A sample of the returns that ingest leaves out, each with the reason."""

import math

import numpy as np

from marine_perception.arrays import Array, Marks
from marine_perception.ingest.sweep import Sweep
from marine_perception.messages.scans import REJECTIONS
from marine_perception.readings import Scan

MAX_POINTS = 400
"""For each reason."""
_SPREAD = np.arange(1, MAX_POINTS + 1) * (math.sqrt(5) - 1) / 2 % 1
"""Even, yet in step with no LiDAR's rings, as a fixed stride would be."""


def rejects(scan: Scan, sweep: Sweep, max_range_m: float, **masks: Array) -> Marks:
    """See `Ego.rejected`. Each of `masks` is named after a reason, and marks points of the sweep.

    What never entered the sweep, the hull and what is out of range, is given in `base_link` as it lies.
    """
    parts = [_rows(sweep.level_xyz[_sample(mask)], REJECTIONS.index(why)) for why, mask in masks.items()]
    if len(sweep.kept) < len(scan.xyz):
        missing = np.ones(len(scan.xyz), bool)
        missing[sweep.kept] = False
        xyz = scan.xyz[_sample(missing)].astype(float)
        xyz = xyz[(np.abs(xyz) < 2 * max_range_m).all(axis=1)]
        far = np.einsum("ij,ij->i", xyz, xyz) > 0.999 * max_range_m**2
        why = np.where(far, REJECTIONS.index("range"), REJECTIONS.index("hull"))
        parts.append(_rows(xyz @ sweep.mount.rotation.T + sweep.mount.translation_m, why))
    return np.concatenate(parts)


def _sample(mask: Array) -> Array:
    chosen = np.flatnonzero(mask)
    return chosen if len(chosen) <= MAX_POINTS else chosen[(_SPREAD * len(chosen)).astype(np.int64)]


def _rows(xyz: Array, why: Array | int) -> Array:
    rows = np.empty((len(xyz), 4), np.float32)
    rows[:, :3], rows[:, 3] = xyz, why
    return rows
