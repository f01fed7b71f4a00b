"""The things that were found in a recording. They are stored once, so that their numbers never change in a folder."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.labelling.names import DAY_S, Row
from marine_perception.labelling.scans import TrackedScan, read_scans
from marine_perception.labelling.things import Thing

FORMAT_VERSION = 1
FILE = "tracks.json"


@dataclass(frozen=True, eq=False)
class Proposal:
    folder: Path
    """Holds the scans."""
    source: dict[str, Any]
    """What the user gave to open the recording."""
    vessels: list[str]
    scale: float
    view: str
    """The settings `perception.scale` and `ships.view`."""
    things: list[Thing]
    """Track 1 is the first."""

    def scans(self) -> Iterator[TrackedScan]:
        return read_scans(self.folder)

    def numbers(self, each: TrackedScan) -> Array:
        """For each point, the number of its thing; 0 for none."""
        return self._numbers.take(each.track, mode="clip")

    def row(self, number: int) -> Row:
        """As it stands in a fresh names file."""
        thing = self.things[number - 1]
        vessel, time_s, x, y = thing.anchor
        return Row(str(number), "", self.vessels[vessel], {"time_s": time_s % DAY_S, "x_m": x, "y_m": y}, thing.guess)

    def save(self) -> None:
        things = [_stored(thing) for thing in self.things]
        about = {name: getattr(self, name) for name in ("source", "vessels", "scale", "view")}
        write_json(self.folder / FILE, about | {"things": things})

    @classmethod
    def load(cls, folder: Path) -> "Proposal":
        stored = read_json(folder / FILE)
        for thing in stored["things"]:
            thing["paths"] = {int(vessel): np.array(path) for vessel, path in thing["paths"].items()}
        stored["things"] = [Thing(**thing) for thing in stored["things"]]
        return cls(folder, **stored)

    @cached_property
    def _numbers(self) -> Array:
        return numbering(thing.tracks for thing in self.things)


def numbering(groups: Iterable[Iterable[int]]) -> Array:
    """A table from each member to its group's number, from 1. It ends in a 0, for all that lie beyond it."""
    numbers = {member: number for number, group in enumerate(groups, 1) for member in group}
    table = np.zeros(max(numbers, default=0) + 2, np.int32)
    table[list(numbers)] = list(numbers.values())
    return table


def _stored(thing: Thing) -> dict[str, Any]:
    paths = {vessel: path.round(3).tolist() for vessel, path in thing.paths.items()}
    return {name: getattr(thing, name) for name in ("tracks", "frame", "guess", "returns", "anchor")} | {"paths": paths}


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps({"format_version": FORMAT_VERSION} | content, separators=(",", ":")), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        version = content.pop("format_version")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged; label the recording again in another folder, with --names") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format {version}; this release reads format {FORMAT_VERSION}")
    return content
