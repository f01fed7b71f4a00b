"""`templates`: each partner's templates, from the sightings in a recording that GNSS confirms."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from marine_perception.cli.run import add_input_options, check_clocks, open_inputs
from marine_perception.errors import InputError
from marine_perception.fleet import Fleet
from marine_perception.io.recording import Recording
from marine_perception.io.templates import save_templates, template_path
from marine_perception.messages import Templates
from marine_perception.offline import replay
from marine_perception.partner.matcher import VIEWS


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the template files")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier templates in DIR")


def execute(args: argparse.Namespace) -> None:
    with open_inputs(args) as recording:
        paths = {vessel: template_path(args.out, vessel) for vessel in recording.vessels}
        _check(paths, args)
        check_clocks(recording)
        learned = _learn(recording)
    for note in recording.notes:
        print(f"warning: {note}", file=sys.stderr)
    if not learned:
        raise InputError(
            "no partner was confirmed, so there are no templates. The vessels must see each other for some seconds, "
            "best from under 25 m, with GNSS, an IMU and known mountings; `run` on this input says what is missing"
        )
    args.out.mkdir(parents=True, exist_ok=True)
    for vessel, path in paths.items():
        if vessel in learned:
            save_templates(path, learned[vessel])
        print(f"{vessel}: {_describe(learned[vessel]) if vessel in learned else 'never confirmed, so no templates'}")
    files = json.dumps([str(paths[vessel].resolve()) for vessel in sorted(learned)], ensure_ascii=False)
    print(f"\nName them in a parameter file:\n\n/**:\n  ros__parameters:\n    partner.templates: {files}")


def _check(paths: dict[str, Path], args: argparse.Namespace) -> None:
    if len(paths) < 2:
        raise InputError(
            f"the input holds one vessel, {next(iter(paths))}, and it takes the partner's GNSS to confirm a sighting: "
            "give a bag of the fleet, or NAME=BAG for each vessel"
        )
    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"{args.out} is a file; templates need a folder")
    for path in paths.values():
        if path.exists() and not args.overwrite:
            raise InputError(f"{path} exists; choose another folder, or ask to overwrite it (--overwrite)")


def _learn(recording: Recording) -> dict[str, Templates]:
    """Each partner's last templates; of several observers', those with the most views and then the most points."""
    latest: dict[tuple[str, str], Templates] = {}
    frames = replay(Fleet(recording.settings), recording.readings())
    for frame in tqdm(frames, total=recording.scan_count, unit="scan", disable=None):
        latest |= {(frame.vessel, templates.vessel): templates for templates in frame.messages["sightings"].learned}
    ranked = sorted(latest.values(), key=lambda templates: (len(np.unique(templates.view)), len(templates.xyz)))
    return {templates.vessel: templates for templates in ranked}


def _describe(templates: Templates) -> str:
    counts = dict(zip(VIEWS, np.bincount(templates.view, minlength=len(VIEWS)), strict=True))
    seen = ", ".join(f"{view} {count} points" for view, count in counts.items() if count)
    missing = ", ".join(view for view, count in counts.items() if not count)
    return f"{seen}; not seen: {missing}" if missing else seen
