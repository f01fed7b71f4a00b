"""What a vessel tells other systems."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outputs:
    """What goes to an autopilot or a plotter."""
