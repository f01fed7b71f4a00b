"""`run`: the whole pipeline on a recording, with no ROS."""

import argparse
import math
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from marine_perception.errors import InputError
from marine_perception.io.parameters import Parameters, load_parameters, split_name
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


def add_input_options(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    """What `open_inputs` needs."""
    parser.add_argument(
        "inputs",
        nargs="+" if required else "*",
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
    parser.add_argument("--bag", action="store_true", help="also write the results as a bag, for Foxglove or RViz")
    for edge in ("start", "end"):
        parser.add_argument(
            f"--{edge}",
            type=_instant,
            metavar="TIME",
            help=f"{edge} the results here: seconds into the input, or a UTC date and time",
        )
    parser.add_argument("--solo", action="store_true", help="each vessel alone, with no link")
    parser.add_argument(
        "--link-loss", type=_up_to(1), default=0.0, metavar="P", help="drop this share of link messages"
    )
    parser.add_argument("--link-delay", type=_up_to(3600), default=0.0, metavar="SECONDS", help="delay the rest")


def execute(args: argparse.Namespace) -> int:
    with open_inputs(args) as recording:
        if args.out.resolve() in [Path(split_name(given)[1]).resolve() for given in args.inputs]:
            raise InputError(f"--out {args.out} is an input; give the results a folder of their own")
        if not args.solo:
            check_clocks(recording)
        run_recording(recording, args.out, args)
    return 0


def open_inputs(args: argparse.Namespace) -> Recording:
    return open_recording(args.inputs, load_input_parameters(args), args.format)


def check_clocks(recording: Recording) -> None:
    """To be called before vessels that recorded apart are run together."""
    if len(recording.sources) > 1:
        from marine_perception.calibration.recorders import check_recorders

        check_recorders(recording)


def load_input_parameters(args: argparse.Namespace) -> Parameters:
    parameters = load_parameters(args.params)
    for role in ROLES:
        for given in getattr(args, f"{role}_topic"):
            vessel, topic = split_name(given)
            parameters = parameters.override({f"topics.{role}": topic}, vessel, f"--{role}-topic {given}")
    return parameters


def run_recording(recording: Recording, out: Path, options: argparse.Namespace) -> None:
    """Fills `out` and prints a summary."""
    from marine_perception.io.results import BAG, REPORT, RESULTS, TRACKS, Recorder

    recorder = Recorder(out, options.overwrite, recording.settings, bag=options.bag)
    frames = _frames(recording, options)
    for vessel, topics in recording.topics.items():
        if topics:
            print(f"{vessel}: " + ", ".join(f"{role} {topics.get(role, 'none')}" for role in ROLES))
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    with _termination_as_interrupt(), recorder:
        for frame in frames:
            recorder.add(frame)
            tallies[frame.vessel].add(frame)
        if not tallies and (options.start or options.end):
            raise InputError("the input has no scan between --start and --end")
    for note in recording.notes:
        print(f"warning: {note}", file=sys.stderr)
    for vessel in recording.vessels:
        print(f"{vessel}: {tallies[vessel].describe()}")
    print(f"Results: {out / RESULTS}\nTracks:  {out / TRACKS}" + f"\nBag:     {out / BAG}" * options.bag)
    print(f"Report:  {out / REPORT}")


def _frames(recording: Recording, options: argparse.Namespace) -> Iterable["Frame"]:
    from marine_perception import offline

    if recording.voyage and (options.link_loss or options.link_delay):
        raise InputError(
            "a voyage record holds what the radio really delivered; leave out --link-loss and --link-delay"
        )
    window = None
    if options.start or options.end:
        first_ns = recording.first_ns()
        window = offline.Window(
            options.start(first_ns) if options.start else 0, options.end(first_ns) if options.end else math.inf
        )
        if window.end_ns <= window.start_ns:
            raise InputError("--end is not after --start")
    frames = offline.run(
        recording, window, solo=options.solo, link_loss=options.link_loss, link_delay_s=options.link_delay
    )
    return tqdm(frames, total=None if window else recording.scan_count or None, unit="scan", disable=None)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """So that a run that is told to stop still closes its bag and writes its report."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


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


def _instant(text: str) -> Callable[[int], int]:
    """From the time of the input's first reading to that of the instant, both in nanoseconds."""
    with suppress(ValueError):
        if 0 <= (seconds := float(text)) < 1e9:
            return lambda first_ns: first_ns + round(seconds * 1e9)
    try:
        when = datetime.fromisoformat(text.strip().removesuffix("Z"))
    except ValueError:
        expected = "neither seconds from the input's start nor a time such as 2026-09-21T14:05:00Z"
        raise argparse.ArgumentTypeError(f"{text} is {expected}") from None
    return lambda _: round(when.replace(tzinfo=when.tzinfo or timezone.utc).timestamp() * 1e6) * 1000
