"""When a replay may publish, and when live input must give way. Clocks are passed in, in seconds."""

from collections import deque
from collections.abc import Iterable

from marine_perception.ingest.clouds import faulty_scan
from marine_perception.readings import Scan
from marine_perception.ros.join import DEPTH

MAX_OPEN_CUES = 40
MAX_CUE_LENGTH = 25
LEAD_S = 0.08
"""How far, in the recording's time, a replay may be ahead of the results. Less than a scan, as in `run`."""
LONGEST_PAUSE_S = 2.0
"""A longer silence in a recording is cut to this."""
CATCH_UP_S = 1.0
"""How much of a delay a replay makes up for afterwards."""
MAX_IN_FLIGHT = 2
LOST_S = 2.0
"""A live scan that has no result by then no longer holds up the next."""
DROPPED = "the scan was dropped, because the computer is too busy"


class Backlog:
    """The cues of one vessel whose work is not done. That never takes a later message, so waiting cannot deadlock."""

    def __init__(self) -> None:
        self._sent: deque[float] = deque()
        self._taken: deque[tuple[float, int]] = deque()
        self.answered = 0

    def __len__(self) -> int:
        return len(self._sent) + len(self._taken)

    def send(self, position_s: float) -> None:
        self._sent.append(position_s)

    def acknowledge(self, scans: int) -> None:
        """Ingest has taken the oldest cue, and has so far passed on `scans`."""
        self._taken.append((self._sent.popleft(), scans))
        self._settle()

    def answer(self) -> None:
        self.answered += 1
        self._settle()

    def _settle(self) -> None:
        while self._taken and self._taken[0][1] <= self.answered:
            self._taken.popleft()

    def admits(self, position_s: float) -> bool:
        oldest = self._taken[0][0] if self._taken else self._sent[0] if self._sent else position_s
        return len(self) < MAX_OPEN_CUES - 1 and position_s - oldest <= LEAD_S


class Playhead:
    """Maps record times to a position that starts at 0 and never goes back, and positions to the clock."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._latest_ns: int | None = None
        self._start_s: float | None = None
        self.position_s = 0.0

    def advance(self, arrival_ns: int) -> None:
        if self._latest_ns is not None:
            self.position_s += min(max((arrival_ns - self._latest_ns) * 1e-9, 0.0), LONGEST_PAUSE_S)
        self._latest_ns = arrival_ns

    def is_due(self, now_s: float) -> bool:
        on_time = now_s - self.position_s / self._rate
        self._start_s = on_time if self._start_s is None else max(self._start_s, on_time - CATCH_UP_S)
        return on_time >= self._start_s


class NewestWins:
    """Lets live scans into the graph as fast as it answers them. One that is overtaken is answered as blind."""

    def __init__(self) -> None:
        self._in_flight: deque[tuple[int, float]] = deque()
        self._arrivals: deque[tuple[int, float]] = deque(maxlen=DEPTH)
        self._waiting: Scan | None = None

    def offer(self, scan: Scan, now_s: float) -> Iterable[Scan]:
        """Makes `scan` the next to go in, and gives what stands for the one that it displaces."""
        old, self._waiting = self._waiting, scan
        self._arrivals.append((scan.stamp_ns, now_s))
        return [] if old is None else [faulty_scan(old.stamp_ns, DROPPED, old.frame_id, old.received_ns)]

    def release(self, now_s: float) -> Iterable[Scan]:
        while self._in_flight and now_s - self._in_flight[0][1] > LOST_S:
            self._in_flight.popleft()
        if self._waiting is None or len(self._in_flight) >= MAX_IN_FLIGHT:
            return []
        scan, self._waiting = self._waiting, None
        return [scan]

    def entered(self, stamp_ns: int, now_s: float, *, blind: bool = False) -> None:
        """A blind scan takes no place, or on a slow computer those that stand for drops would shut all others out."""
        if not blind:
            self._in_flight.append((stamp_ns, now_s))

    def answered(self, stamp_ns: int) -> float | None:
        """When that scan arrived. Those that entered before it and have no result will get none."""
        _pop_through(self._in_flight, stamp_ns)
        return _pop_through(self._arrivals, stamp_ns)


def _pop_through(scans: deque[tuple[int, float]], stamp_ns: int) -> float | None:
    if all(stamp != stamp_ns for stamp, _ in scans):
        return None
    while scans[0][0] != stamp_ns:
        scans.popleft()
    return scans.popleft()[1]
