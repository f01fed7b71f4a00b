"""Where the LiDAR cannot see. Open water returns nothing and neither does a blind sector, so it takes other signs."""

import math

import numpy as np

from marine_perception.arrays import Array, Marks
from marine_perception.ingest.sweep import Sweep
from marine_perception.messages.scans import REJECTIONS
from marine_perception.readings import Scan
from marine_perception.sectors import ALL_ROUND, SECTOR_DEG, SECTORS, sector_of
from marine_perception.settings import Numbers, Settings

_CENTRES = np.radians(np.arange(SECTORS) * SECTOR_DEG)
_DIRECTIONS = np.column_stack([np.cos(_CENTRES), np.sin(_CENTRES), np.zeros(SECTORS)])
_WIDEST_FIXED = math.radians(70)
"""A LiDAR that does not spin sees no further than this to each side of its x axis."""
_MAX_POINTS = 4096
_FADE = 0.93
"""Per scan, so that a count of echoes spans about half a roll."""
_LIVELY_SEA, _SILENT_SHARE = 30.0, 0.01
_LATELY = 0.3
_WATER, _HULL, _FITTING = (REJECTIONS.index(why) for why in ("water", "hull", "fitting"))


class Sight:
    """A sector is unseen if the settings say so, if it lies outside a forward-looking LiDAR's view, if the vessel's
    own structure stands in it and nothing echoes from behind, or if it stays silent while the sea echoes elsewhere."""

    def __init__(self, settings: Settings) -> None:
        self._declared = _touched(settings.outputs.blind_sectors_deg or ())
        self._widest = 0.0
        self._echoes, self._water, self._structure = np.zeros((3, SECTORS))

    def unseen(self, scan: Scan, sweep: Sweep, rejected: Marks) -> tuple[int, ...]:
        """See `Ego.unseen_sectors`. With no return at all, nothing tells calm water from a cover."""
        if len(sweep.kept) <= np.count_nonzero(rejected[:, 3] == _FITTING):
            return ALL_ROUND
        step, lidar_m = len(sweep.kept) // _MAX_POINTS | 1, sweep.lidar_m.astype(np.float32)
        echoes = _tally(sector_of(sweep.level_xyz[::step, :2] - lidar_m[:2])) * step
        sectors, why = sector_of(rejected[:, :2] - lidar_m[:2]), rejected[:, 3]
        upright = ((why == _HULL) | (why == _FITTING)) & (rejected[:, 2] > lidar_m[2] - 0.02)
        self._echoes = _FADE * self._echoes + echoes
        self._water = _FADE * self._water + _tally(sectors[why == _WATER])
        self._structure = _FADE * self._structure + _tally(sectors[upright])
        # Fittings are still among the sweep's returns, so their sectors are never without an echo.
        shadowed = (self._structure > _LATELY) & ((echoes == 0) | (_tally(sectors[why == _FITTING]) > 0))
        return tuple(np.flatnonzero(self._declared | self._outside(scan, sweep) | shadowed | self._silent()).tolist())

    def _silent(self) -> Array:
        """The sea's echoes are measured in its better fifth, so that a view narrowed to a quarter is still noticed."""
        usual = np.sort(self._water)[-SECTORS // 5]
        return (self._echoes < _SILENT_SHARE * usual) & (usual > _LIVELY_SEA)

    def _outside(self, scan: Scan, sweep: Sweep) -> Array:
        """Until a return shows that the LiDAR spins, its view reaches as far from its x axis as its returns have."""
        if self._widest < _WIDEST_FIXED:
            azimuths = np.abs(np.arctan2(scan.xyz[:, 1], scan.xyz[:, 0]))
            self._widest = float(np.fmax.reduce(azimuths, initial=self._widest))
        if self._widest >= _WIDEST_FIXED:
            return np.zeros(SECTORS, bool)
        x, y, _ = (_DIRECTIONS @ sweep.mount.rotation).T
        return np.abs(np.arctan2(y, x)) > max(self._widest, math.radians(SECTOR_DEG / 2))


def _tally(sectors: Array) -> Array:
    return np.bincount(sectors, minlength=SECTORS)


def _touched(arcs_deg: Numbers) -> Array:
    """The sectors that any part of the arcs lies in."""
    touched = np.zeros(SECTORS, bool)
    for start, end in zip(arcs_deg[::2], arcs_deg[1::2], strict=True):
        width = 360 if abs(end - start) >= 360 else (end - start) % 360
        past_start = (np.arange(SECTORS) * SECTOR_DEG + SECTOR_DEG / 2 - start) % 360
        touched |= ((past_start > 0) & (past_start < width + SECTOR_DEG)) | (width == 360)
    return touched
