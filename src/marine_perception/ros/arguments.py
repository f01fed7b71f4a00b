"""The launch arguments."""

import dataclasses
import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from marine_perception.errors import SettingsError

LAUNCHES = {
    "dual_usv": "Two vessels on one machine; with no bag, the demo scene",
    "usv": "One vessel",
    "shore": "A shore station, which listens to the fleet",
}
_AFLOAT, _LONE = ("dual_usv", "usv"), ("usv", "shore")
FLEET_DOMAIN = 77
DOMAINS = range(102)
"""Those whose ports lie below the ones that Linux hands out."""


def _paths(text: str) -> tuple[str, ...]:
    """Comma-separated, unless the whole is the name of a file."""
    return (text,) if os.path.exists(text) else tuple(filter(None, map(str.strip, text.split(","))))  # noqa: PTH110


def _flag(text: str) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}[text.lower()]


def _rate(text: str) -> float:
    if not 0 < float(text) <= math.inf:
        raise ValueError(text)
    return float(text)


def _namespace(text: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*/?)?(?:(?<=/)[A-Za-z_]\w*/?)*", text, re.ASCII):
        raise ValueError(text)
    return text.strip("/")


def _argument(default: Any, parse: Callable[[str], Any], meaning: str, launches: Collection[str] = _AFLOAT) -> Any:
    return dataclasses.field(default=default, metadata={"parse": parse, "meaning": meaning, "launches": launches})


@dataclass(frozen=True)
class Arguments:
    bag: tuple[str, ...] = _argument((), _paths, "Inputs to replay, as `run` takes them, comma-separated")
    out: str = _argument("", os.path.expanduser, "Folder for results.jsonl and report.html")
    overwrite: bool = _argument(False, _flag, "true or false: replace earlier results in that folder")
    params: tuple[str, ...] = _argument((), _paths, "Presets or parameter files, comma-separated", LAUNCHES)
    rate: float = _argument(1.0, _rate, "Speed of the replay, above 0; 1 is real time")
    format: str = _argument("", str, "Record layout of .bin scan files: kitti or pohang")
    composed: bool = _argument(True, _flag, "true or false: a vessel's nodes, but for the link, share one process")
    rviz: bool = _argument(False, _flag, "true or false: start RViz", LAUNCHES)
    namespace: str = _argument(
        "", _namespace, "The vessel's name: letters, digits and underscores, not starting with a digit", _LONE
    )
    fleet_domain: int = _argument(
        FLEET_DOMAIN, lambda text: DOMAINS.index(int(text)), "DDS domain of the link, from 0 to 101", _LONE
    )
    record: str = _argument("", os.path.expanduser, "Folder for the voyage record")


def declared(launch: str) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(Arguments) if launch in field.metadata["launches"]}


def default_text(field: dataclasses.Field[Any]) -> str:
    return "" if field.default == () else str(field.default).lower()


def parse(launch: str, given: Mapping[str, str]) -> Arguments:
    fields, values = declared(launch), {}
    for name, text in given.items():
        if name not in fields:
            raise SettingsError(f"{launch} has no argument {name}:=; it has {', '.join(fields)}")
        try:
            values[name] = fields[name].metadata["parse"](text)
        except (KeyError, ValueError):
            raise SettingsError(f"{name}:={text} does not fit. {fields[name].metadata['meaning']}") from None
    return Arguments(**values)
