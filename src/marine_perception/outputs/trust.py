"""When a result may be read as a picture of the water, and when it may steer."""

from marine_perception.ingest.mountings import NO_MOUNTING
from marine_perception.messages import Obstacles
from marine_perception.sectors import ALL_ROUND, SECTORS

MAX_AGE_S = 1.0
"""From the scan's instant to its result, on this computer's clock."""


def unseen_sectors(result: Obstacles) -> tuple[int, ...]:
    return ALL_ROUND if result.status == "blind" else result.unseen_sectors


def sees_nothing(result: Obstacles) -> bool:
    return len(unseen_sectors(result)) == SECTORS


def unfit(result: Obstacles, now_ns: int) -> str:
    """Why the result must reach neither an autopilot nor a plotter; empty if it may.

    The stamps of a bag that another program plays are old, so this also stops that.
    """
    if unmounted := next((reason for reason in result.reasons if NO_MOUNTING in reason), ""):
        return unmounted
    if abs(now_ns - result.time_ns) > MAX_AGE_S * 1e9:
        return f"results are over {MAX_AGE_S:g} s from this computer's clock: late, replayed, or on another clock"
    return ""
