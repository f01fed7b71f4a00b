"""Finds what would spoil training on a data set, and names it: files, classes, units and box conventions."""

import difflib
import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array, Boxes
from marine_perception.errors import InputError
from marine_perception.io.data_sets import CLASSES_FILE, DataSet, Labels, count_returns, in_order
from marine_perception.labelled import SHIP_CLASSES

_LARGEST_M = 500.0, 150.0, 150.0
_SAMPLED_SCANS = 60
_FEWEST_VOTES = 3
_MOST_EMPTY = 1 / 3


def check(
    folder: Path, classes: Sequence[str] | None = None, splits: Sequence[str] = ("train", "val")
) -> tuple[str, ...]:
    """Returns the classes, or raises `InputError`. All labels are read, and the points of an even sample of scans.

    `classes` are the only names allowed. By default they are those of `classes.txt`, or else those that are used.
    """
    parts = [DataSet(folder, split) for split in splits]
    _check_files(parts)
    data = parts[0]
    by_name = {name: data.labels(name) for part in parts for name in part.names}
    boxes, kinds, places = zip(*by_name.values(), strict=True)
    labels = Labels(np.concatenate(boxes), *(tuple(it for each in column for it in each) for column in (kinds, places)))
    if not labels.kinds:
        raise InputError(f"{data.folder / 'labels'} holds no box")
    names = _check_classes(labels, tuple(classes or data.declared_classes))
    _check_units(labels)
    _check_axes(labels)
    labelled = [name for name, its in by_name.items() if its.kinds]
    _check_against_points(data, labelled[:: math.ceil(len(labelled) / _SAMPLED_SCANS)])
    return names


def _check_files(parts: Sequence[DataSet]) -> None:
    seen: dict[str, str] = {}
    for data in parts:
        paths = [data.path(part, name) for name in data.names for part in ("points", "labels")]
        if missing := [path for path in paths if not path.is_file()]:
            raise InputError(
                f"{missing[0]} is missing ({len(missing)} of {len(paths)} files are). Each line of "
                f"{data.path('ImageSets', data.split)} is a name with no suffix, and a scan with no ship "
                "has an empty label file"
            )
        if twice := [name for name in data.names if seen.setdefault(name, data.split) != data.split]:
            raise InputError(
                f"the scan {twice[0]} of {data.folder} is in both {seen[twice[0]]} and {data.split}, which would "
                f"flatter the score; so are {len(twice) - 1} more"
            )


def _check_classes(labels: Labels, allowed: tuple[str, ...]) -> tuple[str, ...]:
    """With no list, the names are either all shipped ones or all the user's own, and no two are nearly alike."""
    used = [kind for kind, _ in Counter(labels.kinds).most_common()]
    known = allowed or SHIP_CLASSES * any(kind in SHIP_CLASSES for kind in used)
    for rank, kind in enumerate(used):
        others = {name.lower(): name for name in known or (*SHIP_CLASSES, *used[:rank])}
        close = difflib.get_close_matches(kind.lower(), others, n=1, cutoff=0.6 if known else 0.85)
        if kind not in known and (known or close):
            hint = f"did you mean {others[close[0]]}?" if close else f"the classes are {', '.join(known)}."
            raise InputError(
                f"{labels.places[labels.kinds.index(kind)]}: unknown class {kind!r}; {hint} "
                f"To use names of your own, list every class in {CLASSES_FILE}, one a line"
            )
    return allowed or in_order(used)


def _check_units(labels: Labels) -> None:
    sizes, yaw = -np.sort(-labels.boxes[:, 3:6]), labels.boxes[:, 6]
    too_large = np.asarray((sizes > _LARGEST_M).any(axis=1))
    _refuse(labels, too_large, 0, "larger than any ship. Sizes must be in metres, not centimetres or millimetres")
    _refuse(labels, sizes[:, 0] < 0.5, 0.5, "under 0.5 m long. Sizes must be in metres")
    _refuse(labels, np.abs(yaw) > math.tau + 0.01, 0, "turned by more than 2 pi. Yaw must be in radians, not degrees")


