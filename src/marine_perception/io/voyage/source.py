"""Reads a record in the order in which it was written, each file as far as it is whole."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcap.records import Channel, Header, Message, Metadata
from mcap.stream_reader import StreamReader

from marine_perception.errors import InputError
from marine_perception.io import cdr, wire
from marine_perception.io.parameters import Parameters
from marine_perception.io.salvage.remains import MAX_MESSAGE_BYTES
from marine_perception.io.sources import STATIC, Arrival, RosMessage, Source
from marine_perception.io.voyage import entries
from marine_perception.io.voyage.preface import NAME, Preface
from marine_perception.messages import PartnerReport
from marine_perception.readings import Reading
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
        topics, last_ns = {}, preface.first_ns
        with preface.path.open("rb") as file:
            try:
                for record in StreamReader(file, validate_crcs=True, record_size_limit=MAX_MESSAGE_BYTES).records:
                    if isinstance(record, Channel):
                        topics[record.id] = record.topic.removeprefix(f"/{preface.vessel}/")
                    elif isinstance(record, Message):
                        yield topics[record.channel_id], (last_ns := record.log_time), record.data
            except Exception:  # Torn bytes fail in the reader, in LZ4 or in a checksum, each in its own way.
                note = f"{preface.path} is cut short or damaged; its first {(last_ns - preface.first_ns) / 1e9:.1f} s"
                self.notes += [text for text in [f"{note} are read"] if text not in self.notes]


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
        except Exception:  # As in `_read`.
            return None
