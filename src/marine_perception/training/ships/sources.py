"""Where training scans come from: a user's data set, the simulator, or both."""

import fcntl
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from marine_perception.evaluation.runs import in_parallel
from marine_perception.io.data_set_checks import check
from marine_perception.io.data_sets import DataSet, in_order, write_scan, write_split
from marine_perception.labelled import SHIP_CLASSES, LabelledScan
from marine_perception.training.ships.options import ShipOptions

_UNSEEN = {"ship": "boat", "usv": "speedboat"}
_CHUNK = 25


class Sources:
    def __init__(self, options: ShipOptions, cache: Path) -> None:
        self._share = options.ratio / (1 + options.ratio) if options.data else 1.0
        self.sets: list[DataSet] = []
        """The user's, if there is one, and then the simulated one, if there is one."""
        self.classes: tuple[str, ...] = ()
        self.validation: Sequence[LabelledScan]
        if options.data:
            self.classes = check(Path(options.data))
            self.sets.append(DataSet(Path(options.data)))
            self.validation = _evenly(DataSet(Path(options.data), "val"), options.validation_scans)
        else:
            self.validation = _simulated_validation(options)
        if self._share:
            self.classes = in_order([*self.classes, *(kind for kind in SHIP_CLASSES if kind != _UNSEEN[options.view])])
            self.sets.append(_bank(options, cache))

    def draw(self, rng: np.random.Generator) -> LabelledScan:
        scans = self.sets[-1] if rng.random() < self._share else self.sets[0]
        return scans[int(rng.integers(len(scans)))]

    def sample(self, count: int) -> list[LabelledScan]:
        """Up to `count` scans of each set."""
        return [scan for scans in self.sets for scan in _evenly(scans, count)]


def _evenly(scans: DataSet, count: int) -> list[LabelledScan]:
    return [scans[index] for index in np.linspace(0, len(scans) - 1, min(count, len(scans))).astype(int).tolist()]


def _simulated_validation(options: ShipOptions) -> list[LabelledScan]:
    from marine_perception.simulation.ships import VALIDATION_SEEDS, ship_scan

    return [ship_scan(seed, options.view) for seed in VALIDATION_SEEDS[: options.validation_scans]]


def _bank(options: ShipOptions, cache: Path) -> DataSet:
    """Simulated once, as a data set in `cache`. Runs that share the cache wait for the one that makes it."""
    seeds = range(options.first_seed, options.first_seed + options.scenes)
    folder = cache / f"{options.view}-scans-{seeds.start}-{seeds.stop}"
    cache.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            unfinished = folder.with_suffix(".partial")
            shutil.rmtree(unfinished, ignore_errors=True)
            chunks = [seeds[first : first + _CHUNK] for first in range(0, len(seeds), _CHUNK)]
            made = in_parallel(partial(_simulate, unfinished, options.view), chunks, min(options.workers, len(chunks)))
            names = [name for chunk in tqdm(made, "Simulating", len(chunks), disable=None) for name in chunk]
            write_split(unfinished, "train", names)
            unfinished.rename(folder)
    return DataSet(folder)


def _simulate(folder: Path, view: str, seeds: range) -> list[str]:
    from marine_perception.simulation.ships import ship_scan

    for seed in seeds:
        write_scan(folder, str(seed), ship_scan(seed, view))
    return [str(seed) for seed in seeds]
