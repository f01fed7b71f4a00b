"""The ingest stage: readings in; for each scan, the vessel's own state and a level cloud without hull or water."""

import math

import numpy as np

from marine_perception.arrays import Array
from marine_perception.inference import RowModel
from marine_perception.ingest.fittings import REACH_M, Fittings
from marine_perception.ingest.fog import fog_returns, visibility_m
from marine_perception.ingest.leveller import Levelled, Leveller
from marine_perception.ingest.rejects import rejects
from marine_perception.ingest.sight import Sight
from marine_perception.ingest.water_features import NAMES, WaterFeatures
from marine_perception.ingest.waterline import false_slopes
from marine_perception.messages import Cloud, Ego
from marine_perception.readings import Reading
from marine_perception.settings import Settings

_NEAR_M, _FAR_M = 10.0, 25.0
_MIN_SOLID_NEAR, _MIN_SOLID_FAR = 0.25, 0.03
"""Returns less likely than this to be solid are water. The tracker weighs the doubtful rest over time.

Far off the water returns little, and a small dark buoy gives one doubtful return now and then, so the bar is low.
"""
_UNDER_WAY = 0.4


class Ingest:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._leveller = Leveller(settings)
        self._scale = settings.perception.scale
        self._water = RowModel(
            "water", NAMES, settings.perception.water_model, "_ship" * (settings.ships.view == "ship")
        )
        self._features = WaterFeatures(self._scale)
        self._fittings = None if settings.mounting.hull_outline_m else Fittings()
        self._sight, self._max_range_m = Sight(settings), settings.lidar.max_range_m
        self._time_ns = 0

    def push(self, reading: Reading) -> list[tuple[Ego, Cloud]]:
        return [self._answer(due) for due in self._leveller.push(reading)]

    def flush(self) -> list[tuple[Ego, Cloud]]:
        return [self._answer(due) for due in self._leveller.flush()]

    def _own_fittings(self, due: Levelled, foreground: Array) -> Array:
        step_s, self._time_ns = abs(due.time_ns - self._time_ns) / 1e9, due.time_ns
        if self._fittings is None:
            return np.zeros_like(foreground)
        speed = math.hypot(*due.bearings.velocity) if due.bearings else 0.0
        travelled_m = speed * step_s if speed > _UNDER_WAY else 0.0
        return self._fittings.contains(due.sweep.base_xy, foreground, due.sweep.lidar_m[:2], travelled_m)

    def _answer(self, due: Levelled) -> tuple[Ego, Cloud]:
        scan, time_ns, sweep, bearings, reasons = due
        solid = self._water.probabilities(self._features.compute(sweep))
        water_z_m = self._features.water_z_m
        fog = fog_returns(sweep, water_z_m)
        range2 = (sweep.base_xy[:, 0] ** 2 + sweep.base_xy[:, 1] ** 2) / self._scale**2
        foreground = solid >= np.interp(range2, (_NEAR_M**2, _FAR_M**2), (_MIN_SOLID_NEAR, _MIN_SOLID_FAR))
        if (own := self._own_fittings(due, foreground & ~fog)).any():
            reasons += (f"returns within {REACH_M} m are taken for the vessel's own: give mounting.hull_outline_m",)
        kept = np.flatnonzero(foreground & ~own & ~fog)
        cloud = Cloud(scan.stamp_ns, sweep.level_xyz.take(kept, axis=0), solid[kept])
        if (seen_m := visibility_m(cloud.xyz) if fog.any() else None) is not None:
            reasons += ("fog or spray hides what lies further off",)
        if bearings and (waterline := false_slopes(sweep.level_xyz, solid, water_z_m, bearings.odometry.tilt_sigma)):
            self._leveller.navigator.see_waterline(*waterline)
        if scan.fault:
            reasons = (scan.fault, *reasons)
        elif not len(sweep.kept):
            reasons = ("no returns beyond the hull: clear calm water, or a covered LiDAR", *reasons)
        rejected = rejects(scan, sweep, self._max_range_m, water=~foreground & ~fog, fitting=own, weather=fog)
        ego = Ego(
            scan.stamp_ns,
            time_ns,
            now_ns=max(self._leveller.now_ns, time_ns),
            status="blind" if scan.fault else "degraded" if reasons else "ok",
            reasons=reasons,
            returns=sweep.returns,
            lidar_height_m=float(sweep.lidar_m[2]),
            water_z_m=water_z_m,
            hull_radius_m=self._leveller.hull.radius_m,
            pose=bearings.pose if bearings else None,
            imu_rpy=bearings.imu_rpy if bearings else None,
            odometry=bearings.odometry if bearings else None,
            unseen_sectors=self._sight.unseen(scan, sweep, rejected),
            rejected=rejected,
            visibility_m=seen_m,
        )
        return ego, cloud
