"""What each file of a record says of itself first, so that any one of them can be run alone."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from marine_perception import __version__
from marine_perception.errors import InputError, SettingsError
from marine_perception.io.flat_settings import checked, declarations, flatten
from marine_perception.resources import resource
from marine_perception.settings import Settings

FORMAT_VERSION = 1
NAME = "marine_perception voyage"
"""The `library` of the MCAP header, and the name of the metadata record that follows it."""
_PRIVATE = ("link.key_file", "link.peers")


@dataclass(frozen=True)
class Preface:
    vessel: str
    release: str
    start: str
    """Random, and new each time the vessel's pipeline starts from nothing."""
    settings: dict[str, Any]
    hashes: dict[str, str]
    """The SHA-256 of each shipped model, by its name, and of each file that a setting names, by its path."""
    first_ns: int = 0
    path: Path = field(default_factory=Path)

    @classmethod
    def of(cls, vessel: str, settings: Settings) -> "Preface":
        values = {name: value for name, value in flatten(settings).items() if name not in _PRIVATE}
        files = {path.name: path for path in resource("models").glob("*.onnx")}
        files |= {each: Path(each) for name, value in values.items() for each in _paths(name, value)}
        hashes = {name: _sha256(path) for name, path in sorted(files.items())}
        return cls(vessel, __version__, secrets.token_hex(8), values, hashes)

    def as_metadata(self) -> dict[str, str]:
        values = {name: value for name, value in vars(self).items() if name != "path"}
        return {name: json.dumps(value) for name, value in {"format_version": FORMAT_VERSION, **values}.items()}

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], path: Path) -> "Preface":
        if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
            raise InputError(f"{path} is a voyage record of format {version}; this release reads {FORMAT_VERSION}")
        values = {name: json.loads(text) for name, text in metadata.items() if name != "format_version"}
        return replace(cls(**values), path=path)

    def usable_settings(self) -> tuple[dict[str, Any], list[str]]:
        """The settings that this computer can follow, and what keeps it from doing just as the vessel did."""
        usable: dict[str, Any] = {}
        notes = list(self._changes())
        for name, value in self.settings.items():
            try:
                typed = checked({name: value})
            except SettingsError as error:
                notes.append(f"a setting of the record is left out: {error}")
                continue
            if missing := [each for each in _paths(name, value) if not Path(each).is_file()]:
                notes.append(f"the vessel used {missing[0]}, which is not here; give {name} with --params")
            else:
                usable |= typed
        return usable, notes

    def _changes(self) -> Iterator[str]:
        if self.release != __version__:
            yield f"the record was made by release {self.release}, and this is {__version__}, so tracks may differ"
        for name, digest in self.hashes.items():
            path = resource("models") / name
            if path.is_file() and _sha256(path) != digest:
                yield f"{name} is not the file that the vessel used, so tracks may differ"


def _paths(name: str, value: Any) -> list[str]:
    given = value if isinstance(value, list | tuple) else [value]
    return [each for each in given if each] if declarations()[name].path else []


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
