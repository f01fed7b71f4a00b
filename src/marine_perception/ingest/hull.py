"""Which returns are of the vessel itself."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.settings import Numbers

BARE_RADIUS_M = 1.3
"""Without an outline, this much round `base_link` and round the LiDAR is hull: the size of the smallest USVs."""
_MARGIN_M = 0.1


class Hull:
    def __init__(self, outline_m: Numbers | None) -> None:
        self._corners = None if outline_m is None else np.reshape(outline_m, (-1, 2))
        self.radius_m = BARE_RADIUS_M if self._corners is None else float(np.hypot(*self._corners.T).max())

    def contains(self, base_xyz: Array, lidar_m: Array) -> Array:
        x, y = base_xyz[:, 0], base_xyz[:, 1]
        inside = x * x + y * y < (self.radius_m + _MARGIN_M) ** 2
        if self._corners is None:
            lidar_x, lidar_y = lidar_m[:2].tolist()
            return inside | ((x - lidar_x) ** 2 + (y - lidar_y) ** 2 < BARE_RADIUS_M**2)
        inside[inside] = _within(base_xyz[inside, :2], self._corners)
        return inside


def _within(xy: Array, corners: Array) -> Array:
    """Inside the polygon by the even-odd rule, or within the margin of an edge."""
    odd, close = np.zeros(len(xy), bool), np.zeros(len(xy), bool)
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        edge, offset = end - start, xy - start
        left = edge[0] * offset[:, 1] > edge[1] * offset[:, 0]
        odd ^= ((xy[:, 1] >= start[1]) != (xy[:, 1] >= end[1])) & (left == (edge[1] > 0))
        along = np.clip(offset @ edge / max(edge @ edge, 1e-12), 0, 1)
        close |= np.hypot(*(offset - along[:, None] * edge).T) < _MARGIN_M
    return odd | close
