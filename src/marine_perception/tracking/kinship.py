"""Finds the tracks that are one object: fragments of a hull, or its two sides as two vessels see them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from marine_perception.arrays import Array
from marine_perception.tracking.association import box_gaps_m, carried_boxes
from marine_perception.tracking.track import Track

_SCANS = 3
_SAME_SPEED = 0.6


def duplicates(
    tracks: Sequence[Track], spans: list[tuple[Track, Track]], time_s: float
) -> Iterator[tuple[Track, Track]]:
    """Pairs of a track and one that it should absorb."""
    for first, second in dict.fromkeys([*spans, *_overlapping(tracks, time_s)]):
        keeper, other = sorted((first, second), key=lambda track: (not track.confirmed, not track.settled, -track.hits))
        if not (other.settled and other.confirmed):
            yield keeper, other
        elif math.dist(keeper.velocity, other.velocity) < _SAME_SPEED and bool(keeper.cells) == bool(other.cells):
            keeper.kin[other.number] = keeper.kin.get(other.number, 0) + 1
            if keeper.kin[other.number] >= _SCANS:
                yield keeper, other


def _overlapping(tracks: Sequence[Track], time_s: float) -> Iterator[tuple[Track, Track]]:
    boxes = carried_boxes(tracks, time_s)
    gaps_m = box_gaps_m(np.ascontiguousarray(boxes[:, :2]), boxes)
    for small, large in np.argwhere(
        (gaps_m < 0.4 + 0.3 * boxes[:, 3].clip(0, 12)) & (boxes[:, 3, None] < boxes[:, 3])
    ).tolist():
        inner, outer = tracks[small], tracks[large]
        current = time_s - min(inner.seen_s, outer.seen_s) < 1.0 or not (inner.moving or outer.moving)
        if current and outer.confirmed and _within(inner, outer, boxes[small], gaps_m[small, large], time_s):
            yield outer, inner


def _within(inner: Track, outer: Track, box: Array, gap_m: float, time_s: float) -> bool:
    if outer.cells:
        near = inner.points(time_s) if inner.cells else box[None, :2]
        return bool(np.linalg.norm(near[:: len(near) // 8 + 1, None] - outer.points(time_s)[::2], axis=2).min() < 1.0)
    if gap_m < 0.4:
        return True
    # A hull's box may hold only the side that has been seen. The rest of it lies within a beam of that.
    beam_m = 0.3 * outer.box[3]
    return outer.box[4] + gap_m < 1.2 * beam_m and (
        (outer.moving and inner.moving) or not inner.seen_by.keys() & outer.seen_by.keys()
    )
