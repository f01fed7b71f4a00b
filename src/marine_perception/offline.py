"""The whole pipeline on a recording, with no ROS."""

from collections.abc import Iterable, Iterator

from marine_perception.fleet import Fleet, Frame
from marine_perception.io.sources import Arrival


def replay(fleet: Fleet, arrivals: Iterable[Arrival]) -> Iterator[Frame]:
    """One frame for every scan, as it is made. `arrivals` is `Recording.readings()`, or the like from memory."""
    for vessel, arrival_ns, reading in arrivals:
        yield from fleet.push(vessel, reading, arrival_ns)
    yield from fleet.flush()
