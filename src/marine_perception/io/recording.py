"""Opens whatever `run` and the launch files take as input, as one stream of readings."""

import heapq
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from marine_perception.errors import InputError
from marine_perception.io import bags, captures, cdr, clocks, scan_files
from marine_perception.io.parameters import Parameters, split_name
from marine_perception.io.ros_readings import imu_sample
from marine_perception.io.sources import Arrival, BagSource, RosMessage, Source, as_ros2, deserialize
from marine_perception.io.topics import LONE_NAME, ROLES, Catalogue
from marine_perception.io.voyage.source import VoyageSource, open_voyages
from marine_perception.readings import ImuSample, StaticTransform

MAX_VESSELS = 64
_KINDS = {"bag": bags.SUFFIXES, "capture": captures.SUFFIXES, "scans": scan_files.SUFFIXES}
_SENSORS = {kind for kinds in ROLES.values() for kind in kinds}
_EXPECTED = "a ROS bag (.bag, .mcap, .db3), a Velodyne capture (.pcap) or scan files (.pcd, .npy, .bin)"


class Recording:
    """The inputs of a fleet, merged by record time. Close it, or use it in a `with`."""

    def __init__(self, sources: Sequence[Source], files: ExitStack) -> None:
        self.sources, self._files = sources, files
        self.settings = {vessel: own for source in sources for vessel, own in source.settings.items()}
        self.vessels = tuple(self.settings)
        self.topics = {vessel: roles for source in sources for vessel, roles in source.topics.items()}
        """By vessel and role (lidar, imu, gnss), for inputs that are bags."""
        self.lidar_types = {vessel: kind for source in sources for vessel, kind in source.lidar_types.items()}
        """The ROS type of each vessel's LiDAR `messages`: PointCloud2 or VelodyneScan."""
        self.offers = {vessel: source.offers for source in sources for vessel in source.settings}
        """By vessel and topic."""
        self.scan_count = sum(source.scan_count for source in sources)
        """0 where it is not known beforehand."""
        self.voyage = sources[0] if len(sources) == 1 and isinstance(sources[0], VoyageSource) else None
        """The input, if it is one vessel's voyage record."""
        self._shifts = clocks.align(sources)

    def first_ns(self) -> int:
        """When the first sensor reading arrived."""
        streams = (_merged_readings(source, False) for source in self.sources)
        timed = ((time_ns for _, time_ns, it in each if not isinstance(it, StaticTransform)) for each in streams)
        return min(itertools.chain.from_iterable(itertools.islice(times, 1) for times in timed), default=0)

    def skip_to(self, time_ns: int) -> None:
        """Lets the inputs leave out what arrived earlier, but for static transforms."""
        for source in self.sources:
            source.from_ns = time_ns and time_ns + source.ahead_ns

    @property
    def notes(self) -> list[str]:
        """What has so far been found damaged or missing, for the user to see."""
        notes = [note for source in self.sources for note in source.notes] + self._shifts
        spanned = [source for source in self.sources if source.span_ns]
        spans = sorted((span, ", ".join(source.settings)) for source in spanned if (span := source.merged_span_ns()))
        for ((_, end_ns), early), ((start_ns, _), late) in itertools.combinations(spans, 2):
            if start_ns > end_ns:
                gap = f"{(start_ns - end_ns) / 1e9:,.1f} s"
                notes.append(f"the bag of {late} starts {gap} after that of {early} ends, so they cannot cooperate")
        return notes

    def readings(self) -> Iterator[Arrival]:
        """Vessel, arrival time and reading: every static transform, then all else in order of arrival."""
        for static in (True, False):
            streams = (_merged_readings(source, static) for source in self.sources)
            yield from heapq.merge(*streams, key=lambda each: each[1])

    def messages(self) -> Iterator[RosMessage]:
        """The same as serialised ROS 2 messages. A ROS 2 bag's are passed on as they are."""
        for static in (True, False):
            streams = (_merged_messages(source, static) for source in self.sources)
            yield from heapq.merge(*streams, key=lambda message: message.merged_ns)

    def close(self) -> None:
        self._files.close()

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _merged_readings(source: Source, static: bool) -> Iterator[Arrival]:
    return ((vessel, time_ns - source.ahead_ns, reading) for vessel, time_ns, reading in source.readings(static))


def _merged_messages(source: Source, static: bool) -> Iterator[RosMessage]:
    return (replace(message, ahead_ns=source.ahead_ns) for message in source.messages(static))


