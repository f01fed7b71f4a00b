"""`label`: proposes a recording's tracks for naming, and turns the names into a data set."""

import argparse
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from marine_perception.cli.run import add_input_options, check_clocks, open_inputs
from marine_perception.errors import InputError
from marine_perception.fleet import Fleet
from marine_perception.io.parameters import split_name
from marine_perception.io.topics import ROLES
from marine_perception.labelling.folder import NEEDS, Folder
from marine_perception.labelling.matching import Matches, match
from marine_perception.labelling.names import Row, read_names
from marine_perception.labelling.proposal import Proposal
from marine_perception.offline import replay

_UNITS = {"buoys": "points", "ships": "boxes", "partner": "clusters"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run it once to get the page and the names file, and again when the tracks are named."
    add_input_options(parser, required=False)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder that `train --data` takes")
    parser.add_argument("--names", type=Path, metavar="FILE", help="read the names here (default: DIR/names.csv)")


def execute(args: argparse.Namespace) -> None:
    folder = Folder(args.out)
    names = args.names or folder.names
    rows = read_names(names) if args.names or names.exists() else []
    if not folder.has_tracks:
        _find_tracks(folder, rows, args)
    proposal = folder.proposal()
    _check_source(proposal, args)
    matches = match(rows, proposal)
    folder.show(matches, proposal)
    if matches.named:
        _build(folder, matches, proposal, names)
    else:
        print(
            f"{len(proposal.things)} tracks, none named yet. Name them on the page, and save over the names file; "
            f"or fill in its `class` column.\n  Page:  {folder.page}\n  Names: {folder.names}\n"
            f"Then: marine-perception label --out {shlex.quote(str(args.out))}"
        )


def _find_tracks(folder: Folder, rows: list[Row], args: argparse.Namespace) -> None:
    if not args.inputs:
        raise InputError(f"{args.out} holds no tracks yet; give the recording: label INPUT --out {args.out}")
    if args.out.is_file() or args.out.resolve() in [Path(split_name(given)[1]).resolve() for given in args.inputs]:
        raise InputError(f"--out {args.out} is a file or an input; give the labels a folder of their own")
    if bare := [row for row in rows if not row.is_placed]:
        raise InputError(f"{bare[0].where} has only a track's number, which holds only in the folder that gave it")
    with open_inputs(args) as recording:
        check_clocks(recording)
        frames = replay(Fleet(recording.settings), recording.readings())
        shown = tqdm(frames, total=recording.scan_count, unit="scan", disable=None)
        folder.find_tracks(shown, recording.settings, _source(args))
    for note in recording.notes:
        _warn(note)


def _source(args: argparse.Namespace) -> dict[str, Any]:
    inputs = [f"{name or ''}={Path(path).resolve()}".removeprefix("=") for name, path in map(split_name, args.inputs)]
    options = {name: getattr(args, name) for name in ("params", *(f"{role}_topic" for role in ROLES))}
    return {"inputs": inputs, **options, "format": [args.format] if args.format else []}


def _check_source(proposal: Proposal, args: argparse.Namespace) -> None:
    for name, given in _source(args).items():
        if given and given != (stored := proposal.source.get(name, [])):
            raise InputError(
                f"the tracks in {args.out} were found with other {name}: {' '.join(stored) or 'none'}. To go on with "
                f"them, give only --out. To find them anew, choose another --out; --names carries the names over"
            )


def _build(folder: Folder, matches: Matches, proposal: Proposal, names: Path) -> None:
    summaries, empty = folder.build(matches.named, proposal, names)
    for row in matches.lost:
        _warn(f"{row.where}: no track is at that time and place, so the row is left out; a radius_m would mark it")
    for each in empty:
        _warn(f"{each.marks[0][0].where if each.marks else each.track}: no free return lies there; it labels nothing")
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(it.kind for it in matches.named).most_common())
    unnamed = len(proposal.things) - sum(len(each.numbers) for each in matches.named)
    print(f"Named: {kinds}. Unnamed, and so ignored: {unnamed}. The data set is in {folder.data}")
    for task, summary in summaries.items():
        if summary.held_out:
            print(
                f"  {task}: {summary.labels:,} {_UNITS[task]}; {summary.tracks} tracks, {summary.held_out} held out\n"
                f"    marine-perception train {task} --data {shlex.quote(str(folder.path))} --out my_{task}"
            )
        else:
            print(f"  {task}: too few tracks to hold one out; it needs {NEEDS[task]}")


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)
