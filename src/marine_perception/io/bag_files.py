"""One storage file of a bag. It is read by its index where that serves, and salvaged where it does not."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import zstandard
from rosbags import rosbag1, rosbag2

from marine_perception.errors import InputError
from marine_perception.io.salvage import remains, sqlite_file
from marine_perception.io.salvage.reader import Salvage

ROS1_SUFFIXES = (".bag", ".active")
PACKED_SUFFIX = ".zstd"


class BagFile:
    """What is found damaged is added to `notes`. Closing `stack` closes the file."""

    def __init__(self, path: Path, stack: ExitStack, notes: list[str]) -> None:
        self.path, self._notes = path, notes
        self._stored = _unpack(path, stack) if path.suffix == PACKED_SUFFIX else path
        self._reader: Any
        try:
            self._reader = _indexed(self._stored, stack)
        except Exception as error:  # Each storage and compression library has errors of its own.
            self._reader = Salvage(self._stored)
            if not any(each.msgcount for each in self._reader.connections):
                raise InputError(f"it holds no whole message ({str(error).rstrip('.')})") from error
            notes.append(f"{path} was never closed, or is cut short or damaged; {self._reader.describe()}")
        self.connections = list(self._reader.connections)
        self.span_ns: tuple[int, int] = self._reader.start_time, self._reader.end_time

    def messages(self, topics: Collection[str], from_ns: int = 0) -> Iterator[tuple[int, str, bytes]]:
        """Record time, topic and bytes. A message that is too large, or cannot be unpacked, has no bytes."""
        connections = [connection for connection in self.connections if topic_of(connection) in topics]
        for connection, time_ns, data in self._read(connections, from_ns) if connections else ():
            yield time_ns, topic_of(connection), _plain(data, self.path.suffix in ROS1_SUFFIXES)

    def _read(self, connections: list[Any], from_ns: int) -> Iterator[tuple[Any, int, bytes]]:
        reader, given_ns = self._reader, {}
        try:
            for message in reader.messages(connections, from_ns or None):
                given_ns[message[0].id] = message[1]
                yield message
        except Exception:  # As in `__init__`.
            if not isinstance(self._reader, Salvage):
                self._reader = Salvage(self._stored, _chunk_offsets(reader))
                self._notes.append(f"{self.path} is damaged part-way through; {self._reader.describe()}")
            rest = self._reader.messages(connections, from_ns)
            yield from (message for message in rest if message[1] > given_ns.get(message[0].id, -1))


def topic_of(connection: Any) -> str:
    return "/" + connection.topic.lstrip("/")


def _indexed(path: Path, stack: ExitStack) -> Any:
    reader: Any = rosbag1.Reader(path) if path.suffix in ROS1_SUFFIXES else rosbag2.Reader(path)
    if path.suffix == ".db3":
        if sqlite_file.is_unfinished(path):
            raise InputError("the database is unfinished")
        # rosbags puts the path into an SQLite URI as it is.
        reader.storage.path = Path(re.sub("[%?#]", lambda found: quote(found[0]), str(path)))
    reader.open()
    stack.callback(reader.close)
    return reader


def _chunk_offsets(reader: Any) -> list[int]:
    """Of an MCAP. The walks through the other kinds find their own way past damage."""
    return sorted(chunk.chunk_start_offset for chunk in getattr(getattr(reader, "storage", None), "chunks", ()))


def _unpack(path: Path, stack: ExitStack) -> Path:
    """Into a temporary folder, as far as it goes."""
    unpacked = Path(stack.enter_context(TemporaryDirectory()), path.stem)
    with path.open("rb") as source, unpacked.open("wb") as file, suppress(zstandard.ZstdError):
        file.writelines(remains.unpacked_blocks(remains.Stump(source), "zstd"))
    return unpacked


def _plain(data: bytes, ros1: bool) -> bytes:
    """No CDR starts as a zstd frame does, so a bag that is compressed by message needs no metadata to say so."""
    with suppress(ValueError, zstandard.ZstdError):
        packed = not ros1 and data[:4] == zstandard.FRAME_HEADER
        data = remains.unpack(data, "zstd", remains.MAX_MESSAGE_BYTES) if packed else data
        return data if len(data) <= remains.MAX_MESSAGE_BYTES else b""
    return b""
