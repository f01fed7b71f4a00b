"""Saves simulated scans as a data set, and a passage as a bag."""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from marine_perception.errors import SettingsError
from marine_perception.io.data_sets import write_scan, write_split
from marine_perception.simulation.bags import save
from marine_perception.simulation.outing import Outing
from marine_perception.simulation.ships.passage import hull_outline_m
from marine_perception.simulation.ships.scans import TEST_SEEDS, VALIDATION_SEEDS, ship_scan, with_boxes
from marine_perception.weather import Weather, weathered

_USUAL_SCANS = 1000
_MOST_WORKERS = 256


def split_seeds(view: str, scans: int | None, first: int | None, test: bool) -> dict[str, range]:
    """By split. Outside the test scenes, a tenth of the scans are for validation, up to all that are set aside."""
    if test:
        seeds = TEST_SEEDS[view]
        if first is not None or not (scans is None or 1 <= scans <= len(seeds)):
            raise SettingsError(f"the test scenes are fixed: --test takes no --seed, and 1 to {len(seeds)} --scans")
        return {"val": seeds[:scans]}
    scans, first = _USUAL_SCANS if scans is None else scans, first or 0
    val = VALIDATION_SEEDS[: max(scans // 10, 1)]
    train = range(first, first + scans - len(val))
    if not 0 <= train.start < train.stop <= VALIDATION_SEEDS.start:
        raise SettingsError(f"a data set needs 2 scans or more, with seeds from 0 to {VALIDATION_SEEDS.start - 1}")
    return {"train": train, "val": val}


def write_data_set(
    folder: Path,
    view: str,
    splits: dict[str, range],
    weather: Weather,
    workers: int = 1,
    progress: Callable[[Iterable[None]], Iterable[None]] = iter,
) -> None:
    """Each scan is named for its seed. Nothing appears in `folder` until all is written."""
    if not 1 <= workers <= _MOST_WORKERS:
        raise SettingsError(f"workers must be from 1 to {_MOST_WORKERS}, not {workers}")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        write, seeds = partial(_write, Path(draft), view, weather), [seed for it in splits.values() for seed in it]
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
        try:
            list(progress(map(write, seeds) if workers == 1 else pool.map(write, seeds, chunksize=8)))
        finally:
            pool.shutdown(cancel_futures=True)
        for split, its_seeds in splits.items():
            write_split(Path(draft), split, map(_name, its_seeds))
        for part in sorted(Path(draft).iterdir()):
            part.rename(folder / part.name)


def write_passage(folder: Path, outing: Outing) -> tuple[Path, dict[str, Path]]:
    """Returns the bag, and by vessel a parameter file with its hull's outline, which no message carries."""
    [bag], files = save(outing, folder), {rig.name: folder / f"{rig.name}.yaml" for rig in outing.rigs}
    for rig in outing.rigs:
        parameters = f"    format_version: 1\n    mounting:\n      hull_outline_m: {hull_outline_m(rig)}\n"
        files[rig.name].write_text(f"/**:\n  ros__parameters:\n{parameters}")
    return bag, files


def _name(seed: int) -> str:
    return f"{seed:07d}"


def _write(folder: Path, view: str, weather: Weather, seed: int) -> None:
    """A ship with no return gets no label, as it would get none from someone who saw only the scan."""
    scan = weathered(ship_scan(seed, view), weather, np.random.default_rng(seed))
    write_scan(folder, _name(seed), with_boxes(scan, scan.returns > 0))
