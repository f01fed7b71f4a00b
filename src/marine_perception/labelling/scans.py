"""Scans with the track of each point, kept on disk so that naming needs neither the bag nor memory for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array, Labels, Vector3
from marine_perception.buoys.data_set import SUFFIX, passage_files, read_passage, write_passage
from marine_perception.buoys.scans import UNLABELLED, BuoyScan, LabelledBuoys
from marine_perception.errors import InputError
from marine_perception.geometry import planar_rotation

EARTH = -1
"""The `frame` of a scan with a position."""
_MOST_SCANS, _MOST_POINTS = 300, 1_500_000
"""In one file, and so in memory."""


@dataclass(frozen=True, eq=False)
class TrackedScan:
    vessel: int
    """An index into the recording's vessels."""
    frame: int
    """What `ground` refers to: `EARTH`, or else the vessel itself."""
    ground: Vector3
    """x, y and yaw of the level frame on the map."""
    scan: BuoyScan
    track: Labels
    """Of each point, by a number that no other vessel uses; 0 for none."""

    def to_map(self, level_xy: Array) -> Array:
        return level_xy @ planar_rotation(self.ground[2]).T + self.ground[:2]

    def from_map(self, xy: Array) -> Array:
        return (xy - self.ground[:2]) @ planar_rotation(self.ground[2])


def write_scans(folder: Path, scans: Iterable[TrackedScan]) -> None:
    waiting: dict[int, list[TrackedScan]] = {}
    for count, each in enumerate(scans):
        passage = waiting.setdefault(each.vessel, [])
        passage.append(each)
        if len(passage) >= _MOST_SCANS or sum(len(it.track) for it in passage) >= _MOST_POINTS:
            _write(folder, f"{each.vessel}-{count:08}", waiting.pop(each.vessel))
    for vessel, passage in waiting.items():
        _write(folder, f"{vessel}-last", passage)


def read_passages(folder: Path) -> Iterator[list[TrackedScan]]:
    """One vessel's after another's, each in order."""
    for path in passage_files(folder):
        passage, poses = read_passage(path), path.with_name(path.name.replace(SUFFIX, ".npy"))
        try:
            rows = np.load(poses).reshape(len(passage), 5)
        except (ValueError, EOFError) as error:
            raise InputError(f"{poses} is damaged; label the recording again, in another folder") from error
        yield [
            TrackedScan(int(row[0]), int(row[1]), row[2:], each.scan, each.track)
            for row, each in zip(rows, passage, strict=True)
        ]


def read_scans(folder: Path) -> Iterator[TrackedScan]:
    return (each for passage in read_passages(folder) for each in passage)


def members(owner: Array) -> Iterator[tuple[int, Array]]:
    """Each value of `owner` above 0, with the indices that hold it."""
    order = np.flatnonzero(owner > 0)
    order = order[np.argsort(owner[order], kind="stable")]
    values, starts = np.unique(owner[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)


def _write(folder: Path, name: str, passage: list[TrackedScan]) -> None:
    unlabelled = [LabelledBuoys(it.scan, np.full(len(it.track), UNLABELLED, np.int8), it.track) for it in passage]
    write_passage(folder, name, unlabelled)
    np.save(folder / f"{name}.npy", [(each.vessel, each.frame, *each.ground) for each in passage])
