"""What the walk through each kind of file finds, and how it gets at bytes that end too soon."""

import bz2
import io
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
import zstandard

MAX_MESSAGE_BYTES = 2**28
_MAX_CHUNK_BYTES = 2 * MAX_MESSAGE_BYTES
_BLOCK_BYTES = 2**20
_SECTOR_BYTES = 512
_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
    "lz4": lz4.frame.open,
    "bz2": bz2.open,
}


class Topic(NamedTuple):
    id: int
    name: str
    msgtype: str
    qos: str = ""


class Message(NamedTuple):
    topic_id: int
    time_ns: int
    data: bytes


class Gap:
    """Something here could not be read."""


Find = Topic | Message | Gap


class Stump:
    """A file without the zeros that a file system shows in place of blocks that never reached the disk."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell
        self.size = file.seek(0, io.SEEK_END)
        self.end = self.size if self.size - (written := self._written()) < _SECTOR_BYTES else written
        self.torn = False
        """Whether the end came in the middle of a read."""
        file.seek(0)

    @property
    def left(self) -> int:
        return max(self.end - self.tell(), 0)

    def read(self, count: int) -> bytes:
        self.torn |= 0 < self.left < count
        return self._file.read(max(min(count, self.left, _MAX_CHUNK_BYTES), 0))

    def _written(self) -> int:
        for start in reversed(range(0, self.size, _BLOCK_BYTES)):
            self._file.seek(start)
            if block := self._file.read(_BLOCK_BYTES).rstrip(b"\0"):
                return start + len(block)
        return 0


Stream = Stump | io.BytesIO


def take(stream: Stream, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise EOFError
    return data


def number(stream: Stream, size: int) -> int:
    return int.from_bytes(take(stream, size), "little")


def unpacked_blocks(file: Any, compression: str) -> Iterator[bytes]:
    """As far as the compressed stream goes."""
    with suppress(EOFError), _UNPACKERS[compression](file) as stream:
        while block := stream.read1(_BLOCK_BYTES):
            yield block


def unpack(data: bytes, compression: str, most_bytes: int = _MAX_CHUNK_BYTES) -> bytes:
    if compression in ("", "none"):
        return data
    unpacked = io.BytesIO()
    for block in unpacked_blocks(io.BytesIO(data), compression):
        if unpacked.tell() + len(block) > most_bytes:
            raise ValueError(f"it unpacks to over {most_bytes} bytes")
        unpacked.write(block)
    return unpacked.getvalue()


def records(
    stream: Stream, end: int, read_one: Callable[[Stream], Iterator[Find]], restarts: Sequence[int] = ()
) -> Iterator[Find]:
    """Reads up to `end`. After a record that makes no sense it goes on at the next of `restarts`, if there is one."""
    while (start := stream.tell()) < end:
        try:
            yield from read_one(stream)
        except Exception:  # Each parser and compression library has errors of its own.
            yield Gap()
            following = bisect_right(restarts, start)
            stream.seek(restarts[following] if following < len(restarts) else end)


def chunk_records(contents: Callable[[], bytes], read_one: Callable[[Stream], Iterator[Find]]) -> Iterator[Find]:
    """A chunk that cannot be unpacked costs only itself."""
    try:
        data = contents()
    except Exception:  # As in `records`.
        yield Gap()
    else:
        yield from records(io.BytesIO(data), len(data), read_one)
