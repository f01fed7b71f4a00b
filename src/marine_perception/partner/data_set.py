"""Labelled clusters on disk, for fine-tuning the matcher: a folder of `.partner.npz` files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from marine_perception.arrays import Points
from marine_perception.errors import InputError

FORMAT_VERSION = 1
SUFFIX = ".partner.npz"


class Sighted(NamedTuple):
    """One thing in one scan."""

    xyz: Points
    """In the observer's level frame."""
    track: int
    is_partner: bool
    held_out: bool


def write_sighted(folder: Path, name: str, sighted: Sequence[Sighted]) -> None:
    rows = np.array([(len(each.xyz), *each[1:]) for each in sighted])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{name}{SUFFIX}").open("xb") as file:
        np.savez(file, format_version=FORMAT_VERSION, xyz=np.concatenate([each.xyz for each in sighted]), rows=rows)


def read_sighted(folder: Path) -> Iterator[Sighted]:
    if not (paths := sorted(folder.glob(f"[!.]*{SUFFIX}"))):
        raise InputError(f"{folder} is not a data set that `label` made: it holds no {SUFFIX} file")
    for path in paths:
        try:
            with path.open("rb") as file, np.load(file) as data:
                if (version := int(data["format_version"])) != FORMAT_VERSION:
                    raise InputError(f"{path} has format {version}; this release reads format {FORMAT_VERSION}")
                xyz, (counts, tracks, partners, held) = data["xyz"], data["rows"].T.tolist()
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged") from error
        clusters = (cluster.copy() for cluster in np.split(xyz, np.cumsum(counts)[:-1]))
        yield from map(Sighted, clusters, tracks, map(bool, partners), map(bool, held))