def _check_axes(labels: Labels) -> None:
    _, y, z, length, width, height, _ = labels.boxes.T
    if z.std() > max(2 * y.std(), np.median(labels.boxes[:, 3:6].min(axis=1)), 2.0):
        why = "spread along z and not y, as in a camera's axes. x and y must be level, and z up"
        _refuse(labels, np.ones(len(z), bool), 0, why)
    _refuse(labels, height > length, 0.5, "higher than long. The order is length, width, height, not KITTI's h, w, l")
    _refuse(labels, width > length, 0.2, "wider than long. Length and width are swapped: the length lies along the yaw")


def _refuse(labels: Labels, wrong: Array, most: float, why: str) -> None:
    if wrong.mean() > most:
        raise InputError(f"{labels.places[wrong.argmax()]}: {wrong.sum()} of {len(wrong)} boxes are {why}")


def _yawed(sign: int, turn: float) -> Callable[[Boxes], Boxes]:
    return lambda boxes: boxes * (1, 1, 1, 1, 1, 1, sign) + (0, 0, 0, 0, 0, 0, turn)


def _lifted(share: float) -> Callable[[Boxes], Boxes]:
    return lambda boxes: boxes + boxes[:, 5:6] * (0, 0, share, 0, 0, 0, 0)


def _scaled(factor: float) -> Callable[[Boxes], Boxes]:
    return lambda boxes: boxes * (*[factor] * 6, 1)


_MISTAKES: dict[str, Callable[[Boxes], Boxes]] = {
    "z is at the bottom of each box; it must be at the centre": _lifted(0.5),
    "z is at the top of each box; it must be at the centre": _lifted(-0.5),
    "yaw has the wrong sign; it must turn anticlockwise from x, seen from above": _yawed(-1, 0.0),
    "yaw is a quarter turn off; it must be 0 for a bow along x": _yawed(1, math.pi / 2),
    "yaw is a compass heading or KITTI's rotation_y; it must turn anticlockwise from x": _yawed(-1, math.pi / 2),
    "the boxes' y points the other way from the points' y": lambda boxes: boxes * (1, -1, 1, 1, 1, 1, -1),
    "the points are in centimetres; they must be in metres": _scaled(100),
    "the points are in millimetres; they must be in metres": _scaled(1000),
}
"""What each mistake is called, and how to undo it in the boxes."""


def _check_against_points(data: DataSet, names: Sequence[str]) -> None:
    """A mistake is named when undoing it gives many boxes clearly more points, and hardly any fewer."""
    counts = np.hstack([_counts(data, name) for name in names])
    given, undone = counts[0], counts[1:]
    gains, losses = (undone > 1.1 * given + 2).sum(axis=1), (given > 1.1 * undone + 2).sum(axis=1)
    likely = (gains >= _FEWEST_VOTES) & (gains > 0.25 * len(given)) & (gains > 4 * losses)
    if likely.any():
        best = int(np.argmax(likely * np.log1p(undone).sum(axis=1)))
        raise InputError(
            f"{data.folder}: it seems that {list(_MISTAKES)[best]}. "
            f"Mending that gives {gains[best]} of {len(given)} sampled boxes more points"
        )
    if (empty := (given == 0).sum()) > _MOST_EMPTY * len(given):
        raise InputError(
            f"{data.folder}: {empty} of {len(given)} sampled boxes hold no point. Boxes and points must be of the same "
            "scan and in the same frame, with z up, not in a camera's axes"
        )


def _counts(data: DataSet, name: str) -> Array:
    """The points in each box: as given, then with each mistake undone. Ships known to be hidden are left out."""
    (xyz, intensity), boxes = data.points(name), data.labels(name).boxes
    if len(intensity) and not 0 <= intensity.min() <= intensity.max() <= 1:
        span = f"{intensity.min():g} to {intensity.max():g}"
        raise InputError(f"{data.path('points', name)}: intensity runs from {span}; scale it to run from 0 to 1")
    boxes = boxes[data.extras(name, boxes)[2][:, 0] != 0]
    return np.array([count_returns(xyz, each) for each in (boxes, *(undo(boxes) for undo in _MISTAKES.values()))])
