"""Finds the rows of a `.db3` bag page by page, as https://www.sqlite.org/fileformat.html lays them out.

SQLite itself reaches rows only through a tree, whose upper pages may lie past the cut, and it writes to the files in
order to take in a write-ahead log.
"""

import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from marine_perception.io.salvage.remains import MAX_MESSAGE_BYTES, Find, Gap, Message, Stump, Topic

_MAGIC = b"SQLite format 3\0"
_TABLE_LEAF = b"\x0d"
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
_MALFORMED = (ValueError, LookupError, struct.error)

Row = list[int | str | bytes]


def is_unfinished(path: Path) -> bool:
    """Whether a log or a journal lies beside it, or it is shorter than it says."""
    with path.open("rb") as file:
        header = file.read(32)
    short = path.stat().st_size < _page_bytes(header) * int.from_bytes(header[28:], "big")
    return short or any(side.exists() and side.stat().st_size for side in (_log(path), Path(f"{path}-journal")))


def walk(path: Path, restarts: Sequence[int] = ()) -> Iterator[Find]:
    """Messages come in the order in which they were written. Any page is a restart, so none need be given."""
    with ExitStack() as stack:
        log = stack.enter_context(_log(path).open("rb")) if _log(path).exists() else None
        pages, last = _Pages(stack.enter_context(path.open("rb")), log), 0
        for leaf in pages.leaves():
            for rowid, row in pages.rows(leaf):
                match row:
                    case [_, str(name), str(msgtype), "cdr", *rest]:
                        yield Topic(rowid, name, msgtype, str(rest[0]) if rest else "")
                    case [_, int(topic_id), int(time_ns), bytes(data)] if rowid > last:
                        yield from [Gap()] * (rowid > last + 1)
                        yield Message(topic_id, time_ns, data)
                        last = rowid


class _Pages:
    """The database as it stands after the last transaction that its log holds whole."""

    def __init__(self, file: BinaryIO, log: BinaryIO | None) -> None:
        self._file, self._log = file, log
        header = file.read(32)
        self._size = _page_bytes(header) if header.startswith(_MAGIC) else 0
        self._count = -(-Stump(file).end // self._size) if self._size >= 512 else 0
        self._logged = self._read_log(log) if log and self._count else {}

    def leaves(self) -> list[int]:
        """The pages that hold rows, of any table, by the number of their first."""
        firsts = []
        for page in {*range(2, self._count + 1), *self._logged}:
            if self._read(page, 1) == _TABLE_LEAF:
                with suppress(*_MALFORMED):
                    data = self._read(page, self._size)
                    firsts.append((_cell(data, _cell_offsets(data)[0])[1], page))
        return [page for _, page in sorted(firsts)]

    def rows(self, page: int) -> Iterator[tuple[int, Row]]:
        """Those that are whole, with their numbers."""
        data = self._read(page, self._size)
        for offset in _cell_offsets(data):
            with suppress(*_MALFORMED):
                size, rowid, start = _cell(data, offset)
                yield rowid, _row(self._payload(data, start, size))

    def _payload(self, leaf: bytes, start: int, size: int) -> bytes:
        """What does not fit in the leaf lies in a chain of pages, each of which starts with the number of the next."""
        most, least, room = self._size - 35, (self._size - 12) * 32 // 255 - 23, self._size - 4
        local = size if size <= most else least + (size - least) % room
        local = local if local <= most else least
        parts, link = [leaf[start : start + local]], leaf[start + local : start + local + 4]
        for left in range(size - local if size <= MAX_MESSAGE_BYTES else 0, 0, -room):
            if not (page := self._read(int.from_bytes(link, "big"), 4 + min(left, room))):
                break
            link = page[:4]
            parts.append(page[4:])
        if sum(map(len, parts)) != size:
            raise ValueError("the row is torn")
        return b"".join(parts)

    def _read(self, page: int, count: int) -> bytes:
        if self._log and page in self._logged:
            self._log.seek(self._logged[page])
            return self._log.read(count)
        if not 1 <= page <= self._count:
            return b""
        self._file.seek((page - 1) * self._size)
        return self._file.read(count)

    def _read_log(self, log: BinaryIO) -> dict[int, int]:
        """Where the log has each page. Frames with another salt are left over from before its last restart."""
        salt, step = log.read(_LOG_HEADER_BYTES)[16:24], _FRAME_HEADER_BYTES + self._size
        committed: dict[int, int] = {}
        pending = {}
        for start in range(_LOG_HEADER_BYTES, log.seek(0, 2) - step + 1, step):
            log.seek(start)
            page, commits, own_salt = struct.unpack(">II8s", log.read(16))
            if own_salt != salt or not page:
                break
            pending[page] = start + _FRAME_HEADER_BYTES
            if commits:
                committed |= pending
                pending = {}
        return committed


def _log(path: Path) -> Path:
    return Path(f"{path}-wal")


def _page_bytes(header: bytes) -> int:
    size = int.from_bytes(header[16:18], "big")
    return 65536 if size == 1 else size


def _cell_offsets(leaf: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f">{int.from_bytes(leaf[3:5], 'big')}H", leaf, 8)


def _cell(leaf: bytes, offset: int) -> tuple[int, int, int]:
    """The size of a row, its number, and where it starts."""
    size, offset = _varint(leaf, offset)
    return size, *_varint(leaf, offset)


def _row(payload: bytes) -> Row:
    """A header gives each column's type and length in one code. NULL comes out as 0."""
    start, offset = _varint(payload, 0)
    header_end, row = min(start, 64), Row()
    while offset < header_end:
        code, offset = _varint(payload, offset)
        length = _INTEGER_BYTES[code] if code < 12 else (code - 12) // 2
        value, start = payload[start : start + length], start + length
        if code < 12:
            row.append(1 if code == 9 else int.from_bytes(value, "big", signed=True))
        else:
            row.append(value.decode() if code % 2 else value)
    return row


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """Its value, and the offset after it."""
    value = 0
    for index in range(offset, offset + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[offset + 8], offset + 9
