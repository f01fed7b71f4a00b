"""Turns clips into a data set for `train ships`, with equally many clouds of each way of fusing."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from marine_perception.errors import InputError
from marine_perception.evaluation.fleet import live, published
from marine_perception.evaluation.fleet.moments import RANGE_M, SIZE_CLASSES, Errors, read_moments
from marine_perception.io.data_sets import count_returns, write_classes, write_scan, write_split
from marine_perception.io.opv2v import Clip
from marine_perception.labelled import LabelledScan
from marine_perception.settings import Settings
from marine_perception.simulation.ships.scans import with_boxes

_PAIRS = (("none", "early"), ("paper", "ours"), ("none", "paper"), ("early", "ours"))
"""Each ego gives two clouds."""
_VALIDATION_EVERY = 40


def write_clip(folder: Path, settings: Settings, budgets_kbps: Sequence[float], job: tuple[int, Clip]) -> list[str]:
    """Returns the names of the scans that it wrote."""
    number, clip = job
    moments, rng, names = read_moments(clip), np.random.default_rng(number), []
    settings, now = live.with_budget(settings, float(rng.choice(budgets_kbps))), moments[-1]
    (answers,) = deque(live.play(moments, settings, Errors(), (*live.DETECTORS, "tracker")), 1)
    for place, (name, ego) in enumerate(now.sights.items()):
        truth, partners = now.truth(name), [now.sights[each] for each in now.partners(name)]
        for method in _PAIRS[(number + place) % len(_PAIRS)]:
            fuse = {"early": published.early, "paper": published.regional}.get(method)
            live_xyz = answers[name][0].messages["fused_points"].xyz
            xyz = fuse(ego, partners, RANGE_M)[0] if fuse else live_xyz if method == "ours" else ego.xyz
            names.append(f"{number:06d}_{place}_{method}")
            write_scan(folder, names[-1], _labelled(truth, xyz))
    return names


def write_splits(folder: Path, names: Sequence[list[str]]) -> None:
    """`names` are by clip. One clip in forty is for validation."""
    if len(names) < 2:
        raise InputError("a training set needs two clips or more, since one is kept for validation")
    write_classes(folder, SIZE_CLASSES)
    for split in ("train", "val"):
        chosen = [clip for number, clip in enumerate(names) if (number % _VALIDATION_EVERY == 0) == (split == "val")]
        write_split(folder, split, [name for clip in chosen for name in clip])


def _labelled(truth: LabelledScan, xyz: np.ndarray) -> LabelledScan:
    """Only the ships that this cloud shows have a label."""
    returns = count_returns(xyz, truth.boxes)
    shown = (returns > 0) & (truth.returns > 0)
    cloud = replace(truth, xyz=xyz, intensity=np.zeros(len(xyz), np.float32), returns=returns)
    return with_boxes(cloud, shown)
