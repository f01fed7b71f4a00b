"""The tracks as rows of one array, so that compiled code can work through them all in one call."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.placing import MAX_PARTNERS
from marine_perception.tracking.envelope import DIRECTIONS, VIEW_SIZE

MAX_VIEWS = 48
MAX_CELLS = 400

TRACK = np.dtype(
    [
        ("number", "i8"),
        ("born_s", "f8"),
        ("seen_s", "f8"),
        ("seen_by_s", "f8", MAX_PARTNERS + 1),  # by each vessel
        ("box", "f8", 7),  # as in `Boxes`, at `seen_s`
        ("reach", "f8", DIRECTIONS),  # of the outline from the box's centre
        ("velocity", "f8", 2),  # zero unless `moving`
        ("fitted", "f8", 2),  # the velocity that fits best, significant or not
        ("covariance", "f8", (2, 2)),
        ("evidence", "f8"),  # summed log odds of being solid
        ("quality", "f8"),  # running mean of the best log odds in a view
        ("mean_log_odds", "f8"),
        ("recent_hits", "f8"),
        ("hits", "i8"),
        ("returns", "i8"),
        ("last_returns", "i8"),
        ("most_returns", "i8"),
        ("haste_s", "f8"),  # by how much the window of views is cut short
        ("stirred", "i8"),  # fits in a row that showed motion
        ("torn", "i8"),  # views that showed two things, since the last that showed one
        ("kin_number", "i8"),  # the track that it seems to be a part of
        ("kin_scans", "i8"),
        ("cell_m", "f8"),
        ("view_count", "i8"),
        ("cell_count", "i8"),  # not zero for a track that sprawls
        ("moving", "?"),
        ("confirmed", "?"),
        ("shown", "?"),
        ("shore", "?"),
        ("moored", "?"),
        ("views", "f8", (MAX_VIEWS, VIEW_SIZE)),
        ("cells", "f8", (MAX_CELLS, 3)),  # x and y at `seen_s`, and when last seen: one point a cell
    ],
    align=True,
)


class TrackTable:
    def __init__(self) -> None:
        self._store = np.zeros(64, TRACK)
        self.rows: Array = self._store[:0]

    def add(self, count: int) -> Array:
        """Appends blank rows, and returns them."""
        old = len(self.rows)
        if old + count > len(self._store):
            self._store = np.concatenate([self.rows, np.zeros(old + count, TRACK)])
        self.rows = self._store[: old + count]
        _bytes(self.rows[old:]).fill(0)
        return self.rows[old:]

    def remove(self, gone: Array) -> None:
        """Rows are large, so the last ones fill the holes and the rest stay where they are."""
        if gone.any():
            count, rows = len(gone) - np.count_nonzero(gone), _bytes(self.rows)
            rows[np.flatnonzero(gone[:count])] = rows[count + np.flatnonzero(~gone[count:])]
            self.rows = self._store[:count]


def _bytes(rows: Array) -> Array:
    return rows.view(np.uint8).reshape(-1, TRACK.itemsize)
