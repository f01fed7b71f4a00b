"""How a setting is declared."""

from dataclasses import field
from typing import Any


def setting(
    default: Any,
    meaning: str,
    *,
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    length: int | None = None,
    path: bool = False,
) -> Any:
    """A field with its meaning and limits. `length` is a list's size; a `path` is relative to its own file."""
    limits = {"bounds": bounds, "choices": choices, "length": length, "path": path}
    return field(default=default, metadata={"meaning": meaning, **limits})


Numbers = tuple[float, ...]
