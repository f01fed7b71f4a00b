"""Puts recordings that were made on different computers on one clock, as far as their stamps or the user say how."""

import itertools
import statistics
from collections.abc import Sequence

from marine_perception.io.sources import Source

_FIXES = 25
_LATENCY_NS = 500_000_000
"""Two drivers' delays can differ by this much."""
_TIME_SCALES_NS = 18 * 10**9, 19 * 10**9, 37 * 10**9
"""Between UTC, GPS time and TAI: such a difference lies in a driver's stamps, not in the recorder's clock."""


def align(sources: Sequence[Source]) -> list[str]:
    """Sets `ahead_ns` of each source, and returns a note for each that its fixes have shifted.

    A fix whose stamp is far from its record time has the GNSS's own time, which is the same on every vessel.
    """
    if len(sources) < 2:
        return []
    stated = [next(iter(source.settings.values())).navigation.recorder_ahead_s for source in sources]
    if any(each is not None for each in stated):
        for source, ahead_s in zip(sources, stated, strict=True):
            source.ahead_ns = round((ahead_s or 0) * 1e9)
        return []
    timed = [(source, lag_ns) for source in sources if (lag_ns := _lag_ns(source)) is not None]
    if len(timed) < 2:
        return []
    reference, reference_ns = min(timed, key=lambda each: abs(each[1]))
    for source, lag_ns in timed:
        ahead_ns = lag_ns - reference_ns
        if all(abs(abs(ahead_ns) - usual_ns) > _LATENCY_NS for usual_ns in (0, *_TIME_SCALES_NS)):
            source.ahead_ns = ahead_ns
            if not _overlap(source, reference):
                source.ahead_ns = 0
    return [
        f"by the stamps of its fixes, the clock that recorded {', '.join(source.settings)} is "
        f"{source.ahead_ns / 1e9:+,.2f} s from that of {', '.join(reference.settings)}; they are merged by GNSS time"
        for source in sources
        if source.ahead_ns
    ]


def _lag_ns(source: Source) -> int | None:
    fixed = (arrival_ns - fix.stamp_ns for _, arrival_ns, fix in source.fixes() if fix.status != -1 and fix.stamp_ns)
    lags_ns = list(itertools.islice(fixed, _FIXES))
    return statistics.median_low(lags_ns) if lags_ns else None


def _overlap(first: Source, second: Source) -> bool:
    """Stamps that would part the bags altogether count something else, such as a receiver's uptime."""
    one, other = first.merged_span_ns(), second.merged_span_ns()
    return bool(one and other and max(one[0], other[0]) < min(one[1], other[1]))
