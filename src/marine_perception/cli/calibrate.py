"""`calibrate`: a vessel's parameter file, from a bag."""

import argparse
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from marine_perception.calibration import vessel_file
from marine_perception.calibration.estimate import calibrate
from marine_perception.cli.run import add_input_options, open_inputs
from marine_perception.errors import InputError
from marine_perception.io.recording import Recording
from marine_perception.readings import Reading, StaticTransform


def configure(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the vessel's file; it must be new")
    parser.add_argument("--start", type=float, default=0.0, metavar="SECONDS", help="leave out this much at the start")


def execute(args: argparse.Namespace) -> None:
    if args.out.exists() or args.out.is_symlink():
        raise InputError(f"{args.out} exists, and is never replaced; name a new file, and give the old one as --params")
    with open_inputs(args) as recording:
        vessel, *others = recording.vessels
        if others:
            raise InputError(f"the input holds {', '.join(recording.vessels)}; calibrate one, as in {vessel}=BAG")
        settings = recording.settings[vessel]
        calibration = calibrate(_readings(recording, args.start), settings)
    for note in recording.notes:
        print(f"warning: {note}", file=sys.stderr)
    proposal = vessel_file.propose(calibration, settings)
    print(f"{vessel}, from {calibration.duration_s:.0f} s. Each +- is three standard deviations.")
    print("\n".join(f"  {line}" for line in proposal.lines))
    if all(math.isinf(estimate.bound) for estimate in calibration.estimates.values()):
        raise InputError("the bag shows nothing of the mounting, so no file was written")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    topics = {role: topic.removeprefix(f"/{vessel}/") for role, topic in recording.topics[vessel].items()}
    vessel_file.write(args.out, proposal, settings, topics)
    print(f"Wrote {args.out}")


def _readings(recording: Recording, start_s: float) -> Iterator[Reading]:
    start_ns = recording.first_ns() + start_s * 1e9
    for _, arrival_ns, reading in recording.readings():
        if arrival_ns >= start_ns or isinstance(reading, StaticTransform):
            yield reading
