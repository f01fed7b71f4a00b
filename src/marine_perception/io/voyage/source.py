"""Reads a record in the order in which it was written, each file as far as it is whole."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcap.records import Header, Metadata
from mcap.stream_reader import StreamReader

from marine_perception.errors import InputError
from marine_perception.io import cdr, wire
from marine_perception.io.parameters import Parameters
from marine_perception.io.salvage import mcap_file
from marine_perception.io.salvage.remains import Message, Topic
from marine_perception.io.sources import STATIC, Arrival, RosMessage, Source
from marine_perception.io.voyage import entries
from marine_perception.io.voyage.preface import NAME, Preface
from marine_perception.messages import PartnerReport
from marine_perception.readings import Fix, Reading
from marine_perception.settings import Settings

Event = Reading | PartnerReport | Settings
"""What the vessel took in or heard. Settings stand for a start of its pipeline."""

_ROLES = {cdr.CLOUD: "lidar", cdr.IMU: "imu", cdr.FIX: "gnss", cdr.TRANSFORMS: STATIC}


class VoyageSource(Source):
    """One vessel's files. Its settings are those recorded, under any that the user gives."""

    def __init__(self, prefaces: Sequence[Preface], vessel: str, parameters: Parameters) -> None:
        super().__init__({vessel: Settings()}, scan_count=0)
        self.vessel, self._prefaces = vessel, prefaces
        self._starts: dict[str, Settings] = {}
        for preface in {each.start: each for each in prefaces}.values():
            recorded, notes = preface.usable_settings()
            self.notes += [note for note in notes if note not in self.notes]
            layers = Parameters().override(recorded, origin=str(preface.path)).layers + parameters.layers
            self._starts[preface.start] = Parameters(layers).settings(vessel)
        self.settings[vessel] = self._starts[prefaces[0].start]

    def events(self, heard: bool = True) -> Iterator[tuple[str, int, Event]]:
        """As `Arrival`s. Without `heard`, what came over the link is left out."""
        skipped = {entries.RESULTS} if heard else {entries.RESULTS, entries.HEARD}
        for start, prefaces in itertools.groupby(self._wanted(), lambda preface: preface.start):
            yield self.vessel, 0, self._starts[start]
            for topic, time_ns, data in itertools.chain.from_iterable(map(self._read, prefaces)):
                if topic not in skipped and (time_ns >= self.from_ns or topic == STATIC):
                    yield from ((self.vessel, time_ns, event) for event in entries.decode(topic, data, time_ns))

    def readings(self, static: bool) -> Iterator[Arrival]:
        """Static transforms come among the rest, when the vessel learned of them."""
        for vessel, time_ns, event in () if static else self.events(heard=False):
            if not isinstance(event, Settings | PartnerReport):
                yield vessel, time_ns, event

    def fixes(self) -> Iterator[tuple[str, int, Fix]]:
        return ((vessel, time_ns, it) for vessel, time_ns, it in self.readings(False) if isinstance(it, Fix))

    def merged_span_ns(self) -> tuple[int, int] | None:
        """The record has no index, so its last file is read to find its end."""
        if self.span_ns is None:
            last = self._prefaces[-1]
            end_ns = max((time_ns for _, time_ns, _ in self._read(last)), default=last.first_ns)
            self.span_ns = self._prefaces[0].first_ns, end_ns
        return super().merged_span_ns()

    def messages(self, static: bool) -> Iterator[RosMessage]:
        for vessel, time_ns, reading in self.readings(static):
            msgtype, data = wire.encode_reading(reading)
            yield RosMessage(vessel, time_ns, _ROLES[msgtype], msgtype, data)

    def _wanted(self) -> list[Preface]:
        """Leaves out the files that end before `from_ns`."""
        pairs = itertools.pairwise(self._prefaces)
        earlier = [each for each, later in pairs if not each.first_ns <= later.first_ns < self.from_ns]
        return [*earlier, self._prefaces[-1]]

    def _read(self, preface: Preface) -> Iterator[tuple[str, int, bytes]]:
        topics, last_ns, whole = {}, preface.first_ns, mcap_file.is_closed(preface.path)
        for found in mcap_file.walk(preface.path):
            if isinstance(found, Topic):
                topics[found.id] = found.name.removeprefix(f"/{preface.vessel}/")
            elif isinstance(found, Message) and found.topic_id in topics:
                yield topics[found.topic_id], (last_ns := found.time_ns), found.data
            else:
                whole = False
        seconds = (last_ns - preface.first_ns) / 1e9
        note = f"{preface.path} is cut short or damaged; what is whole of its first {seconds:.1f} s is read"
        if not whole and note not in self.notes:
            self.notes.append(note)


def open_voyages(paths: Sequence[Path], name: str | None, parameters: Parameters) -> list[VoyageSource]:
    """A source for each vessel whose record is among the files; none if they are some other bag."""
    prefaces = {path: _preface(path) for path in paths if path.suffix == ".mcap"}
    by_vessel: dict[str, list[Preface]] = {}
    for preface in filter(None, prefaces.values()):
        by_vessel.setdefault(preface.vessel, []).append(preface)
    if name and len(by_vessel) > 1:
        if name not in by_vessel:
            raise InputError(f"{paths[0].parent} holds the records of {', '.join(by_vessel)}, but none of {name}")
        by_vessel = {name: by_vessel[name]}
    sources = [VoyageSource(own, name or vessel, parameters) for vessel, own in by_vessel.items()]
    for source in sources[:1]:
        source.notes += [f"{path} is empty, or no part of the record" for path in paths if not prefaces.get(path)]
    return sources


def _preface(path: Path) -> Preface | None:
    with path.open("rb") as file:
        try:
            records = StreamReader(file, emit_chunks=True, record_size_limit=2**20).records
            header = next(records)
            metadata = next(records) if isinstance(header, Header) and header.library == NAME else None
            return Preface.from_metadata(metadata.metadata, path) if isinstance(metadata, Metadata) else None
        except InputError:
            raise
        except Exception:  # Torn bytes fail in the reader in many ways.
            return None
