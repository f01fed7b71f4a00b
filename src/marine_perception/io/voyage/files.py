"""One vessel's numbered MCAP files in a folder. None is ever opened for writing twice."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcap.writer import CompressionType, Writer

from marine_perception.errors import InputError
from marine_perception.io import cdr
from marine_perception.io.voyage.preface import NAME, Preface

RESERVE_BYTES = 200_000_000
"""Recording pauses when the disk has less than this free, so that the rest of the computer goes on working."""
_INDEX_SHARE = 0.02
"""Of a file's size, set aside for the indexes that close it."""
_CHUNK_BYTES = 2**20


def check_folder(folder: Path | str) -> None:
    """Makes the folder, or says why it cannot take a record."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be the folder of a voyage record: {error.strerror}") from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{folder} cannot be the folder of a voyage record: it is not writable")


def numbered(folder: Path, vessel: str) -> dict[int, Path]:
    """The vessel's files by their numbers, oldest first."""
    pattern = re.compile(re.escape(vessel) + r"\.([0-9]{6,})\.mcap")
    return dict(sorted((int(found[1]), path) for path in folder.iterdir() if (found := pattern.fullmatch(path.name))))


def make_room(folder: Path, vessel: str, most_bytes: float) -> None:
    """Deletes the vessel's oldest files until the rest are within `most_bytes`. The newest always stays."""
    sizes = {path: path.stat().st_size for path in numbered(folder, vessel).values()}
    total = sum(sizes.values())
    for path, size in list(sizes.items())[:-1]:
        if total > most_bytes:
            path.unlink()
            total -= size


def check_space(folder: Path) -> None:
    if shutil.disk_usage(folder).free < RESERVE_BYTES:
        raise InputError(f"the disk of {folder} has under {RESERVE_BYTES // 10**6} MB free")


class RecordFile:
    """The vessel's next file. After `sync` it can be read up to there, whatever happens to it later."""

    def __init__(self, folder: Path, preface: Preface, first_ns: int, most_bytes: float) -> None:
        self.path = folder / f"{preface.vessel}.{max(numbered(folder, preface.vessel), default=0) + 1:06d}.mcap"
        self._vessel, self._room = preface.vessel, most_bytes * (1 - _INDEX_SHARE)
        self._stream = self.path.open("xb")
        self._writer = Writer(self._stream, _CHUNK_BYTES, CompressionType.LZ4)
        self._writer.start("ros2", NAME)
        self._writer.add_metadata(NAME, replace(preface, first_ns=first_ns).as_metadata())
        self._channels: dict[str, int] = {}
        self._position, self._buffered = self._stream.tell(), 0
        _sync_folder(folder)

    def takes(self, size: int) -> bool:
        """Whether a message fits, even if what is still buffered does not shrink."""
        return self._position + self._buffered + size < self._room

    def write(self, topic: str, msgtype: str, data: bytes, time_ns: int) -> None:
        if topic not in self._channels:
            definition = cdr.typestore().generate_msgdef(msgtype, ros_version=2)[0].encode()
            schema = self._writer.register_schema(msgtype, "ros2msg", definition)
            self._channels[topic] = self._writer.register_channel(f"/{self._vessel}/{topic}", "cdr", schema)
            self._buffered += 2 * len(definition)
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
        self._buffered += len(data) + 50
        if (position := self._stream.tell()) > self._position:
            self._position, self._buffered = position, 0

    def sync(self) -> None:
        self._writer.flush()
        os.fsync(self._stream.fileno())
        self._position, self._buffered = self._stream.tell(), 0

    def close(self) -> None:
        with self._stream:
            self._writer.finish()
            self.sync()

    def abandon(self) -> None:
        """Leaves the file as a power cut would."""
        with suppress(OSError):
            self._stream.close()


def _sync_folder(folder: Path) -> None:
    """A new file's name is on the disk only once its folder is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
