"""Streams the messages of a ROS 1 or ROS 2 bag, in one file or many."""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rosbags.interfaces import QosDurability, QosReliability

from marine_perception.errors import InputError
from marine_perception.io.bag_files import PACKED_SUFFIX, ROS1_SUFFIXES, BagFile, topic_of

SUFFIXES = (*ROS1_SUFFIXES, ".mcap", ".db3", PACKED_SUFFIX)
_MAX_OVERLAP_NS = 500_000_000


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
        self.ros1 = paths[0].suffix in ROS1_SUFFIXES
        self._stack = ExitStack()
        self._files = self._open_all(paths)
        connections = [connection for file in self._files for connection in file.connections]
        self.counts: Counter[str] = Counter()
        for connection in connections:
            self.counts[topic_of(connection)] += connection.msgcount
        self.types: dict[str, str] = {topic_of(each): each.msgtype for each in connections if each.msgcount}
        """By topic, for the topics that have messages."""
        self.silent = {topic_of(each): each.msgtype for each in connections if topic_of(each) not in self.types}
        """The same for those that have none."""
        self.offers = {topic_of(each): offer for each in connections if (offer := _offer(each))}
        self.span_ns = min(file.span_ns[0] for file in self._files), max(file.span_ns[1] for file in self._files)
        if not self.ros1 and Path(label).is_dir():
            self.notes += _against_metadata(Path(label), paths, self.counts.total())

    def close(self) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str], from_ns: int = 0) -> Iterator[tuple[int, str, bytes]]:
        """Record time, topic and bytes, in order of record time."""
        return heapq.merge(*(file.messages(topics, from_ns) for file in self._files), key=lambda message: message[0])

    def check_one_recording(self, topic: str) -> None:
        """Files that hold `topic` over the same time are different vessels' bags, not the parts of one."""
        starts = {file: found[0] for file in self._files if (found := next(file.messages([topic]), None))}
        for first, second in itertools.pairwise(sorted(starts, key=starts.__getitem__)):
            if first.span_ns[1] - starts[second] > _MAX_OVERLAP_NS:
                raise InputError(
                    f"{first.path} and {second.path} both hold {topic} over the same time, so they are not parts of "
                    "one bag; give one input for each vessel, as in alpha=BAG bravo=BAG"
                )

    def _open_all(self, paths: Sequence[Path]) -> list[BagFile]:
        if any((path.suffix in ROS1_SUFFIXES) != self.ros1 for path in paths):
            raise InputError(f"{self.label} mixes ROS 1 and ROS 2 bags; give one input for each vessel")
        files = []
        for path in paths:
            if path.suffix == PACKED_SUFFIX and path.with_suffix("") in paths:
                continue  # The recorder stopped while it was compressing this part, and the original is still there.
            try:
                files.append(BagFile(path, self._stack, self.notes))
            except Exception as error:  # Each storage and compression library has errors of its own.
                self.notes.append(f"{path} cannot be read: {error}")
        if not files:
            self.close()
            raise InputError("; ".join(self.notes))
        return files


def _against_metadata(folder: Path, paths: Sequence[Path], count: int) -> list[str]:
    """What the folder should hold and does not."""
    held = {path.name.removesuffix(PACKED_SUFFIX) for path in paths}
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        listed = [Path(name).name for name in metadata["relative_file_paths"]]
        lost = int(metadata.get("message_count", 0)) - count
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return [f"{folder} has no metadata.yaml to say what it should hold; {_parts(held)} read"]
    notes = [f"{folder / name} is missing" for name in listed if name.removesuffix(PACKED_SUFFIX) not in held]
    return notes + [f"{folder} has lost {lost:,} of the {lost + count:,} messages that its metadata lists"] * (lost > 0)


def _parts(names: Collection[str]) -> str:
    """rosbag2 numbers its parts from 0."""
    numbers = {int(found[1]) for name in names if (found := re.search(r"_([0-9]{1,5})\.\w+$", name))}
    missing = len(set(range(max(numbers, default=0))) - numbers)
    present = "its one file is" if len(names) == 1 else f"its {len(names)} files are"
    return f"by their numbers it lacks {missing} of its parts, and {present}" if missing else present


def _offer(connection: Any) -> Offer | None:
    profiles = getattr(connection.ext, "offered_qos_profiles", ())
    best_effort = any(qos.reliability == QosReliability.BEST_EFFORT for qos in profiles)
    latched = all(qos.durability == QosDurability.TRANSIENT_LOCAL for qos in profiles)
    return Offer(best_effort, latched) if profiles else None
