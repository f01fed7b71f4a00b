"""Simulated outings and their scores, made once for all tests."""

from functools import cache, lru_cache

import pytest
from scenes import edited, having, run

from marine_perception.evaluation.metrics import score
from marine_perception.io.results import result_line
from marine_perception.readings import Scan


@lru_cache(maxsize=2)
def outing(scenario):
    pytest.importorskip("embreex")
    from marine_perception.simulation.outing import simulate

    return simulate(scenario)


@cache
def figures(scenario, *, intensity=True, **link):
    return scored(outing(scenario).truth, outing(scenario).stream, intensity=intensity, **link)


def scored(truth, stream, *, intensity=True, **link):
    frames = run(stream if intensity else edited(stream, Scan, having(intensity=None)), **link)
    return score(truth, [result_line(frame.result) for frame in frames])
