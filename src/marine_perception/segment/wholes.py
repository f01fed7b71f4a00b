"""Which clusters of a view belong together."""

from marine_perception.arrays import Array
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.columns import join_columns
from marine_perception.segment.parts import group_parts


def find_wholes(
    xyz: Array, labels: Array, boxes: Array, views: list[tuple[Array, Array]], water_z_m: float, scale: float
) -> tuple[Array, Array]:
    """`labels` and `groups` as in `Detections`. A view is a LiDAR's place and which points it saw."""
    if scale != 1:
        xyz, views = xyz / scale, [(origin / scale, seen) for origin, seen in views]
        boxes = fit_boxes(xyz, labels)
    if (joined := join_columns(xyz, labels, boxes, views)) is not None:
        labels, boxes = joined, fit_boxes(xyz, joined)
    return labels, group_parts(xyz, labels, boxes, views, water_z_m / scale)
