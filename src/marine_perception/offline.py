"""The whole pipeline on a recording, with no ROS."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from marine_perception.fleet import Fleet, Frame, Vessel, off_air
from marine_perception.io.recording import Recording
from marine_perception.io.voyage.source import Event
from marine_perception.messages import PartnerReport
from marine_perception.readings import StaticTransform
from marine_perception.settings import Settings

LEAD_IN_NS = 30_000_000_000
"""This much before a window is run but not reported, so that tracks and partners are known when it opens."""


@dataclass(frozen=True)
class Window:
    """The results that are wanted, by the time of the recording at which they are made."""

    start_ns: float = 0
    end_ns: float = math.inf


class Rerun:
    """One vessel as it sailed: it hears what it heard then, and starts again where it did."""

    def __init__(self) -> None:
        self._vessel: Vessel | None = None

    def push(self, vessel: str, event: Event, arrival_ns: int) -> list[Frame]:
        if isinstance(event, Settings):
            frames, self._vessel = self.flush(), Vessel(vessel, off_air(event))
            return frames
        assert self._vessel, "a record opens with its settings"
        if isinstance(event, PartnerReport):
            self._vessel.hear(event)
            return []
        return self._vessel.push(event)

    def flush(self) -> list[Frame]:
        return self._vessel.flush() if self._vessel else []


def replay(
    fleet: Fleet | Rerun, arrivals: Iterable[tuple[str, int, Any]], window: Window | None = None
) -> Iterator[Frame]:
    """One frame for every scan, as it is made. `arrivals` is `Recording.readings()`, or the like from memory."""
    open_now = window is None
    for vessel, arrival_ns, reading in arrivals:
        if window and not isinstance(reading, StaticTransform | Settings):
            if arrival_ns > window.end_ns:
                return
            if arrival_ns < window.start_ns - LEAD_IN_NS:
                continue
            open_now = arrival_ns >= window.start_ns
        frames = fleet.push(vessel, reading, arrival_ns)
        yield from frames if open_now else ()
    yield from fleet.flush() if open_now else ()


def run(
    recording: Recording,
    window: Window | None = None,
    *,
    solo: bool = False,
    link_loss: float = 0.0,
    link_delay_s: float = 0.0,
) -> Iterator[Frame]:
    """One vessel's voyage record brings its own partners. Any other input talks over a simulated radio."""
    if window:
        recording.skip_to(int(max(window.start_ns - LEAD_IN_NS, 0)))
    if recording.voyage:
        return replay(Rerun(), recording.voyage.events(heard=not solo), window)
    fleet = Fleet(recording.settings, solo=solo, link_loss=link_loss, link_delay_s=link_delay_s)
    return replay(fleet, recording.readings(), window)
