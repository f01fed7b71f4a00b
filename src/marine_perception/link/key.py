"""The fleet key and its file. No message here quotes the file's content."""

import os
import re
import secrets
import shlex
from pathlib import Path

from marine_perception.errors import SettingsError
from marine_perception.settings import Link
from marine_perception.settings.link import KEY_PREFIX

FORMAT_VERSION = 1
_KEY_BYTES = 32
_MAX_FILE_BYTES = 4096
_HOW = "make one with `marine-perception key`, and give every member of the fleet a copy"


def write_key(path: Path) -> None:
    """A new key, in a new file that only its owner can read."""
    try:
        with open(path, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{KEY_PREFIX}{FORMAT_VERSION}-{secrets.token_hex(_KEY_BYTES)}\n")
    except FileExistsError:
        raise SettingsError(f"{path} exists, and a key is never overwritten; name another file") from None


def read_key(path: Path) -> bytes:
    if not path.is_file():
        raise SettingsError(f"link.key_file is {path}, which is no file; {_HOW}")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = "".join(file.read(_MAX_FILE_BYTES).split()).lower()
    found = re.fullmatch(KEY_PREFIX + r"(\d{1,3})-(.*)", text)
    if not found:
        raise SettingsError(f"{path} does not hold just a fleet key, as UTF-8 text; {_HOW}")
    if int(found[1]) != FORMAT_VERSION:
        raise SettingsError(f"{path} is a key of format {found[1]}, and this release reads format {FORMAT_VERSION}")
    if not re.fullmatch(f"[0-9a-f]{{{2 * _KEY_BYTES}}}", found[2]):
        raise SettingsError(f"the key in {path} is cut short or has text added; copy the file again")
    return bytes.fromhex(found[2])


def fleet_key(settings: Link) -> bytes:
    """Empty if none is set, which is allowed only while nothing leaves the machine."""
    if settings.peers and not settings.key_file:
        raise SettingsError(f"link.peers needs a fleet key in link.key_file; {_HOW}")
    return read_key(Path(settings.key_file)) if settings.key_file else b""


def station_key(settings: Link) -> bytes:
    if not settings.key_file:
        raise SettingsError("a shore station needs params:= with the fleet's link.key_file and link.peers")
    return fleet_key(settings)


def exposure(settings: Link) -> str:
    """A warning if others on this computer can read the key, as after most ways of copying it."""
    if settings.key_file and Path(settings.key_file).stat().st_mode & 0o044:
        return f"Other users can read the fleet key; run: chmod 600 {shlex.quote(settings.key_file)}"
    return ""
