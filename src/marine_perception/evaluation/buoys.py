"""Point IoU of a buoy segmenter, run scan by scan as on the vessel."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.scans import CLASSES, LabelledBuoys
from marine_perception.buoys.stage import Segmenter
from marine_perception.evaluation.tables import markdown

RANGES_M = (0, 10, 20, 30, 45)
"""Where each band of range starts."""
_BANDS = (*(f"{near}-{far} m" for near, far in pairwise(RANGES_M)), f"Over {RANGES_M[-1]} m")


def confusions(passages: Iterable[Sequence[LabelledBuoys]], model: str | Path = "") -> Array:
    """Counts of labelled points by band of range, true class and the class that they are given."""
    counts = np.zeros((len(RANGES_M), len(CLASSES), len(CLASSES)), int)
    for passage in passages:
        segmenter = Segmenter(model)
        for each in passage:
            called, known = segmenter.probabilities(each.scan).argmax(axis=1), each.label >= 0
            band = np.searchsorted(RANGES_M, np.hypot(each.scan.xyz[:, 0], each.scan.xyz[:, 1]), "right") - 1
            cells = np.ravel_multi_index((band[known], each.label[known], called[known]), counts.shape)
            counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    return counts


def ious(confusion: Array) -> Array:
    """Of each class; NaN for one that neither occurs nor is given."""
    hits = np.diag(confusion)
    union = confusion.sum(axis=0) + confusion.sum(axis=1) - hits
    return np.where(union > 0, hits / np.maximum(union, 1), np.nan)


def mean_iou(confusion: Array) -> float:
    found = ious(confusion)
    return float(np.nanmean(found)) if confusion.any() else np.nan


def report(by_model: Mapping[str, Array]) -> str:
    """Markdown tables of the `confusions` of one or more models."""
    rows = [
        (name, *map(_shown, (mean_iou(counts.sum(axis=0)), *ious(counts.sum(axis=0)), *map(mean_iou, counts))))
        for name, counts in by_model.items()
    ]
    tables = [markdown(("IoU", "Mean", *CLASSES, *_BANDS), rows)]
    for name, counts in by_model.items():
        points = [(kind, *(f"{n:,}" for n in row)) for kind, row in zip(CLASSES, counts.sum(axis=0), strict=True)]
        tables.append(f"{name}: points by true class (rows) and given class\n\n{markdown(('', *CLASSES), points)}")
    return "\n\n".join(tables)


def _shown(iou: float) -> str:
    return "n/a" if np.isnan(iou) else f"{iou:.3f}"
