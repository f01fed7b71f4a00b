import math

import numpy as np
import pytest

from marine_perception.ships.overlap import iou_3d, iou_bev, points_in_boxes, suppress

SQUARE = np.array([0, 0, 1, 2, 2, 2, 0.0])


@pytest.mark.parametrize(
    ("other", "bev", "volume"),
    [
        ((0, 0, 1, 2, 2, 2, math.pi), 1, 1),
        ((1, 0, 2, 2, 2, 2, 0), 1 / 3, 1 / 7),
        ((0, 0, 1, 2, 2, 2, math.pi / 4), 2**-0.5, 2**-0.5),
        ((2, 0, 1, 2, 2, 2, 0), 0, 0),
        ((0, 0, 9, 1, 1, 2, 0.3), 0.25, 0),
    ],
)
def test_worked_overlaps(other, bev, volume):
    assert iou_bev(SQUARE, np.array(other)).item() == pytest.approx(bev, abs=1e-9)
    assert iou_3d(SQUARE, np.array(other)).item() == pytest.approx(volume, abs=1e-9)


def test_overlap_agrees_with_counting_points():
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.uniform(-1, 1, (6, 3)), rng.uniform(2, 6, (6, 3)), rng.uniform(-4, 4, (6, 1))])
    xyz = rng.uniform(-5.5, 5.5, (400_000, 3))
    inside = np.array([points_in_boxes(xyz, box) == 0 for box in boxes])
    counted = (inside[:, None] & inside).sum(2) / (inside[:, None] | inside).sum(2)
    assert iou_3d(boxes, boxes) == pytest.approx(counted, abs=0.015)


def test_only_a_kept_box_suppresses():
    boxes = np.array([SQUARE + np.eye(7)[0] * x for x in (1.2, 0, 2.4)])
    assert suppress(boxes, np.array([0.8, 0.9, 0.7]), 0.1).tolist() == [1, 2]
    assert not len(suppress(boxes[:0], np.zeros(0), 0.1))
