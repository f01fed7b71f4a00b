"""Maps a LiDAR that keeps its own time (uptime, an unsynchronised date, TAI) to the vessel's clock."""

from marine_perception.readings import Scan

SAME_CLOCK_NS = 600_000_000
"""Stamps this near to their arrival are on the vessel's clock: it allows for a sweep, a slow driver and a slow IMU."""
_USUAL_SWEEP_NS = 100_000_000
_LONGEST_SWEEP_NS = 250_000_000
_DRIFT_NS = 20_000
"""How far two crystals can part in one scan."""


class ScanClock:
    """No scan arrives before its last point was measured, so the least delay seen is the best guess of the offset."""

    def __init__(self, delay_s: float = 0.0) -> None:
        self._delay_ns = round(delay_s * 1e9)
        self.offset_ns = self._stamp_ns = 0
        self._started = False
        self._period_ns = _LONGEST_SWEEP_NS
        self._navigation_ns: int | None = None

    def time_ns(self, scan: Scan, navigation_ns: int | None) -> int:
        """The scan's stamp on the vessel's clock, given the newest IMU or GNSS stamp at its arrival."""
        fresh, self._navigation_ns = navigation_ns != self._navigation_ns, navigation_ns
        period_ns, self._stamp_ns = scan.stamp_ns - self._stamp_ns, scan.stamp_ns
        if period_ns == 0 and self._started:  # stamps that stand still
            self.offset_ns = (
                navigation_ns - scan.stamp_ns if navigation_ns and fresh else self.offset_ns + _USUAL_SWEEP_NS
            )
        elif _near(scan.received_ns, scan.stamp_ns) or _near(navigation_ns, scan.stamp_ns):
            self.offset_ns = 0
        elif navigation_ns is not None and fresh and not scan.fault:
            arrival_ns = (
                scan.received_ns if scan.received_ns and _near(scan.received_ns, navigation_ns) else navigation_ns
            )
            delay_ns = arrival_ns - scan.stamp_ns - self._sweep_ns(scan, period_ns)
            steady = self.offset_ns != 0 and _near(delay_ns, self.offset_ns)
            self.offset_ns = min(delay_ns, self.offset_ns + _DRIFT_NS) if steady else delay_ns
        self._started = True
        return scan.stamp_ns + self.offset_ns - self._delay_ns

    def _sweep_ns(self, scan: Scan, period_ns: int) -> int:
        """A sweep stamped at its start lasts until the next, though over open water its last return comes sooner."""
        if period_ns > 0:
            self._period_ns = min(self._period_ns, period_ns)
        from_start = scan.time_s is not None and scan.time_s.min(initial=0.0) >= 0 and sweep_end_ns(scan) > 0
        return max(sweep_end_ns(scan), self._period_ns * (from_start and self._period_ns < _LONGEST_SWEEP_NS))


def sweep_end_ns(scan: Scan) -> int:
    """How long after its stamp the scan's last point was measured."""
    return 0 if scan.time_s is None else round(float(scan.time_s.max(initial=0.0)) * 1e9)


def _near(first_ns: int | None, second_ns: int) -> bool:
    return first_ns is not None and abs(first_ns - second_ns) < SAME_CLOCK_NS
