"""The classifier of returns as solid or water: its data, from simulated outings."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.grid import grid_cells
from marine_perception.ingest.leveller import Leveller
from marine_perception.ingest.water_features import NAMES, WaterFeatures
from marine_perception.io.parameters import load_parameters
from marine_perception.readings import Reading, Scan
from marine_perception.settings import Mounting, Settings
from marine_perception.simulation.outing import Outing, simulate
from marine_perception.simulation.scenario import varied_scenario
from marine_perception.simulation.ships.passage import hull_outline_m, passage
from marine_perception.simulation.water import Source
from marine_perception.training.catalogue import WaterOptions
from marine_perception.training.rows import RowTask

_POINTS_PER_SCAN = 150
_NEAR_M = 6.0
_FAR_WATER_BOOST = 8.0
"""Foam and wakes away from the vessel are rare and hard, so they are drawn more often, and then weigh less."""


class WaterTask(RowTask):
    def __init__(self, options: WaterOptions, cache: Path) -> None:
        rows, first_seed = (passage_rows, 550_000) if options.view == "ship" else (scene_rows, 500_000)
        super().__init__(NAMES, rows, first_seed, 0.1, options, cache)


def scene_rows(seed: int) -> Array:
    """From one short outing, as `RowTask` takes them."""
    return _rows(simulate(varied_scenario(seed, duration_s=4.0)), Settings())


def passage_rows(seed: int) -> Array:
    """The same from a ship, with the settings of the `ship` preset."""
    outing, settings = passage(seed, duration_s=3.0), load_parameters(["ship"]).settings("")
    return _rows(outing, replace(settings, mounting=Mounting(hull_outline_m=tuple(hull_outline_m(outing.rigs[0])))))


def _rows(outing: Outing, settings: Settings) -> Array:
    rng, scale, rows = outing.scenario.rng("water classifier"), settings.perception.scale, []
    for vessel in outing.scenario.vessels:
        leveller, features, spoiler = Leveller(settings), WaterFeatures(scale), _Spoiler(rng)
        sources = {}
        for reading in spoiler.readings([reading for name, _, reading in outing.stream if name == vessel]):
            if isinstance(reading, Scan):
                reading, kept = spoiler.scan(reading)
                sources[reading.stamp_ns] = outing.sources[vessel, reading.stamp_ns][kept]
            for due in leveller.push(reading):
                if len(due.sweep.kept):
                    source = sources[due.scan.stamp_ns][due.sweep.kept]
                    solid = (source >= 0) | np.isin(source, (Source.OVERHEAD, Source.OWN_HULL))
                    chosen, weight = _draw(due.sweep.level_xyz / scale, solid, rng)
                    rows.append(np.column_stack([features.compute(due.sweep), solid, weight])[chosen])
    return np.concatenate(rows).astype(np.float32)


def _draw(xyz: Array, solid: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Favours lonely points, since a buoy's three matter more than a quay's thousand. Also gives each its weight."""
    cell, _ = grid_cells(xyz, 1.5)
    range_m = np.hypot(xyz[:, 0], xyz[:, 1])
    boost = np.where(~solid & (range_m > _NEAR_M), _FAR_WATER_BOOST, 1.0)
    odds = np.bincount(cell)[cell] ** -0.7 * boost / (1 + (range_m / 70) ** 2)
    share = np.minimum(odds * min(_POINTS_PER_SCAN, len(xyz) / 3) / odds.sum(), 1.0)
    return np.flatnonzero(rng.random(len(xyz)) < share), boost**-0.5


class _Spoiler:
    """What one user's vessel lacks, or has different from the simulator's."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._navigation, self._intensity, self._ring = rng.random(3) > (0.1, 0.15, 0.1)
        self._gain = np.float32(np.exp(rng.normal(0, 0.35)))
        self._kept = (
            1.0 if rng.random() < 0.6 else rng.uniform(0.8, 1.0) if rng.random() < 0.8 else rng.uniform(0.3, 0.8)
        )

    def readings(self, readings: list[Reading]) -> Iterator[Reading]:
        return (reading for reading in readings if self._navigation or isinstance(reading, Scan))

    def scan(self, scan: Scan) -> tuple[Scan, Array]:
        kept = self._rng.random(len(scan.xyz)) < self._kept
        lit = self._intensity and scan.intensity is not None
        return replace(
            scan,
            xyz=scan.xyz[kept],
            intensity=np.rint(scan.intensity[kept] * self._gain).clip(0, 255)
            if lit and scan.intensity is not None
            else None,
            ring=scan.ring[kept] if self._ring and scan.ring is not None else None,
            time_s=None if scan.time_s is None else scan.time_s[kept],
        ), kept
