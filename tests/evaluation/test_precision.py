import math

import numpy as np
import pytest

from marine_perception.evaluation.precision import Match, Question, average_precision, mean_precision
from marine_perception.labelled import LabelledScan
from marine_perception.messages import Ships


def boxes(places, z=2.0):
    return np.array([(x, 0, z, 20, 5, 4, 0) for x in places], np.float32).reshape(-1, 7)


def match(truth, found, returns=100, kind="boat", z=2.0):
    count, nothing = len(truth), np.zeros((0, 3), np.float32)
    labels = ("boat",) * count, np.broadcast_to(returns, count), np.zeros(count), np.zeros(count)
    scan = LabelledScan(nothing, nothing[:, 0], np.zeros(3), boxes(truth), *labels)
    return Match(scan, Ships(0, boxes(found, z), (kind,) * len(found), np.array([*found.values()], np.float32), "cpu"))


def test_a_worked_curve():
    # Right, wrong, right of four ships: precision 1 up to recall 1/4, and 2/3 up to 1/2.
    worked = match([100, 200, 300, 400], {100: 0.9, 150: 0.8, 200: 0.7})
    assert average_precision([worked], Question()) == pytest.approx(25 + 25 * 2 / 3)


def test_scans_are_sorted_together():
    matches = [match([100], {100: 0.3}), match([], {100: 0.9})]
    assert average_precision(matches, Question()) == average_precision(matches[::-1], Question()) == 50


def test_a_ship_is_found_once():
    assert average_precision([match([100, 200], {100: 0.9, 101: 0.8, 200: 0.7})], Question()) == pytest.approx(250 / 3)


def test_tied_scores_get_no_credit_from_their_order():
    assert average_precision([match([100], {100: 0.5, 300: 0.5})], Question()) == 50


def test_ships_that_do_not_count_neither_help_nor_harm():
    faint = [match([100, 200], {209: 0.9, 100: 0.5}, returns=(100, 6))]
    assert average_precision(faint, Question()) == 100
    assert average_precision(faint, Question(difficulty="hard")) == 25
    assert average_precision([match([100], {900: 0.9, 100: 0.5})], Question(range_m=(0, 500))) == 100


def test_class_and_height_count_when_asked():
    other = [match([100], {100: 0.9}, kind="speedboat")]
    assert (average_precision(other, Question("boat")), average_precision(other, Question())) == (0, 100)
    assert math.isnan(average_precision(other, Question("speedboat")))
    assert mean_precision(other, ("boat", "speedboat"), Question()) == 0
    high = [match([100], {100: 0.9}, z=4.0)]
    assert (average_precision(high, Question()), average_precision(high, Question(metric="bev"))) == (0, 100)
