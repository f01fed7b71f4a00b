"""The paper's regional clustering fusion (its section 4.2), and the early and late fusion that it is compared with.

Each is charged only its payload: three float32 for a point, six for a requested region and eight for a detection.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array, Points
from marine_perception.evaluation.fleet.moments import Sight, carried, within
from marine_perception.messages import Ships
from marine_perception.segment.bounds import bounds
from marine_perception.segment.dbscan import dbscan
from marine_perception.ships.overlap import points_in_boxes, suppress

RADIUS_M, MIN_POINTS, MAX_DIAGONAL_M = 20.0, 30, 400.0
POINT_BYTES, REGION_BYTES, DETECTION_BYTES = 12, 24, 32
_MAX_IOU = 0.15


def requested_regions(xyz: Points) -> Array:
    """Equations 1 to 6: rows of centre and size, of the axis-aligned boxes round each quadrant's clusters."""
    quadrant, regions = 2 * (xyz[:, 0] < 0) + (xyz[:, 1] < 0), []
    for part in (xyz[quadrant == each] for each in range(4)):
        low, high = (corner.astype(float) for corner in bounds(part, dbscan(part, RADIUS_M, MIN_POINTS)))
        regions.append(np.hstack([(low + high) / 2, high - low]))
    boxes = np.vstack(regions)
    return np.asarray(boxes[np.hypot(boxes[:, 3], boxes[:, 4]) <= MAX_DIAGONAL_M])


def regional(ego: Sight, partners: Sequence[Sight], range_m: float) -> tuple[Points, int]:
    """Equations 7 to 9: the fused cloud, and the bytes of one request to all and of the replies."""
    own = within(ego.xyz, range_m)
    regions, theirs = requested_regions(own), _gathered(ego, partners, range_m)
    replies = theirs[points_in_boxes(theirs, np.pad(regions, ((0, 0), (0, 1)))) >= 0]
    return np.vstack([own, ego.off_hull(replies)]), REGION_BYTES * len(regions) + POINT_BYTES * len(replies)


def early(ego: Sight, partners: Sequence[Sight], range_m: float) -> tuple[Points, int]:
    """All the partners' points within the ego's range, and their bytes."""
    theirs = _gathered(ego, partners, range_m)
    return np.vstack([within(ego.xyz, range_m), ego.off_hull(theirs)]), POINT_BYTES * len(theirs)


def late(ego: Sight, own: Ships, partners: Sequence[tuple[Sight, Ships]]) -> tuple[Ships, Array]:
    """The best of each group of overlapping boxes; and the range from the ego of each box that was sent."""
    found = [own, *(replace(ships, boxes=carried(ships.boxes, sight.pose, ego.pose)) for sight, ships in partners)]
    boxes, scores = np.vstack([each.boxes for each in found]), np.concatenate([each.scores for each in found])
    kept, kinds = suppress(boxes, scores, _MAX_IOU), [kind for each in found for kind in each.kinds]
    merged = replace(own, boxes=boxes[kept], kinds=tuple(kinds[index] for index in kept), scores=scores[kept])
    return merged, np.hypot(*boxes[len(own.boxes) :, :2].T)


def _gathered(ego: Sight, partners: Sequence[Sight], range_m: float) -> Points:
    return within(np.vstack([ego.xyz[:0], *(carried(each.xyz, each.pose, ego.pose) for each in partners)]), range_m)
