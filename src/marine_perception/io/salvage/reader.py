"""Offers the whole messages of a damaged file as a `rosbags` reader would, and says what is lost."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import islice
from pathlib import Path

from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag2.metadata import parse_qos

from marine_perception.io.salvage import mcap_file, ros1_file, sqlite_file
from marine_perception.io.salvage.remains import Message, Topic

_WALKS = {".mcap": mcap_file.walk, ".db3": sqlite_file.walk, ".bag": ros1_file.walk, ".active": ros1_file.walk}
_GAPS_TOLD = 5


class Salvage:
    """`restarts` are the offsets of the file's chunks, in order, if its index is known."""

    def __init__(self, path: Path, restarts: Sequence[int] = ()) -> None:
        self._walk = lambda: _WALKS[path.suffix.lower()](path, restarts)
        self._counts: Counter[int] = Counter()
        self._gaps: list[tuple[int, int]] = []
        self.start_time, self.end_time = 2**63 - 1, 0
        topics = self._survey()
        self.connections = [_connection(topic, self._counts[topic.id]) for topic in topics]

    def messages(
        self, connections: Collection[Connection], start: int | None = None
    ) -> Iterator[tuple[Connection, int, bytes]]:
        wanted = {connection.id: connection for connection in connections}
        found = (each for each in self._walk() if isinstance(each, Message) and each.topic_id in wanted)
        for topic_id, time_ns, data in islice(found, sum(self._counts[key] for key in wanted)):
            if time_ns >= (start or 0):
                yield wanted[topic_id], time_ns, data

    def describe(self) -> str:
        if not self._counts:
            return "it holds no whole message"
        lost = [f"between {self._age(before)} and {self._age(after)}" for before, after in self._gaps[:_GAPS_TOLD]]
        lost += [f"in {len(self._gaps) - _GAPS_TOLD} more places"] * (len(self._gaps) > _GAPS_TOLD)
        last = datetime.fromtimestamp(0, timezone.utc) + timedelta(seconds=self.end_time // 10**9)
        return (
            f"its {self._counts.total():,} whole messages are read. Lost is what it held "
            + "".join(f"{each}, and " for each in lost)
            + f"after {self._age(self.end_time)} ({last:%Y-%m-%d %H:%M:%S} UTC), if anything"
        )

    def _survey(self) -> Collection[Topic]:
        topics, gap = {}, False
        for found in self._walk():
            if isinstance(found, Message):
                self._gaps += [(self.end_time or found.time_ns, found.time_ns)] * gap
                self._counts[found.topic_id] += 1
                self.start_time, self.end_time = min(self.start_time, found.time_ns), max(self.end_time, found.time_ns)
                gap = False
            elif isinstance(found, Topic):
                topics[found.id] = found
            else:
                gap = True
        return topics.values()

    def _age(self, time_ns: int) -> str:
        return f"{(time_ns - self.start_time) / 1e9:,.1f} s"


def _connection(topic: Topic, count: int) -> Connection:
    definition = MessageDefinition(MessageDefinitionFormat.NONE, "")
    extra = ConnectionExtRosbag2("cdr", parse_qos(topic.qos))
    return Connection(topic.id, topic.name, topic.msgtype, definition, "", count, extra, None)
