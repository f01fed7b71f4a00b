"""Reads `truth.jsonl`."""

import json
from pathlib import Path
from typing import Any

from marine_perception.errors import InputError
from marine_perception.evaluation.metrics import Line, common_time_ns

_NUMBER = (int, float)
_LINE = {"vessel": str, "stamp_ns": int, "objects": list} | dict.fromkeys(
    ("heading_deg", "roll_deg", "pitch_deg"), _NUMBER
)
_OBJECT = {"id": (str, int), "class": str} | dict.fromkeys(
    ("returns", "fleet_returns_2s", "x", "y", "yaw", "speed", "length", "width"), _NUMBER
)


def read_truth(path: Path) -> list[Line]:
    """Its lines, in order of time."""
    with path.open("rb") as file:
        lines = [_parse(text, f"{path}, line {number}") for number, text in enumerate(file, start=1) if text.strip()]
    if not lines:
        raise InputError(f"{path} is empty")
    return sorted(lines, key=common_time_ns)


def _parse(text: bytes, where: str) -> Line:
    try:
        line = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not a whole line of JSON in UTF-8; is the file cut short?") from error
    if isinstance(line, dict) and "obstacles" in line:
        raise InputError(f"{where} is a line of results; name the truth first and the results second")
    _require(line, _LINE, where)
    _require({"time_ns": common_time_ns(line)}, {"time_ns": int}, where)
    for thing in line["objects"]:
        _require(thing, _OBJECT, f"{where}: an object")
    return line


def _require(item: Any, keys: dict[str, Any], where: str) -> None:
    for key, kind in keys.items():
        if not (isinstance(item, dict) and isinstance(item.get(key), kind)):
            raise InputError(f"{where} has no valid `{key}`, which truth needs")
