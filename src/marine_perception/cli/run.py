"""`run`: the whole pipeline on a recording, with no ROS."""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from marine_perception.errors import InputError
from marine_perception.io.parameters import load_parameters, split_name
from marine_perception.io.recording import Recording, open_recording
from marine_perception.io.scan_files import BIN_FORMATS
from marine_perception.io.topics import ROLES

if TYPE_CHECKING:
    from marine_perception.fleet import Frame

_REASONS_SHOWN = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add_input_options(parser)
    add_run_options(parser)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """What `open_inputs` needs."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a ROS 1 or ROS 2 bag, a Velodyne .pcap, a .pcd, .npy or .bin file or a folder of them; "
        "NAME=INPUT for each vessel that recorded apart",
    )
    parser.add_argument("--format", choices=BIN_FORMATS, help="the record layout of .bin files")
    for role in ROLES:
        parser.add_argument(
            f"--{role}-topic", action="append", default=[], metavar="[NAME=]TOPIC", help=f"sets topics.{role}"
        )
    add_params_option(parser)


def add_params_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--params",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="a preset such as `paper`, or a ROS parameter file; repeat it to layer several",
    )


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """What `run_recording` needs."""
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.add_argument("--solo", action="store_true", help="each vessel alone, with no link")
    parser.add_argument(
        "--link-loss", type=_up_to(1), default=0.0, metavar="P", help="drop this share of link messages"
    )
    parser.add_argument("--link-delay", type=_up_to(3600), default=0.0, metavar="SECONDS", help="delay the rest")


def execute(args: argparse.Namespace) -> int:
    with open_inputs(args) as recording:
        if args.out.resolve() in [Path(split_name(given)[1]).resolve() for given in args.inputs]:
            raise InputError(f"--out {args.out} is an input; give the results a folder of their own")
        run_recording(recording, args.out, args)
    return 0


def open_inputs(args: argparse.Namespace) -> Recording:
    parameters = load_parameters(args.params)
    for role in ROLES:
        for given in getattr(args, f"{role}_topic"):
            vessel, topic = split_name(given)
            parameters = parameters.override({f"topics.{role}": topic}, vessel, f"--{role}-topic {given}")
    return open_recording(args.inputs, parameters, args.format)


def run_recording(recording: Recording, out: Path, options: argparse.Namespace) -> None:
    """Fills `out` and prints a summary."""
    from marine_perception.fleet import Fleet
    from marine_perception.io.results import REPORT, RESULTS, Recorder
    from marine_perception.offline import replay

    recorder = Recorder(out, options.overwrite, recording.settings)
    fleet = Fleet(recording.settings, solo=options.solo, link_loss=options.link_loss, link_delay_s=options.link_delay)
    for vessel, topics in recording.topics.items():
        if topics:
            print(f"{vessel}: " + ", ".join(f"{role} {topics.get(role, 'none')}" for role in ROLES))
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    with recorder:
        for frame in tqdm(replay(fleet, recording.readings()), total=recording.scan_count, unit="scan", disable=None):
            recorder.add(frame)
            tallies[frame.vessel].add(frame)
    for note in recording.notes:
        print(f"warning: {note}", file=sys.stderr)
    for vessel in recording.vessels:
        print(f"{vessel}: {tallies[vessel].describe()}")
    print(f"Results: {out / RESULTS}\nReport:  {out / REPORT}")


@dataclass
class _Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    most_obstacles: int = 0

    def add(self, frame: "Frame") -> None:
        self.statuses[frame.result.status] += 1
        self.reasons.update(frame.result.reasons)
        self.most_obstacles = max(self.most_obstacles, len(frame.result.obstacles))

    def describe(self) -> str:
        statuses = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common()) or "none"
        reasons = "".join(f"\n  {count} x {reason}" for reason, count in self.reasons.most_common(_REASONS_SHOWN))
        return f"scans: {statuses}; most obstacles at once: {self.most_obstacles}{reasons}"


def _up_to(largest: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 <= float(text) <= largest:
            raise argparse.ArgumentTypeError(f"{text} is not from 0 to {largest:g}")
        return float(text)

    return number
