"""Labelled scans on disk, in OpenPCDet's layout for custom data, with what that has no room for beside it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from marine_perception.arrays import Array, Boxes
from marine_perception.errors import InputError
from marine_perception.labelled import SHIP_CLASSES, LabelledScan
from marine_perception.ships.overlap import points_in_boxes

FORMAT_VERSION = 1
CLASSES_FILE = "classes.txt"
MARGIN_M = 0.2
"""Returns scatter about a hull's side, so a box counts those just outside it too."""

_SUFFIXES = {"points": "npy", "labels": "txt", "extras": "json", "ImageSets": "txt"}
_MEASURES = ("returns", "occlusion", "truncation")
_FIELD = re.compile(r"""[^\s,;"']+""")
_COMMENT = re.compile(r"#+(\s.*|$)")
"""With no space after it, a # may be a spreadsheet's #N/A, whose box must not vanish unremarked."""


class Labels(NamedTuple):
    boxes: Boxes
    kinds: tuple[str, ...]
    places: tuple[str, ...]
    """The file and line of each."""


class DataSet(Sequence[LabelledScan]):
    """One split. A scan is read when it is asked for, and comes with z measured from the water."""

    def __init__(self, folder: Path, split: str = "train") -> None:
        self.folder, self.split = Path(folder), split
        listing = self.path("ImageSets", split)
        if not listing.is_file():
            raise InputError(f"{listing} is missing; a data set has points/N.npy, labels/N.txt and ImageSets/*.txt")
        self.names = [line for _, line in _lines(listing)]
        if not self.names:
            raise InputError(f"{listing} names no scan")

    def __len__(self) -> int:
        return len(self.names)

    @overload
    def __getitem__(self, index: int) -> LabelledScan: ...

    @overload
    def __getitem__(self, index: slice) -> list[LabelledScan]: ...

    def __getitem__(self, index: int | slice) -> LabelledScan | list[LabelledScan]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        name = self.names[index]
        (xyz, intensity), (boxes, kinds, _) = self.points(name), self.labels(name)
        lidar_m, weather, measures = self.extras(name, boxes)
        if (unknown := np.isnan(measures[:, 0])).any():
            measures[unknown] = count_returns(xyz, boxes[unknown])[:, None] * (1, 0, 0)
        if lidar_m is None:
            lidar_m = np.array([0.0, 0.0, -self._water_z])
            xyz[:, 2] += lidar_m[2]
            boxes[:, 2] += lidar_m[2]
        returns, occlusion, truncation = measures.T
        return LabelledScan(xyz, intensity, lidar_m, boxes, kinds, returns.astype(int), occlusion, truncation, weather)

    @cached_property
    def declared_classes(self) -> tuple[str, ...]:
        path = self.folder / CLASSES_FILE
        return tuple(dict.fromkeys(line for _, line in _lines(path))) if path.exists() else ()

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those of `classes.txt`, or else those that the split's labels use."""
        return self.declared_classes or in_order(kind for name in self.names for kind in self.labels(name).kinds)

    def path(self, part: str, name: str) -> Path:
        return _path(self.folder, part, name)

    def points(self, name: str) -> tuple[Array, Array]:
        """As stored, less the rays with no return. Intensity is 0 where there is no fourth column."""
        path = self.path("points", name)
        try:
            table = np.asarray(np.load(path), np.float32)
        except (OSError, ValueError, TypeError, EOFError) as error:
            raise InputError(f"{path} is no NumPy array of numbers: {error}") from error
        if table.ndim != 2 or table.shape[1] < 3 or (len(table) in (3, 4) and table.shape[1] > 16):
            raise InputError(f"{path} has the shape {table.shape}; it needs a row of x, y, z, intensity for each point")
        table = table if np.isfinite(table).all() else table[np.isfinite(table[:, :4]).all(axis=1)]
        return table[:, :3].copy(), table[:, 3].copy() if table.shape[1] > 3 else np.zeros(len(table), np.float32)

    def labels(self, name: str) -> Labels:
        """As stored."""
        rows = [(place, *_label(place, line)) for place, line in _lines(self.path("labels", name))]
        places, boxes, kinds = zip(*rows, strict=True) if rows else ((), (), ())
        return Labels(np.array(boxes, np.float32).reshape(-1, 7), kinds, places)

    def extras(self, name: str, boxes: Boxes) -> tuple[Array | None, str, Array]:
        """The LiDAR's place, the weather, and for each box a row of returns, occlusion and truncation.

        A row belongs to the box that it was measured for, so it is NaN for a label that was since added or moved.
        """
        path, measures = self.path("extras", name), np.full((len(boxes), 3), np.nan)
        if not path.exists():
            return None, "clear", measures
        try:
            extras = json.loads(path.read_bytes())
            if (version := extras["format_version"]) != FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}; this release reads version {FORMAT_VERSION}")
            for ship in extras["ships"]:
                measures[np.abs(boxes - ship["box"]).max(axis=1) < 0.01] = [ship[key] for key in _MEASURES]
            return np.array(extras["lidar_m"], float).reshape(3), str(extras["weather"]), measures
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error!r}); mend it or remove it") from error

    @cached_property
    def _water_z(self) -> float:
        """A scan with no extras has the LiDAR at its origin, and the water where the split's boxes stand."""
        bare = [self.labels(name).boxes for name in self.names if not self.path("extras", name).exists()]
        boxes = np.concatenate(bare)
        return round(float(np.median(boxes[:, 2] - boxes[:, 5] / 2)), 1) if len(boxes) else 0.0


