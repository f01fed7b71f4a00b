"""Pairs each scan with the navigation data of its own time, and notices a LiDAR that is silent or covered."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marine_perception.ingest.clock import ScanClock, sweep_end_ns
from marine_perception.ingest.clouds import faulty_scan
from marine_perception.ingest.cover import Cover
from marine_perception.ingest.hull import Hull
from marine_perception.ingest.mountings import IDENTITY, NO_MOUNTING, Mountings
from marine_perception.ingest.navigation import Bearings, Navigator
from marine_perception.ingest.sweep import Sweep, make_sweep
from marine_perception.readings import Fix, ImuSample, Reading, Scan, StaticTransform
from marine_perception.settings import Settings

_MAX_HELD = 4
"""Scans wait for the IMU to cover them, but only this many: enough for a 4 Hz IMU."""
_SILENCE_NS = 900_000_000
_JUMP_BACK_NS = 500_000_000
"""An IMU sample that is less late than this is merely out of order."""
_GAP_NS = 2_000_000_000


class Levelled(NamedTuple):
    scan: Scan
    time_ns: int
    sweep: Sweep
    bearings: Bearings | None
    reasons: tuple[str, ...]


class Leveller:
    def __init__(self, settings: Settings) -> None:
        self.hull = Hull(settings.mounting.hull_outline_m)
        self._settings = settings
        self._mountings = Mountings(settings.mounting)
        self.navigator = Navigator(settings, self._mountings)
        self._clock = ScanClock(settings.lidar.delay_s)
        self._cover = Cover()
        self._held: deque[tuple[Scan, int]] = deque()
        self._heard_ns: int | None = None
        self._last: Scan | None = None

    @property
    def now_ns(self) -> int:
        return self.navigator.newest_ns or 0

    def push(self, reading: Reading) -> Iterator[Levelled]:
        """Yields the scans that are due."""
        if isinstance(reading, StaticTransform):
            self._mountings.add(reading)
        elif isinstance(reading, Scan):
            reading, self._last = _unless_frozen(_with_sound_times(reading), self._last), reading
            self._held.append((reading, self._clock.time_ns(reading, self.navigator.newest_ns)))
            self._heard_ns = self.navigator.newest_ns
        else:
            if isinstance(reading, ImuSample) and self._has_jumped_back(reading):
                yield from self.flush()
                self.navigator = Navigator(self._settings, self._mountings, self.navigator.epoch + 1)
                self._cover, self._heard_ns = Cover(), None
            self._navigate(reading)
        while self._held and (len(self._held) > _MAX_HELD or not self._awaits_imu(*self._held[0])):
            yield self._level(*self._held.popleft())

    def flush(self) -> Iterator[Levelled]:
        while self._held:
            yield self._level(*self._held.popleft())

    def _has_jumped_back(self, sample: ImuSample) -> bool:
        newest = self.navigator.imu.newest
        return sample.stamp_ns < max(self.now_ns - _GAP_NS, newest.stamp_ns - _JUMP_BACK_NS if newest else -_GAP_NS)

    def _navigate(self, reading: ImuSample | Fix) -> None:
        before_ns = self.navigator.newest_ns
        self.navigator.add(reading)
        # A gap in the IMU's own data says nothing about the LiDAR.
        if self._heard_ns is None or before_ns is None or abs(self.now_ns - before_ns) > _GAP_NS:
            self._heard_ns = self.now_ns
        if self.now_ns - self._heard_ns > _SILENCE_NS:
            stamp_ns, frame_id = self.now_ns - self._clock.offset_ns, self._last.frame_id if self._last else ""
            self._held.append((faulty_scan(stamp_ns, "the LiDAR is silent", frame_id), self.now_ns))
            self._heard_ns = self.now_ns

    def _awaits_imu(self, scan: Scan, time_ns: int) -> bool:
        newest = self.navigator.imu.newest
        return newest is not None and 0 < time_ns + sweep_end_ns(scan) - newest.stamp_ns < _SILENCE_NS

    def _level(self, scan: Scan, time_ns: int) -> Levelled:
        covered_returns = 0
        if not scan.fault and (fault := self._cover.fault(scan.xyz)):
            scan, covered_returns = faulty_scan(scan.stamp_ns, fault, scan.frame_id), len(scan.xyz)
        mount, found = self._mountings.lidar(scan.frame_id), self.navigator.at(time_ns)
        bearings, reasons = (None, (found,)) if isinstance(found, str) else (found, found.reasons)
        if mount is None and not scan.fault:
            bearings = None
            reasons += (f"LiDAR frame {scan.frame_id!r} {NO_MOUNTING}: give /tf_static or mounting.lidar_xyz_m",)
        if bearings is None and not scan.fault:
            reasons += ("results are in base_link, not levelled" if mount else "results are in the sensor's frame",)
        sweep = make_sweep(scan, mount or IDENTITY, bearings, self.hull, self._settings.lidar.max_range_m)
        return Levelled(scan, time_ns, replace(sweep, returns=sweep.returns + covered_returns), bearings, reasons)


def _with_sound_times(scan: Scan) -> Scan:
    """A point whose time lies outside any sweep is taken as measured at the stamp."""
    if scan.time_s is None or np.abs(scan.time_s).max(initial=0.0) < 1.0:
        return scan
    return replace(scan, time_s=np.where(np.abs(scan.time_s) < 1.0, scan.time_s, np.float32(0)))


def _unless_frozen(scan: Scan, last: Scan | None) -> Scan:
    if last is None or scan.fault or scan.stamp_ns != last.stamp_ns or not np.array_equal(scan.xyz, last.xyz):
        return scan
    return Scan(scan.stamp_ns, scan.xyz[:0], frame_id=scan.frame_id, fault="the LiDAR repeats one scan")
