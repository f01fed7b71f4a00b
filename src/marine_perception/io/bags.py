"""Streams the messages of a ROS 1 or ROS 2 bag, in one file or many."""

import heapq
import itertools
import re
import struct
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import yaml
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import QosDurability, QosReliability
from rosbags.rosbag2.storage_mcap import McapReader

from marine_perception.errors import InputError

SUFFIXES = (".bag", ".mcap", ".db3", ".zstd")
_MAX_OVERLAP_NS = 500_000_000
_MCAP_MAGIC = b"\x89MCAP0\r\n"


class Offer(NamedTuple):
    """How a topic was published, where the bag says."""

    best_effort: bool
    latched: bool


class Bag:
    """`paths` are the storage files of one recording. They are read directly, as `metadata.yaml` is often lost."""

    def __init__(self, paths: Sequence[Path], label: str) -> None:
        self.label = label
        self.notes: list[str] = []
        """What was found damaged or missing."""
        self._stack = ExitStack()
        self._readers: dict[Path, Any] = {}
        self._open_all(paths)
        connections = [connection for reader in self._readers.values() for connection in reader.connections]
        self.counts: Counter[str] = Counter()
        for connection in connections:
            self.counts[_topic(connection)] += connection.msgcount
        self.types: dict[str, str] = {_topic(each): each.msgtype for each in connections if each.msgcount}
        """By topic, for the topics that have messages."""
        self.silent = {_topic(each): each.msgtype for each in connections if _topic(each) not in self.types}
        """The same for those that have none."""
        self.offers = {_topic(each): offer for each in connections if (offer := _offer(each))}
        readers = self._readers.values()
        self.span_ns = min(reader.start_time for reader in readers), max(reader.end_time for reader in readers)
        self.ros1 = paths[0].suffix == ".bag"

    def close(self) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str], from_ns: int = 0) -> Iterator[tuple[int, str, bytes]]:
        """Record time, topic and bytes, in order of record time."""
        streams = (self._read(path, topics, from_ns) for path in self._readers)
        return heapq.merge(*streams, key=lambda message: message[0])

    def check_one_recording(self, topic: str) -> None:
        """Files that hold `topic` over the same time are different vessels' bags, not the parts of one."""
        firsts = {path: next(self._read(path, [topic]), (None,))[0] for path in self._readers}
        starts = sorted((time_ns, path) for path, time_ns in firsts.items() if time_ns is not None)
        for (_, first), (start_ns, second) in itertools.pairwise(starts):
            if self._readers[first].end_time - start_ns > _MAX_OVERLAP_NS:
                raise InputError(
                    f"{first} and {second} both hold {topic} over the same time, so they are not parts of one bag; "
                    "give one input for each vessel, as in alpha=BAG bravo=BAG"
                )

    def _read(self, path: Path, topics: Collection[str], from_ns: int = 0) -> Iterator[tuple[int, str, bytes]]:
        reader = self._readers[path]
        connections = [connection for connection in reader.connections if _topic(connection) in topics]
        try:
            for connection, time_ns, data in reader.messages(connections, from_ns or None) if connections else ():
                yield time_ns, _topic(connection), data
        except Exception as error:  # Each storage and compression library has errors of its own.
            raise InputError(f"{path} is damaged part-way through: {error}") from error

    def _open_all(self, paths: Sequence[Path]) -> None:
        if len({path.suffix == ".bag" for path in paths}) > 1:
            raise InputError(f"{self.label} mixes ROS 1 and ROS 2 bags; give one input for each vessel")
        folder = paths[0].parent
        metadata = _metadata(folder) if paths[0].suffix != ".bag" else {}
        compressed = str(metadata.get("compression_mode")).lower() in ("file", "message")
        listed = [Path(str(name)).name for name in metadata.get("relative_file_paths") or ()]
        if paths[0].name in listed:
            self.notes += [f"{folder / name} is missing" for name in listed if not (folder / name).exists()]
        for path in [folder] if compressed and paths[0].name in listed else paths:
            try:
                self._readers[path] = self._open(path)
            except Exception as error:  # As in `_read`.
                self.notes.append(f"{path} cannot be read: {str(error).rstrip('.')}{_remedy(path)}")
        if not self._readers:
            raise InputError("; ".join(self.notes))

    def _open(self, path: Path) -> Any:
        reader: Any
        if path.suffix == ".bag":
            reader = rosbag1.Reader(path)
        elif path.suffix == ".mcap" and _is_unfinished(path):
            reader = _UnfinishedMcap(path)
            self.notes.append(f"{path} was never closed; it is read as far as it is whole")
        else:
            reader = rosbag2.Reader(path)
        if path.suffix == ".db3":  # rosbags puts the path into an SQLite URI as it is.
            reader.storage.path = Path(re.sub("[%?#]", lambda found: quote(found[0]), str(path)))
        reader.open()
        self._stack.callback(reader.close)
        journal = path.with_name(f"{path.name}-wal")
        if journal.exists() and journal.stat().st_size:
            self.notes.append(f"{journal} holds messages that never reached the bag; they are not read")
        return reader


class _UnfinishedMcap(McapReader):
    """An MCAP whose recorder died: no index, and a last record that is cut short."""

    def open(self) -> None:
        self.bio = self.path.open("rb")
        size = self.bio.seek(0, 2)
        self.data_start = self.data_end = self.bio.seek(len(_MCAP_MAGIC))
        while len(head := self.bio.read(9)) == 9:
            opcode, length = struct.unpack("<BQ", head)
            if not opcode or self.data_end + 9 + length > size:
                break
            self.data_end = self.bio.seek(length, 1)
        self.meta_scan()
        assert self.statistics
        counts = self.statistics.channel_message_counts
        self.connections = [each._replace(msgcount=counts.get(each.id, 0)) for each in self.connections]
        self.start_time, self.end_time = self.statistics.start_time, self.statistics.end_time

    messages = McapReader.messages_scan


def _is_unfinished(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
            return False
        file.seek(-len(_MCAP_MAGIC), 2)
        return file.read() != _MCAP_MAGIC


def _metadata(folder: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"])
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return {}


def _remedy(path: Path) -> str:
    remedies = {
        ".bag": " (`rosbag reindex` mends a bag that was never closed)",
        ".zstd": " (without its metadata.yaml, unpack it first with `zstd -d`)",
    }
    return remedies.get(path.suffix, "")


def _offer(connection: Any) -> Offer | None:
    profiles = getattr(connection.ext, "offered_qos_profiles", ())
    best_effort = any(qos.reliability == QosReliability.BEST_EFFORT for qos in profiles)
    latched = all(qos.durability == QosDurability.TRANSIENT_LOCAL for qos in profiles)
    return Offer(best_effort, latched) if profiles else None


def _topic(connection: Any) -> str:
    return "/" + connection.topic.lstrip("/")
