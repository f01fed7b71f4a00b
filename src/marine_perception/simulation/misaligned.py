"""An outing whose LiDAR is not mounted as declared, and stamps early or late: what `calibrate` must find."""

from dataclasses import replace

import numpy as np

from marine_perception.geometry import rotation
from marine_perception.readings import Reading, Scan, StaticTransform
from marine_perception.simulation.layout import lay_out
from marine_perception.simulation.motion import steered, timeline
from marine_perception.simulation.outing import record
from marine_perception.simulation.rig import fit_out
from marine_perception.simulation.scenario import Scenario
from marine_perception.simulation.world import World


def misaligned(scenario: Scenario, *, turning: bool) -> tuple[list[Reading], dict[str, float]]:
    """One vessel's readings, and the truth. `/tf_static` is up to 6 degrees off on each axis.

    With `turning` it sails figures of eight. The truth has the names and units of `calibrate`'s estimates.
    """
    rng, times = scenario.rng("calibration"), timeline(scenario.duration_s)
    rpy_deg, delay_s = rng.uniform((-6, -6, -180), (6, 6, 180)), rng.uniform(-0.1, 0.1)
    drawn = replace(fit_out(scenario, 0), base_from_lidar=rotation(0, 0, np.radians(rpy_deg[2] + rng.uniform(-6, 6))))
    rig = replace(drawn, base_from_lidar=rotation(*np.radians(rpy_deg)))
    own, *others = lay_out(scenario, [rig], times)
    if turning:  # A course that swings 2.405 radians either way closes as a figure of eight.
        course = own.route.yaw[0] + 2.405 * np.sin(2 * np.pi * times / rng.uniform(35, 50))
        eight = steered(np.full(len(times), rng.uniform(1.3, 2.5)), course, rng.normal(0, 0.05))
        own = replace(own, route=eight.through(own.route.xy[len(times) // 2], len(times) // 2))
    readings: list[Reading] = list(drawn.transforms())
    for _, _, reading in record(World(scenario, [rig], [own, *others])).stream:
        if isinstance(reading, Scan):
            reading = replace(reading, stamp_ns=reading.stamp_ns + round(delay_s * 1e9))
        readings += [] if isinstance(reading, StaticTransform) else [reading]
    truth = dict(zip(("roll", "pitch", "yaw"), rpy_deg, strict=True))
    return readings, truth | {"delay": delay_s * 1000, "height": rig.lidar_xyz[2]}
