"""A scan with its ships' boxes: what the simulator makes, data sets hold, training eats and evaluation scores."""

from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array, Boxes, Points, Values

SHIP_CLASSES = ("cargo_ship", "engineering_ship", "tour_boat", "speedboat", "boat")
DIFFICULTIES = {"easy": (100, 0.15, 0.15), "moderate": (20, 0.5, 0.3), "hard": (5, 0.8, 0.5)}
"""The fewest returns, and the most occlusion and truncation. Each level includes those before it."""


@dataclass(frozen=True, eq=False)
class LabelledScan:
    """All in one level frame, with the LiDAR at `lidar_m`."""

    xyz: Points
    intensity: Values
    """From 0 to 1."""
    lidar_m: Array
    boxes: Boxes
    """Yaw points to the bow."""
    kinds: tuple[str, ...]
    returns: Array
    """Per box: how many points are of that ship."""
    occlusion: Array
    """Per box: the share of the ship that other things hide."""
    truncation: Array
    """Per box: the share of the ship that lies outside the LiDAR's range or field of view."""
    weather: str = "clear"

    def within(self, difficulty: str) -> Array:
        """Which boxes count at that level."""
        returns, occlusion, truncation = DIFFICULTIES[difficulty]
        return np.asarray((self.returns >= returns) & (self.occlusion <= occlusion) & (self.truncation <= truncation))