def open_recording(
    inputs: Sequence[str | Path], parameters: Parameters | None = None, bin_format: str | None = None
) -> Recording:
    """Each input is `PATH`, or `name=PATH` for one vessel's. Inputs of one name are the parts of one recording."""
    parameters = parameters or Parameters()
    with ExitStack() as stack:
        opened = (_open(name, paths, parameters, bin_format, stack) for name, paths in _grouped(inputs))
        sources = list(itertools.chain.from_iterable(opened))
        vessels = [vessel for source in sources for vessel in source.settings]
        if repeated := {vessel for vessel in vessels if vessels.count(vessel) > 1}:
            raise InputError(
                f"several inputs hold a vessel called {min(repeated)}. Name each vessel, as in alpha=BAG bravo=BAG; "
                "for the parts of one bag, give their folder"
            )
        if len(vessels) > MAX_VESSELS:
            raise InputError(f"the inputs hold {len(vessels)} vessels; the limit is {MAX_VESSELS}")
        parameters.check_vessels(vessels)
        return Recording(sources, stack.pop_all())


def _grouped(inputs: Sequence[str | Path]) -> list[tuple[str | None, list[Path]]]:
    """Unnamed scan files are one vessel's sequence; each other unnamed input stands alone."""
    if not inputs:
        raise InputError(f"no input was given; it can be {_EXPECTED}")
    groups: dict[tuple[str | None, int], list[Path]] = {}
    for index, given in enumerate(inputs):
        name, text = split_name(given)
        path = Path(text).expanduser()
        if not text or not path.exists():
            raise InputError(f"{text or given} does not exist")
        path = path.parent if path.name == "metadata.yaml" else path
        together = name or path.suffix.lower() in scan_files.SUFFIXES
        groups.setdefault((name, -1 if together else index), []).append(path)
    return [(name, paths) for (name, _), paths in groups.items()]


def _open(
    name: str | None, paths: list[Path], parameters: Parameters, bin_format: str | None, stack: ExitStack
) -> Sequence[Source]:
    found = [_files(path) for path in paths]
    if len({kind for kind, _ in found}) > 1:
        raise InputError(f"the inputs of {name} are of different kinds; give each vessel one recording")
    kind, files = found[0][0], sorted({file for _, files in found for file in files}, key=_natural_order)
    if kind == "bag":
        if voyages := open_voyages(files, name, parameters):
            return voyages
        return [_bag_source(stack.enter_context(closing(bags.Bag(files, str(paths[0])))), name, parameters)]
    vessel = name or LONE_NAME
    if kind == "capture":
        return [captures.CaptureSource(files, vessel, parameters.settings(vessel))]
    return [scan_files.ScanFileSource(files, vessel, parameters.settings(vessel), bin_format)]


def _files(path: Path) -> tuple[str, list[Path]]:
    """The kind of input at `path`, and its files."""
    entries = [entry for entry in path.iterdir() if not entry.name.startswith(".")] if path.is_dir() else [path]
    for kind, suffixes in _KINDS.items():
        if files := [entry for entry in entries if entry.suffix.lower() in suffixes and entry.is_file()]:
            return kind, files
    held = ", ".join(sorted(entry.name for entry in entries)[:8]) or "nothing"
    raise InputError(f"{path} is not {_EXPECTED}" + (f". It holds {held}" if path.is_dir() else ""))


def _natural_order(path: Path) -> list[int | str]:
    """`bag_2` before `bag_10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def _bag_source(bag: bags.Bag, name: str | None, parameters: Parameters) -> BagSource:
    catalogue = Catalogue(bag.label, bag.types, _imu_samples(bag))
    namespaces = catalogue.select(name, parameters.settings(name or LONE_NAME).topics.lidar)
    bag.notes += [f"{bag.label} has no message on {topic}" for topic, kind in bag.silent.items() if kind in _SENSORS]
    settings = {vessel: parameters.settings(vessel) for vessel in namespaces}
    topics = {vessel: catalogue.choose(space, vessel, settings[vessel].topics) for vessel, space in namespaces.items()}
    static_topics = {vessel: catalogue.static_topics(space) for vessel, space in namespaces.items()}
    return BagSource(bag, settings, topics, static_topics)


def _imu_samples(bag: bags.Bag) -> dict[str, ImuSample]:
    samples = {}
    for topic in (topic for topic, kind in bag.types.items() if kind == cdr.IMU):
        _, _, data = next(bag.messages([topic]), (0, topic, b""))
        if (message := deserialize(as_ros2(bag, topic, data)[1], cdr.IMU)) is not None:
            samples[topic] = imu_sample(message)
    return samples
