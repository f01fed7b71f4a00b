"""Timing one call, and printing results as Markdown."""

import os
import platform
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any


def timed(function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result, and the process CPU time in ms."""
    start = time.process_time()
    result = function(*args)
    return result, (time.process_time() - start) * 1e3


def describe_machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", "dbscan"))
    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    return f"{machine}; Python {platform.python_version()}, {libraries}. One thread, process CPU time."


def print_table(title: str, rows: Sequence[dict[str, str]]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
