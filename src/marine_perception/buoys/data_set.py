"""Labelled scans on disk: a folder with a `.buoys.npz` file for each passage, one vessel's scans in order."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.scans import CLASSES, UNLABELLED, BuoyScan, LabelledBuoys
from marine_perception.errors import InputError

FORMAT_VERSION = 1
SUFFIX = ".buoys.npz"
_PER_SCAN = {"time_s": (), "travel": (3,), "lidar_height_m": (), "points": (), "vessels": ()}
_PER_POINT = {"xyz": (3,), "solid": (), "source": (), "cluster": (), "label": (), "track": ()}
_WHOLE = ("points", "vessels", "source", "cluster", "label", "track")


def write_passage(folder: Path, name: str, passage: Sequence[LabelledBuoys]) -> Path:
    """Writes one or more scans to a new file, which appears whole or not at all."""
    path, scans = folder / f"{name}{SUFFIX}", [each.scan for each in passage]
    if path.exists():
        raise InputError(f"{path} exists, and a data set is never overwritten")
    arrays = {key: np.array([getattr(scan, key) for scan in scans]) for key in ("time_s", "travel", "lidar_height_m")}
    arrays["points"], arrays["vessels"] = np.array([(len(scan.xyz), len(scan.observers)) for scan in scans]).T
    for key in ("observers", *_PER_POINT):
        arrays[key] = np.concatenate([getattr(each, key) for each in (passage if key in ("label", "track") else scans)])
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, format_version=FORMAT_VERSION, **arrays)  # type: ignore[arg-type]
    return partial.rename(path)


def passage_files(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.glob(f"[!.]*{SUFFIX}"))):
        raise InputError(f"{folder} is not a buoy data set: it holds no {SUFFIX} file")
    return paths


def read_passage(path: Path) -> list[LabelledBuoys]:
    data = _read_arrays(path)
    if fault := _misshapen(data) or _out_of_bounds(data):
        raise InputError(f"{path} is damaged: {fault}")
    kinds = {key: np.int32 if key in _WHOLE else np.float32 for key in _PER_POINT}
    columns = [np.split(data[key].astype(kind), np.cumsum(data["points"])[:-1]) for key, kind in kinds.items()]
    observers = np.split(data["observers"].astype(float), np.cumsum(data["vessels"])[:-1])
    poses = zip(data["time_s"].tolist(), data["travel"].astype(float), data["lidar_height_m"].tolist(), strict=True)
    return [
        LabelledBuoys(BuoyScan(time_s, travel, height_m, places, *points), label, track)
        for (time_s, travel, height_m), places, *points, label, track in zip(poses, observers, *columns, strict=True)
    ]


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file:
            data = dict(np.load(file))
        version = int(data["format_version"])
    except (BadZipFile, ZlibError, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged or is not a passage of a buoy data set") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format {version}; this release reads format {FORMAT_VERSION}")
    return data


def _misshapen(data: dict[str, Array]) -> str:
    for key in (*_PER_SCAN, *_PER_POINT, "observers"):
        kinds, wanted = ("iu", "whole") if key in _WHOLE else ("iuf", "finite")
        if key not in data or data[key].dtype.kind not in kinds or not np.isfinite(data[key]).all():
            return f"`{key}` is missing, or not all {wanted} numbers"
    shapes = {key: (data["time_s"].size, *shape) for key, shape in _PER_SCAN.items()}
    shapes |= {key: (int(data["points"].sum()), *shape) for key, shape in _PER_POINT.items()}
    shapes["observers"] = (int(data["vessels"].sum()), 2)
    wrong = (f"`{key}` must have the shape {shape}" for key, shape in shapes.items() if data[key].shape != shape)
    return next(wrong, "")


def _out_of_bounds(data: dict[str, Array]) -> str:
    counts = data["points"]
    if not len(counts) or counts.min() < 0:
        return "it has no scans, or a negative number of `points`"
    bounds = {
        "source": (0, np.repeat(data["vessels"], counts) - 1),
        "cluster": (-1, 1_000_000),
        "label": (UNLABELLED, len(CLASSES) - 1),
        "solid": (0, 1.001),  # ONNX Runtime's sigmoid can pass 1 by a rounding error.
    }
    wrong = (key for key, (low, high) in bounds.items() if ((data[key] < low) | (data[key] > high)).any())
    return next((f"a `{key}` is out of bounds" for key in wrong), "")
