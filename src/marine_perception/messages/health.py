"""How a part of a running vessel fares."""

from dataclasses import dataclass

OK, WARN, ERROR, STALE = range(4)
"""The levels of diagnostic_msgs/DiagnosticStatus."""


@dataclass(frozen=True)
class Vital:
    """The state of one input, stage, partner or process: one status on `/diagnostics`."""

    name: str
    level: int
    """0 ok, 1 warning, 2 error, 3 stale."""
    message: str
    keys: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


def vital(name: str, level: int, message: str, /, **figures: object) -> Vital:
    """A figure that is None is left out."""
    known = {key: value for key, value in figures.items() if value is not None}
    texts = (f"{value:.3f}" if isinstance(value, float) else str(value) for value in known.values())
    return Vital(name, level, message, tuple(known), tuple(texts))
