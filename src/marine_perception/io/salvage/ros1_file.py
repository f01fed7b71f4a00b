"""Walks the records of a ROS 1 bag, and into a last chunk that was never finished."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.rosbag1.reader import Header, ReaderError, RecordType
from rosbags.typesys.msg import normalize_msgtype

from marine_perception.io.salvage import remains
from marine_perception.io.salvage.remains import Find, Message, Stump, Topic, number, take

_MAGIC = b"#ROSBAG V2.0\n"


def walk(path: Path, restarts: Sequence[int] = ()) -> Iterator[Find]:
    with path.open("rb") as file:
        stump = Stump(file)
        if stump.read(len(_MAGIC)) == _MAGIC:
            restarts = restarts or _indexed_offsets(stump)
            stump.seek(len(_MAGIC))
            yield from remains.records(stump, stump.end, _record, restarts)


def _indexed_offsets(stump: Any) -> list[int]:
    """Where the index and the chunks lie, as far as the bag still says."""
    offsets = []
    with suppress(ReaderError, EOFError, ValueError):
        offsets.append(Header.read(stump).get_uint64("index_pos"))
        stump.seek(min(offsets[0], stump.end) or stump.end)
        while header := Header.read(stump):
            take(stump, number(stump, 4))
            offsets += [header.get_uint64("chunk_pos")] if "chunk_pos" in header else []
    return sorted(offsets)


def _record(stream: Any) -> Iterator[Find]:
    header = Header.read(stream)
    kind = header.get_uint8("op")
    if kind == RecordType.CONNECTION:
        msgtype = normalize_msgtype(Header.read(stream).get_string("type"))
        yield Topic(header.get_uint32("conn"), header.get_string("topic"), msgtype)
    elif kind == RecordType.CHUNK:
        compression, length = header.get_string("compression"), number(stream, 4)
        if not length and compression != "none":  # The recorder fills in the length when the chunk is full.
            length = stream.left
        yield from remains.chunk_records(partial(remains.unpack, stream.read(length), compression), _record)
    else:
        data = take(stream, number(stream, 4))
        if kind == RecordType.MSGDATA:
            yield Message(header.get_uint32("conn"), header.get_time("time"), data)
