"""Walks the records of an MCAP file, and into a last chunk that is torn."""

import io
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Schema

from marine_perception.io.salvage import remains
from marine_perception.io.salvage.remains import Find, Message, Stream, Stump, Topic, number, take

MAGIC = b"\x89MCAP0\r\n"


def is_closed(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(MAGIC), len(MAGIC)))
        return file.read() == MAGIC


def walk(path: Path, restarts: Sequence[int] = ()) -> Iterator[Find]:
    with path.open("rb") as file:
        stump = Stump(file)
        if stump.read(len(MAGIC)) == MAGIC:
            yield from remains.records(stump, stump.end, partial(_record, {}), restarts)


def _record(types: dict[int, str], stream: Stream) -> Iterator[Find]:
    opcode, length = Opcode(number(stream, 1)), number(stream, 8)
    if opcode == Opcode.CHUNK:
        body = stream.read(length)
        yield from remains.chunk_records(partial(_contents, body, len(body) == length), partial(_record, types))
        return
    record = io.BytesIO(take(stream, length))
    if opcode == Opcode.MESSAGE:
        channel_id, _, log_ns, _ = (number(record, size) for size in (2, 4, 8, 8))
        yield Message(channel_id, log_ns, record.read())
    elif opcode == Opcode.SCHEMA:
        schema = Schema.read(ReadDataStream(record))
        types[schema.id] = schema.name
    elif opcode == Opcode.CHANNEL:
        channel = Channel.read(ReadDataStream(record))
        qos = channel.metadata.get("offered_qos_profiles", "")
        yield Topic(channel.id, channel.topic, types.get(channel.schema_id, ""), qos)
    elif opcode == Opcode.FOOTER:
        stream.read(len(MAGIC))


def _contents(body: bytes, whole: bool) -> bytes:
    chunk = io.BytesIO(body)
    _, _, _, crc = (number(chunk, size) for size in (8, 8, 8, 4))
    compression = take(chunk, number(chunk, 4)).decode()
    contents = remains.unpack(chunk.read(number(chunk, 8)), compression)
    if whole and crc and crc != zlib.crc32(contents):
        raise ValueError("its checksum is wrong")
    return contents
