"""From passages to the network's inputs with their answers, by the code that runs on the vessel."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from marine_perception.arrays import Array
from marine_perception.buoys.data_set import read_passage
from marine_perception.buoys.sampling import SIZE, sample_sites
from marine_perception.buoys.scans import CLASSES, LabelledBuoys
from marine_perception.buoys.sites import Sites

Samples = dict[str, Array]
"""A row for each candidate: `points`, `valid` and `context`; `counts` (SIZE, classes) of the labelled points that each
sampled one stands for; and its `track`."""
_USUAL_POINTS, _FAVOUR = 10, 0.45


def passage_samples(path: Path, share: float, replays: int) -> Samples:
    """A `share` of the candidates, in each of that many disturbed replays; with 0, in the passage as it is.

    Replays favour candidates with many points, which count for more in IoU, but not so much that far ones are lost.
    """
    passage = read_passage(path)
    rng = np.random.default_rng([replays, *path.name.encode()])
    versions = (disturbed(passage, rng) for _ in range(replays)) if replays else [passage]
    return joined([part for version in versions for part in _replay(version, share, _FAVOUR * (replays > 0), rng)])


def joined(parts: Sequence[Samples]) -> Samples:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def rows_of(samples: Samples, rows: Array) -> Samples:
    return {name: values[rows] for name, values in samples.items()}


def _replay(passage: Iterable[LabelledBuoys], share: float, favour: float, rng: Generator) -> Iterator[Samples]:
    sites = Sites()
    for each in passage:
        sizes = sites.update(each.scan)
        seen = np.flatnonzero(sizes)
        chosen = seen[rng.random(len(seen)) < share * (sizes[seen] / _USUAL_POINTS) ** favour]
        inputs, slots = sample_sites(sites, each.scan, chosen)
        known = np.flatnonzero((slots >= 0) & (each.label >= 0))
        counts = np.bincount(slots[known] * len(CLASSES) + each.label[known], None, len(chosen) * SIZE * len(CLASSES))
        track, surest_last = np.zeros(len(chosen), np.int32), known[np.argsort(each.scan.solid[known])]
        track[slots[surest_last] // SIZE] = each.track[surest_last]
        halves = {**inputs, "counts": counts.reshape(-1, SIZE, len(CLASSES)).clip(max=2048)}
        samples = {name: values.astype(np.float16) for name, values in halves.items()} | {"track": track}
        yield rows_of(samples, np.flatnonzero(samples["counts"].any(axis=(1, 2))))


def disturbed(passage: Sequence[LabelledBuoys], rng: Generator) -> Iterator[LabelledBuoys]:
    """The passage as another vessel might have it: mirrored, scaled, worse levelled, adrift, perhaps with no partner.

    A field of buoys lets the pipeline level itself better than open water does, so these errors are added.
    """
    passage = passage[int(rng.integers(len(passage) // 3 + 1)) :]
    scale = rng.uniform(0.93, 1.07) * np.array([1, rng.choice([-1, 1]), 1])
    slopes = math.radians(0.45) * rng.random() ** 2 * _wander(rng, len(passage), 2)
    lift_m = rng.normal(0, 0.08) + rng.uniform(0, 0.1) * _wander(rng, len(passage), 1)[:, 0]
    drift, alone = rng.normal(0, 0.1 * rng.random() ** 2, 2), rng.random() < 0.2
    odds, partner_m = math.exp(rng.normal(0, 0.7)), rng.normal(0, (0.1, 0.1, 0.08))
    for each, slope, lift in zip(passage, slopes, lift_m, strict=True):
        scan, kept = each.scan, (each.scan.source == 0) | (not alone)
        xyz, solid, source = scan.xyz[kept] * scale, scan.solid[kept], scan.source[kept]
        xyz += (source > 0)[:, None] * partner_m
        xyz[:, 2] += xyz[:, :2] @ slope + lift
        moved = scan.travel[:2] * scale[:2] + drift * (scan.time_s - passage[0].scan.time_s)
        scan = replace(
            scan,
            travel=np.append(moved, scan.travel[2] * np.sign(scale[1])),
            lidar_height_m=scan.lidar_height_m * scale[2] + lift,
            observers=scan.observers * scale[:2],
            xyz=xyz.astype(np.float32),
            solid=odds * solid / (1 + (odds - 1) * solid),
            source=source,
            cluster=scan.cluster[kept],
        )
        yield LabelledBuoys(scan, each.label[kept], each.track[kept])


def _wander(rng: Generator, scans: int, columns: int) -> Array:
    """Noise of unit variance that holds for a second or two."""
    kept = rng.uniform(0.85, 0.97)
    return lfilter([math.sqrt(1 - kept**2)], [1, -kept], rng.standard_normal((scans + 60, columns)), axis=0)[60:]