def write_scan(folder: Path, name: str, scan: LabelledScan) -> None:
    """`scan` has z from the water. A scan of that name is never replaced."""
    if wrong := [kind for kind in scan.kinds if not _FIELD.fullmatch(kind) or "#" in kind]:
        raise InputError(f"the class {wrong[0]!r} cannot be stored: use letters, digits and _")
    points, labels, extras = (_new(folder, part, name) for part in ("points", "labels", "extras"))
    boxes = scan.boxes.astype(float).round(4).tolist()
    measured = zip(boxes, scan.returns.tolist(), scan.occlusion.tolist(), scan.truncation.tolist(), strict=True)
    ships = [dict(zip(("box", *_MEASURES), row, strict=True)) for row in measured]
    about: dict[str, Any] = {"lidar_m": scan.lidar_m.tolist(), "weather": scan.weather, "ships": ships}
    np.save(points, np.column_stack([scan.xyz, scan.intensity]).astype(np.float32))
    _write_lines(labels, (" ".join([*map(str, box), kind]) for box, kind in zip(boxes, scan.kinds, strict=True)))
    extras.write_text(json.dumps({"format_version": FORMAT_VERSION} | about))


def write_split(folder: Path, split: str, names: Iterable[str]) -> None:
    _write_lines(_new(folder, "ImageSets", split), names)


def write_classes(folder: Path, classes: Iterable[str]) -> None:
    _write_lines(Path(folder, CLASSES_FILE), classes)


def count_returns(xyz: Array, boxes: Boxes) -> Array:
    return np.bincount(points_in_boxes(xyz, boxes, MARGIN_M) + 1, minlength=len(boxes) + 1)[1:]


def in_order(kinds: Iterable[str]) -> tuple[str, ...]:
    """Each once: the shipped classes in their own order, then any others by the alphabet."""
    used = set(kinds)
    return (*(kind for kind in SHIP_CLASSES if kind in used), *sorted(used.difference(SHIP_CLASSES)))


def _path(folder: Path, part: str, name: str) -> Path:
    return Path(folder, part, f"{name}.{_SUFFIXES[part]}")


def _new(folder: Path, part: str, name: str) -> Path:
    path = _path(folder, part, name)
    if path.exists():
        raise InputError(f"{path} exists; remove it, or choose another folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """The lines that hold more than a comment, each with its place."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    for number, line in enumerate(text.splitlines(), 1):
        if _FIELD.search(content := _COMMENT.sub("", line).strip()):
            yield f"{path}, line {number}", content


def _label(place: str, line: str) -> tuple[list[float], str]:
    *numbers, kind = _FIELD.findall(line)
    try:
        box = [float(number) for number in numbers]
    except ValueError:
        box = []
    if len(box) != 7 or not (kind[0].isalpha() or kind.isdigit()):
        raise InputError(
            f"{place}: expected `x y z length width height yaw class`, with decimal points and a class of one word, "
            f"not {line[:120]!r}"
        )
    if not all(abs(number) < 1e9 for number in box) or min(box[3:6]) <= 0:
        raise InputError(f"{place}: a box needs finite numbers, and a length, width and height above 0")
    return box, kind
