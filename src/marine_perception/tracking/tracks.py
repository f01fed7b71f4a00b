"""All the tracks of one vessel, and how a scan's clusters keep them up."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.grid import by_label
from marine_perception.tracking.association import assign
from marine_perception.tracking.kinship import merge_duplicates
from marine_perception.tracking.quays import sort_by_quays
from marine_perception.tracking.returns import Returns
from marine_perception.tracking.shore import mark_shore
from marine_perception.tracking.splitting import split_if_torn
from marine_perception.tracking.table import TrackTable
from marine_perception.tracking.track import least_log_odds, see, weigh

MAX_TRACKS = 1000


class Tracks:
    def __init__(self) -> None:
        self.overflowed = False
        self._table = TrackTable()
        self.next_number = 1
        self.owners = np.zeros(0, np.int64)
        """For each point of the last scan, the number of its track; 0 for none."""

    @property
    def rows(self) -> Array:
        return self._table.rows

    def successor(self) -> "Tracks":
        """No tracks, and the same numbers to give."""
        empty = Tracks()
        empty.next_number = self.next_number
        return empty

    def new_number(self) -> int:
        self.next_number += 1
        return self.next_number - 1

    def lifetimes_s(self) -> Array:
        """How long summed evidence vouches for each track without a return. Rings can miss a buoy for seconds."""
        return np.minimum(0.4 + 0.15 * self.rows["evidence"], np.where(self.rows["moving"], 3.0, 10.0))

    def forget(self, which: Array) -> None:
        """Those rows stay in place until the next scan, but count as long unseen."""
        self.rows["seen_s"][which] -= 1000.0

    def update(self, returns: Returns) -> None:
        time_s, observer = returns.time_s, returns.observer
        # A track is remembered for longer than it is believed, so that an object keeps its number.
        self._table.remove(
            time_s - self.rows["seen_s"] > np.maximum(3 * self.lifetimes_s() * self.rows["confirmed"], 2.5)
        )
        returns = sort_by_quays(self.rows, returns)
        owners, spans = assign(self.rows, returns.xyz, returns.labels, returns.moored, time_s, observer)
        self._start_tracks(owners, returns)
        self.owners = np.append(self.rows["number"], 0)[owners]
        _feed(self.rows, owners, returns.xyz, returns.log_odds, returns.age_s, returns.source, time_s, observer)
        self._table.remove(merge_duplicates(self.rows, spans, time_s, observer))
        mark_shore(self.rows)

    def _start_tracks(self, owners: Array, returns: Returns) -> None:
        """For each cluster that has none and is no part of another. Its points are given to it in `owners`."""
        clusters, free = np.arange(len(returns.groups)), np.flatnonzero(owners < 0)
        sample = np.full(len(clusters), -1)
        sample[returns.labels[free]] = free
        new = clusters[(sample >= 0) & (returns.groups == clusters)]
        self.overflowed = len(self.rows) + len(new) > MAX_TRACKS
        if self.overflowed:
            new = self._make_room(new, returns.xyz[sample[new], :2], owners, returns.observer)
        if len(new):
            index = np.full(len(clusters), -1, np.int32)
            index[new] = len(self.rows) + np.arange(len(new))
            owners[free] = index[returns.labels[free]]
            born = self._table.add(len(new))
            born["number"], born["moored"] = self.next_number + np.arange(len(new)), returns.moored[new]
            born["born_s"], born["seen_s"], born["seen_by_s"] = returns.time_s, returns.time_s, -np.inf
            self.next_number += len(new)

    def _make_room(self, new: Array, xy: Array, owners: Array, observer: Array) -> Array:
        """The nearest things win."""
        range_m = np.hypot(*(np.vstack([self.rows["box"][:, :2], xy]) - observer).T)
        kept = np.zeros(len(range_m), bool)
        kept[np.argsort(range_m)[:MAX_TRACKS]] = True
        lost = np.flatnonzero(~kept[: len(self.rows)])
        owners[np.isin(owners, lost)] = -1
        self.forget(lost)
        return new[kept[len(self.rows) :]]


@njit(cache=True)
def _feed(
    tracks: Array,
    owners: Array,
    xyz: Array,
    log_odds: Array,
    age_s: Array,
    source: Array,
    time_s: float,
    observer: Array,
) -> None:
    order, starts = by_label(owners, len(tracks))
    view, ages_s = np.empty_like(xyz), np.empty(len(xyz))
    for t in range(len(tracks)):
        track, points = tracks[t], order[starts[t] : starts[t + 1]]
        least, count, total, best = least_log_odds(track), 0, 0.0, -np.inf
        for i in points:
            if log_odds[i] > least:
                count, total, best = count + 1, total + log_odds[i], max(best, log_odds[i])
        if not count:
            continue
        weigh(track, count, total / count, best, time_s)
        least, count = min(best, max(least, 0.5)), 0
        for i in points:
            if log_odds[i] >= least:
                view[count, 0], view[count, 1], view[count, 2], ages_s[count] = (
                    xyz[i, 0],
                    xyz[i, 1],
                    xyz[i, 2],
                    age_s[i],
                )
                track.seen_by_s[source[i]] = time_s
                count += 1
        range_m = math.hypot(view[0, 0] - observer[0], view[0, 1] - observer[1])
        count = split_if_torn(track, view[:count], ages_s, range_m)
        see(track, view[:count], ages_s[:count], time_s, range_m)
