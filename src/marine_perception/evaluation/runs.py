"""Runs the pipeline on simulated outings, several at once."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from marine_perception.evaluation.metrics import Line
from marine_perception.fleet import Fleet, Frame
from marine_perception.io.results import result_line
from marine_perception.offline import replay
from marine_perception.settings import Settings
from marine_perception.simulation.outing import Outing

Result = TypeVar("Result")
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Applies a function to each job, and gives the results in order."""


def frames(outing: Outing, settings: Settings | None = None, *, solo: bool = False) -> Iterator[Frame]:
    return replay(Fleet(dict.fromkeys(outing.scenario.vessels, settings or Settings()), solo=solo), outing.stream)


def results(outing: Outing, settings: Settings | None = None, *, solo: bool = False) -> list[Line]:
    return [result_line(frame.result) for frame in frames(outing, settings, solo=solo)]


def in_parallel(work: Callable[[Any], Result], jobs: Sequence[Any], workers: int) -> Iterator[Result]:
    if workers == 1:
        yield from map(work, jobs)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(work, jobs)
