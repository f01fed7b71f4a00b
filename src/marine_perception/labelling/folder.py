"""The folder that `label` fills, and `train --data` takes."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from marine_perception.errors import InputError
from marine_perception.fleet import Frame
from marine_perception.labelling import pictures
from marine_perception.labelling.data_set import Summary, write_data_sets
from marine_perception.labelling.following import Follower
from marine_perception.labelling.matching import Matches, Named, present_rows
from marine_perception.labelling.names import write_names
from marine_perception.labelling.page import write_page
from marine_perception.labelling.proposal import FILE, Proposal, read_json, write_json
from marine_perception.labelling.scans import write_scans
from marine_perception.labelling.things import propose
from marine_perception.settings import Settings

NEEDS = {
    "buoys": "two buoys of one kind",
    "ships": "two boats or ships that each gave 20 returns in a scan",
    "partner": "two tracks named usv that each gave 10 returns in a scan",
}
"""So that one track can be held out."""
_PICTURES, _ABOUT = "pictures.json", "about.json"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.names, self.page = path, path / "names.csv", path / "label.html"
        self.tracks, self.data = path / "tracks", path / "data"

    @property
    def has_tracks(self) -> bool:
        return (self.tracks / FILE).is_file()

    def find_tracks(self, frames: Iterable[Frame], settings: Mapping[str, Settings], source: dict[str, Any]) -> None:
        if taken := [path for path in (self.tracks, self.data, self.page) if path.exists()]:
            raise InputError(f"{taken[0]} exists, and would be replaced; choose another --out")
        follower, first = Follower(settings), next(iter(settings.values()))
        with _whole(self.tracks) as unfinished:
            write_scans(unfinished, map(follower.follow, frames))
            if not any(unfinished.iterdir()):
                raise InputError("the input holds no scan")
            things = propose(follower.tracks(), first.perception.scale)
            proposal = Proposal(unfinished, source, list(settings), first.perception.scale, first.ships.view, things)
            write_json(unfinished / _PICTURES, pictures.draw(proposal))
            proposal.save()

    def proposal(self) -> Proposal:
        return Proposal.load(self.tracks)

    def show(self, matches: Matches, proposal: Proposal) -> None:
        """Writes the page, and the names file if there is none."""
        rows = present_rows(matches, proposal)
        if not self.names.exists():
            write_names(self.names, rows)
        write_page(self.page, rows, proposal, read_json(self.tracks / _PICTURES))

    def build(self, named: list[Named], proposal: Proposal, names: Path) -> tuple[dict[str, Summary], list[Named]]:
        """Replaces the data set, which follows from the tracks and the names alone."""
        if self.data.exists() and not (self.data / _ABOUT).exists():
            raise InputError(f"{self.data} was not made by `label`, and would be replaced; move it away")
        if model := next(self.data.rglob("*.onnx"), None):
            raise InputError(f"{model} lies in the data set, which would be replaced; move it away")
        with _whole(self.data) as unfinished:
            summaries, empty = write_data_sets(named, proposal, unfinished)
            files = {
                self.names.name if path.samefile(self.names) else str(path.resolve()) for path in (self.names, names)
            }
            digests = {name: _digest(self.path / name) for name in sorted(files)}
            models = {name: asdict(summary) for name, summary in summaries.items()}
            write_json(
                unfinished / _ABOUT,
                {"names": digests, "digest": _digest(names), "view": proposal.view, "models": models},
            )
        return summaries, empty

    def about(self, task: str) -> dict[str, Any]:
        """The data set's `view`, `digest` and `summary` for that model, if it is up to date and enough to train on."""
        again = f"run `marine-perception label --out {self.path}`"
        if not (self.data / _ABOUT).exists():
            raise InputError(f"{self.path} has no data set yet: name its tracks in {self.page.name}, then {again}")
        about = read_json(self.data / _ABOUT)
        for name, digest in about["names"].items():
            if (path := self.path / name).exists() and _digest(path) != digest:
                named = "" if path == self.names else f" with --names {path}"
                raise InputError(f"{path} has changed since the data set was made; {again}{named}")
        if not (summary := Summary(**about["models"][task])).held_out:
            raise InputError(f"{self.path} has too few tracks to hold one out: `train {task}` needs {NEEDS[task]}")
        return about | {"summary": summary}


@contextmanager
def _whole(folder: Path) -> Iterator[Path]:
    """A folder that takes the place of `folder` only once it is finished."""
    unfinished = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    try:
        yield unfinished
        shutil.rmtree(folder, ignore_errors=True)
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
