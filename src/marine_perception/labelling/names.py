"""The names file: a CSV table with a row for each track, and for each place that the user has marked.

A row finds its track by a time and a place, so it outlives the track's number.
"""

import csv
import difflib
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from marine_perception.buoys.scans import CLASSES
from marine_perception.errors import InputError
from marine_perception.labelled import SHIP_CLASSES

FORMAT_VERSION = 1
BUOYS = CLASSES[1:]
BACKGROUND = ("shore", "other", "clutter")
KINDS = (*BUOYS, "usv", *SHIP_CLASSES, *BACKGROUND)
DAY_S = 86_400
"""Times count from midnight UTC: a spreadsheet would round a whole stamp."""

_BOUNDS = {
    "time_s": (0, 1e10),
    "x_m": (-2e4, 2e4),
    "y_m": (-2e4, 2e4),
    "radius_m": (0.05, 1000),
    "length_m": (0.05, 500),
    "width_m": (0.05, 150),
    "yaw_deg": (-360, 360),
}
COLUMNS = ("track", "class", "guess", "vessel", *_BOUNDS, "format_version")
_BY_STEM = {column.split("_")[0]: column for column in COLUMNS}
_HEADING = re.compile(r"([a-z]+)(_?(m|s|deg|version))?")
_PLACE = ("time_s", "x_m", "y_m")


@dataclass(frozen=True)
class Row:
    track: str
    """Rows that share it are one thing."""
    kind: str = ""
    """Empty while it is unnamed."""
    vessel: str = ""
    numbers: Mapping[str, float] = field(default_factory=dict)
    """By column, those that are filled in."""
    guess: str = ""
    where: str = ""

    @property
    def is_placed(self) -> bool:
        return "time_s" in self.numbers

    @property
    def is_marked(self) -> bool:
        """Whether it stands for a place, and not for a track."""
        return "radius_m" in self.numbers

    def cells(self) -> dict[str, str]:
        words = {"track": self.track, "class": self.kind, "guess": self.guess, "vessel": self.vessel}
        numbers = {column: f"{value:.2f}" for column, value in self.numbers.items()}
        return dict.fromkeys(COLUMNS, "") | words | numbers | {"format_version": str(FORMAT_VERSION)}


def write_names(path: Path, rows: Iterable[Row]) -> None:
    """`path` must be new."""
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(row.cells() for row in rows)


def read_names(path: Path) -> list[Row]:
    """The rows that name something. Other columns, and whatever stands above the headings, are ignored."""
    if not path.is_file():
        raise InputError(f"there is no names file {path}")
    lines = list(io.StringIO(path.read_text(encoding="utf-8-sig", errors="replace")))
    first, delimiter, columns = _headings(lines, path)
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    try:
        for cells in reader:
            where = f"{path}, line {first + 1 + reader.line_num}"
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise InputError(f"{where} has more cells than there are headings; write decimals with a point")
            if _columns(cells) != columns and not re.match(r"#(\s|$)", "".join(cells[:1])):
                rows.append(_row(dict(zip(columns, map(str.strip, cells), strict=False)), where))
    except csv.Error as error:
        raise InputError(f"{path}, line {first + 1 + reader.line_num}: a quotation mark is misplaced") from error
    return _named(rows)


def _headings(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            columns = _columns(line.split(delimiter))
            if "track" in columns and "class" in columns:
                if twice := [column for column in COLUMNS if columns.count(column) > 1]:
                    raise InputError(f"{path}, line {number + 1}: two columns are headed {twice[0]}")
                return number, delimiter, columns
    raise InputError(f"{path} has no line with the headings `track` and `class`; save it as CSV in UTF-8")


def _columns(cells: list[str]) -> list[str]:
    found = (_HEADING.fullmatch(_word(cell)) for cell in cells)
    return [_BY_STEM.get(match[1], "") if match else "" for match in found]


def _word(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def _row(cells: Mapping[str, str], where: str) -> Row:
    if not re.fullmatch(rf"(0*{FORMAT_VERSION}([.,]0*)?)?", version := cells.get("format_version", "")):
        raise InputError(f"{where} has format_version {version}; this release reads version {FORMAT_VERSION}")
    track = re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", cells.get("track", "").lower())
    kind = _kind(cells.get("class", ""), where)
    numbers = {column: _number(cells[column], column, where) for column in _BOUNDS if cells.get(column)}
    missing = [column for column in _PLACE if column not in numbers]
    if kind and missing and (len(missing) < len(_PLACE) or "radius_m" in numbers or not track.isdecimal()):
        raise InputError(f"{where} has no {missing[0]}: a row needs time_s, x_m and y_m, or only a track's number")
    return Row(track or where, kind, cells.get("vessel", ""), numbers, where=where)


def _kind(text: str, where: str) -> str:
    word = _word(text)
    if word in ("", "unknown"):
        return ""
    if word not in KINDS:
        close = [kind for kind in KINDS if word in kind.split("_")] or difflib.get_close_matches(word, KINDS, n=1)
        hint = f"Did you mean {' or '.join(close)}? " if close else ""
        raise InputError(f"{where}: unknown class {text!r}. {hint}The classes are {', '.join(KINDS)}")
    return word


def _number(text: str, column: str, where: str) -> float:
    low, high = _BOUNDS[column]
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{where}: the comma in {column} {text!r} could mean decimals or thousands; leave it out")
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{where}: {column} must be a plain number such as 1234.5, not {text!r}") from None
    if not low <= value <= high:
        raise InputError(f"{where}: {column} is {text}, but must be from {low:g} to {high:g}")
    return value


def _named(rows: list[Row]) -> list[Row]:
    """A class on one row of a thing holds for all its rows."""
    first: dict[str, Row] = {}
    for row in rows:
        if row.kind and (other := first.setdefault(row.track, row)).kind != row.kind:
            raise InputError(f"{row.where} calls track {row.track} {row.kind}, but {other.where} calls it {other.kind}")
    return [
        row if row.kind else _row(row.cells() | {"class": first[row.track].kind}, row.where)
        for row in rows
        if row.track in first
    ]
