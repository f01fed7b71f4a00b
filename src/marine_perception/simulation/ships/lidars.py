"""The LiDARs of the two views."""

import numpy as np

from marine_perception.simulation.lidar import LIDARS, Lidar


def _long_range(rings: int) -> Lidar:
    """Three quarters of the beams lie from -8 to 3.4 degrees, where a mast sees ships from a cable's length outward."""
    steep, high = np.geomspace(-25, -8, 5 * rings // 32, endpoint=False), np.geomspace(15, 3.4, 3 * rings // 32, False)
    elevations = np.concatenate([steep, np.linspace(-8, 3.4, 3 * rings // 4), high[::-1]])
    return Lidar(f"LR-{rings}", tuple(elevations.tolist()), 2400, 3000.0, 2000.0, 0.04, 3.0)


SHIP_LIDARS = {lidar.name: lidar for lidar in map(_long_range, (64, 128))}
USV_LIDARS = {name: lidar for name, lidar in LIDARS.items() if len(lidar.elevations_deg) <= 64} | {
    "OS2-64": Lidar("OS2-64", tuple(np.linspace(-11.25, 11.25, 64).tolist()), 1024, 380.0, 300.0, 0.025, 1.0)
}
