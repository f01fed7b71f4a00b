"""The ingest stage: readings in; for each scan, the vessel's own state and a level cloud without hull or water."""

import numpy as np

from marine_perception.ingest.leveller import Levelled, Leveller
from marine_perception.ingest.water import WaterClassifier
from marine_perception.messages import Cloud, Ego
from marine_perception.readings import Reading
from marine_perception.settings import Settings

MIN_SOLID = 0.25
"""Returns less likely than this to be solid are water. The tracker weighs the doubtful rest over time."""


class Ingest:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._leveller = Leveller(settings)
        self._water = WaterClassifier(settings.perception.water_model)

    def push(self, reading: Reading) -> list[tuple[Ego, Cloud]]:
        return [self._answer(due) for due in self._leveller.push(reading)]

    def flush(self) -> list[tuple[Ego, Cloud]]:
        return [self._answer(due) for due in self._leveller.flush()]

    def _answer(self, due: Levelled) -> tuple[Ego, Cloud]:
        scan, time_ns, sweep, bearings, reasons = due
        solid = self._water.solid(sweep)
        kept = np.flatnonzero(solid >= MIN_SOLID)
        if scan.fault:
            reasons = (scan.fault, *reasons)
        elif not len(sweep.kept):
            reasons = ("no returns beyond the hull: clear calm water, or a covered LiDAR", *reasons)
        ego = Ego(
            scan.stamp_ns,
            time_ns,
            now_ns=max(self._leveller.now_ns, time_ns),
            status="blind" if scan.fault else "degraded" if reasons else "ok",
            reasons=reasons,
            returns=len(scan.xyz),
            lidar_height_m=float(sweep.lidar_m[2]),
            water_z_m=self._water.features.water_z_m or 0.0,
            hull_radius_m=self._leveller.hull.radius_m,
            pose=bearings and bearings.pose,
            odometry=bearings and bearings.odometry,
        )
        return ego, Cloud(scan.stamp_ns, sweep.level_xyz.take(kept, axis=0), solid[kept])
