"""Reads scans that are kept one to a file: .pcd, .npy and .bin."""

import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.ingest.clouds import check_point_count, faulty_scan, scan_from_fields
from marine_perception.io.sources import Arrival, Source
from marine_perception.readings import Scan
from marine_perception.settings import Settings

SUFFIXES = (".pcd", ".npy", ".bin")
_COLUMNS = ("x", "y", "z", "intensity")
_FLOATS = [(name, "<f4") for name in _COLUMNS]
BIN_FORMATS = {
    "kitti": np.dtype(_FLOATS),
    "pohang": np.dtype([*_FLOATS, ("time", "<u4"), ("reflectivity", "<u2"), ("ambient", "<u2"), ("range", "<u4")]),
}
_PERIOD_NS = 100_000_000
_FARTHEST_M = 1e5
_PCD_HEADER_BYTES = 16384


class ScanFileSource(Source):
    """One bad file among several is a blind scan; a lone one is an error."""

    def __init__(self, paths: Sequence[Path], vessel: str, settings: Settings, bin_format: str | None) -> None:
        super().__init__({vessel: settings}, len(paths))
        self._vessel, self._format = vessel, bin_format
        if len({path.with_suffix("") for path in paths}) < len(paths):
            raise InputError(f"{paths[0].parent} holds the same scans in several formats; give the files of one")
        stamps = [stamp for path in paths if (stamp := _stamp_in_name(path)) is not None]
        if len(stamps) < len(paths):
            stamps = [index * _PERIOD_NS for index in range(len(paths))]
        self._files = sorted(zip(stamps, paths, strict=True))
        self._check_one_is_readable()

    def readings(self, static: bool) -> Iterator[Arrival]:
        for stamp_ns, path in () if static else self._files:
            try:
                scan = read_scan(path, self._format, stamp_ns)
            except InputError as error:
                scan = faulty_scan(stamp_ns, str(error))
                self.notes.append(str(error))
            yield self._vessel, stamp_ns, scan

    def _check_one_is_readable(self) -> None:
        errors = []
        for _, path in self._files[:3]:
            try:
                read_scan(path, self._format)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0]


def read_scan(path: Path, bin_format: str | None = None, stamp_ns: int = 0) -> Scan:
    """One scan file. A `.bin` needs a `bin_format` from BIN_FORMATS."""
    try:
        if path.suffix.lower() == ".bin":
            fields = _bin_fields(path, bin_format)
        else:
            fields = _pcd_fields(path) if path.suffix.lower() == ".pcd" else _npy_fields(path)
        return scan_from_fields(fields, stamp_ns)
    except Exception as error:  # The parsers fail on bad bytes in many ways.
        raise InputError(f"{path} cannot be read: {error}") from error


def _stamp_in_name(path: Path) -> int | None:
    """A name that is a Unix time in s, ms, us or ns. A smaller number is only a counter."""
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", path.stem):
        return None
    stamps = (int(Decimal(path.stem) * scale) for scale in (10**9, 10**6, 10**3, 1))
    return next((stamp for stamp in stamps if 10**17 <= stamp < 2**31 * 10**9), None)


def _by_name(table: Array) -> dict[str, Array]:
    return {name.lower(): table[name] for name in table.dtype.names or ()}


def _bin_fields(path: Path, bin_format: str | None) -> dict[str, Array]:
    if bin_format not in BIN_FORMATS:
        flags = " or ".join(f"--format {name}" for name in BIN_FORMATS)
        raise InputError(f"a .bin file does not say how its records are laid out; add {flags}")
    record, size = BIN_FORMATS[bin_format], path.stat().st_size
    if not size or size % record.itemsize:
        raise InputError(f"its {size} bytes are not {bin_format} records of {record.itemsize} bytes")
    check_point_count(size // record.itemsize)
    fields = _by_name(np.fromfile(path, record))
    # Integers of another layout, read as floats, come out absurdly large or small.
    sizes = np.abs(np.stack([fields[axis] for axis in "xyz"]))
    absurd = np.isfinite(sizes) & ((sizes > _FARTHEST_M) | ((sizes > 0) & (sizes < 1e-30)))
    if np.count_nonzero(absurd) > 0.02 * np.count_nonzero(sizes):
        raise InputError(f"its values make no sense as {bin_format} records; check --format")
    return fields


def _npy_fields(path: Path) -> dict[str, Array]:
    table = np.lib.format.open_memmap(path, mode="r")
    if table.dtype.names:
        return _by_name(table)
    if table.ndim not in (2, 3) or not 3 <= table.shape[-1] <= 16 or table.dtype.kind not in "fiu":
        raise InputError(f"it holds {table.dtype} of shape {table.shape}, not rows of x, y, z and perhaps intensity")
    return {name: table[..., column] for column, name in enumerate(_COLUMNS[: table.shape[-1]])}


def _pcd_fields(path: Path) -> dict[str, Array]:
    from pypcd4 import Encoding, MetaData, PointCloud

    with path.open("rb") as file:
        text = re.match(rb"(?s).*?^DATA\s[^\n]*\n?", file.read(_PCD_HEADER_BYTES), re.MULTILINE)
        if not text:
            raise InputError("it has no PCD header that ends in a DATA line")
        header = MetaData.parse_header([line.strip() for line in text[0].decode("utf-8-sig").splitlines()])
        check_point_count(header.points)
        if header.data == Encoding.ASCII and header.points:
            file.seek(text.end())
            # pypcd4 splits at single spaces, and many writers end each row with one.
            table = np.loadtxt(itertools.islice(file, 2 * header.points), header.build_dtype(), ndmin=1)
        else:
            file.seek(0)
            table = PointCloud.from_fileobj(file).pc_data
    if table.size != header.points:
        raise InputError(f"its header promises {header.points} points and it holds {table.size}")
    return _by_name(table)
