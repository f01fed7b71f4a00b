"""Tells the shore from a long hull, and gives its edge."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.tracking.track import Track

_LONGEST_STILL_HULL_M = 45.0
_BEARING_STEP = np.radians(1.0)
_OUTLINE_STEP_M = 1.5


def is_shore(track: Track, time_s: float) -> bool:
    """It lies still, and is too long or too broad for a hull, or its box would cover open water."""
    if track.moving or not track.cells:
        return False
    length_m, width_m = track.box[3:5]
    if track.shore or length_m > _LONGEST_STILL_HULL_M or width_m > max(8.0, 0.45 * length_m):
        return True
    return bool(np.hypot(*(track.points(time_s) - track.box[:2]).T).min() > 6.0)


def outline(level_xy: Array) -> Array:
    """The nearest point on each bearing, in order, starting beside the widest gap."""
    nearest_first = level_xy[np.argsort(np.hypot(level_xy[:, 0], level_xy[:, 1]))]
    steps = np.floor(np.arctan2(nearest_first[:, 1], nearest_first[:, 0]) / _BEARING_STEP)
    steps, first = np.unique(steps, return_index=True)
    widest = np.argmax(np.diff(steps, prepend=steps[-1] - 2 * np.pi / _BEARING_STEP))
    edge = np.roll(nearest_first[first], -widest, axis=0)
    along_m = np.append(0.0, np.cumsum(np.hypot(*np.diff(edge, axis=0).T)))
    kept = np.append(
        np.unique(along_m // _OUTLINE_STEP_M, return_index=True)[1], [len(edge) - 1, np.hypot(*edge.T).argmin()]
    )
    return edge[np.unique(kept)].astype(np.float32)
