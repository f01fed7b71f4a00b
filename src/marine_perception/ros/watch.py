"""Judges a vessel's processes by their pulses, and its results by their age. The clock is passed in, in seconds."""

from collections import Counter
from collections.abc import Iterable

from marine_perception.messages import Obstacles
from marine_perception.messages.health import ERROR, OK, STALE, WARN, Vital, vital
from marine_perception.ros.meters import Meter
from marine_perception.ros.signals import Pulse
from marine_perception.sectors import SECTORS

PULSE_S = 0.2
LOST_S = 0.6
"""A process with no pulse for this long has died, or hangs."""
OVERDUE_S = 1.5
"""Longer than the pause between ingest's own results for a silent LiDAR."""


class Roll:
    """The processes that should be running, and the last that each said."""

    def __init__(self, processes: Iterable[str]) -> None:
        self._meters = {name: Meter() for name in processes}
        self._pulses: dict[str, Pulse] = {}
        self._restarts: Counter[str] = Counter()

    def hear(self, pulse: Pulse, now_s: float) -> None:
        self._meters[pulse.process].note(now_s)
        self._restarts[pulse.process] += self._pulses.get(pulse.process, pulse).pid != pulse.pid
        self._pulses[pulse.process] = pulse

    def lost(self, now_s: float) -> list[str]:
        return [name for name in self._pulses if self._meters[name].silent_s(now_s) > LOST_S]

    def vitals(self, now_s: float) -> list[Vital]:
        """One for each process, then all that it reports. What a lost process reported is stale."""
        lost, found = self.lost(now_s), []
        for name in self._meters:
            if (pulse := self._pulses.get(name)) is None:
                found.append(vital(f"process {name}", WARN, "is starting"))
                continue
            level, message = (ERROR, "has died, or hangs") if name in lost else (OK, "ok")
            found.append(vital(f"process {name}", level, message, pid=pulse.pid, restarts=self._restarts[name]))
            found += [Vital(each.name, STALE, _silent([name])) if name in lost else each for each in pulse.vitals]
        return found


def stand_in(last: Obstacles, age_s: float, lost: list[str]) -> Obstacles:
    """The blind result that takes the place of one that has not come, `age_s` after the last."""
    later_ns, reason = round(age_s * 1e9), _silent(lost) if lost else "the stages give no result"
    stamp_ns, time_ns = last.stamp_ns + later_ns, last.time_ns + later_ns
    return Obstacles(stamp_ns, time_ns, last.vessel, "blind", (reason,), 0, 0, None, (), (), tuple(range(SECTORS)))


def is_overdue(silent_s: float, lost: list[str]) -> bool:
    return silent_s > (LOST_S if lost else OVERDUE_S)


def _silent(processes: list[str]) -> str:
    return f"the process {' and the process '.join(processes)} has died, or hangs"
