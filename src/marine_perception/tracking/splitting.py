"""Parts two things that spray or a wave once joined. Close by, a hull returns along all its length."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.tracking.track import Track

_NEAR_M = 15.0
_LOW_M, _NEAR_LOW_M = 2.0, 50.0
"""What is this low has no cabin for a ring to find apart from its hull, so its gaps can be trusted further off."""
_GAP_M = 1.8
_BIN_M = 0.3
_VIEWS = 6


@njit(cache=True)
def split_if_torn(track: Track, xyz: Array, age_s: Array, range_m: float) -> int:
    """If the track's views keep showing a gap, it starts again from the fuller side. Those points are moved to the
    front of `xyz` and `age_s`. Returns how many points it keeps; the rest start a track at the next scan."""
    if range_m > (_NEAR_LOW_M if track.box[5] < _LOW_M else _NEAR_M) or track.cell_count or track.box[3] < _GAP_M:
        track.torn = 0
        return len(xyz)
    along_m = xyz[:, 0] * math.cos(track.box[6]) + xyz[:, 1] * math.sin(track.box[6])
    cut_m = _gap_at(along_m)
    if not math.isnan(cut_m):
        track.torn += 1
    elif along_m.max() - along_m.min() > 0.6 * track.box[3]:  # a view of one end alone says nothing
        track.torn = 0
    if track.torn < _VIEWS:
        return len(xyz)
    track.torn = track.view_count = track.stirred = count = 0
    keep_ahead = 2 * (along_m > cut_m).sum() > len(xyz)
    for i in range(len(xyz)):
        if (along_m[i] > cut_m) == keep_ahead:
            xyz[count, 0], xyz[count, 1], xyz[count, 2], age_s[count] = xyz[i, 0], xyz[i, 1], xyz[i, 2], age_s[i]
            count += 1
    return count


@njit(cache=True)
def _gap_at(along_m: Array) -> float:
    """A place in the first wide gap; NaN if there is none."""
    first_m = along_m.min()
    filled, empty = np.zeros(int((along_m.max() - first_m) / _BIN_M) + 1, np.bool_), 0
    for value in along_m:
        filled[int((value - first_m) / _BIN_M)] = True
    for place in range(len(filled)):
        empty = 0 if filled[place] else empty + 1
        if empty * _BIN_M > _GAP_M:
            return first_m + place * _BIN_M
    return np.nan
