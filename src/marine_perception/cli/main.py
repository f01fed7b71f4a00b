"""The entry point. Each command is a module with `configure(parser)` and `execute(args)`, imported only when chosen."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

import marine_perception
from marine_perception.errors import MarinePerceptionError

COMMANDS = {
    "run": "Find obstacles in a bag, a capture or scan files, with no ROS",
    "demo": "Run on the built-in two-vessel scene",
    "launch": "Start the ROS 2 nodes, as `ros2 launch` does",
    "simulate": "Write a simulated outing as a bag, with its truth",
    "simulate ships": "Write simulated scans of ships as a labelled data set, or as a bag",
    "simulate fleet": "Write simulated scenes of cooperating ships, in the OPV2V layout",
    "weather": "Add fog or rain to a bag or to scan files",
    "evaluate": "Score results against truth",
    "evaluate ships": "Score a Ship Detector: AP40 by class, difficulty, range and weather",
    "evaluate fleet": "Score ways of fusing several ships' scans, with the bytes that each sends",
    "evaluate buoys": "Score a buoy segmenter",
    "templates": "Make a partner's templates from a bag",
    "label": "Turn a bag into a labelled data set, by naming each track once",
    "train": "Train a model and export it to ONNX",
    "key": "Make a fleet key, which the link needs to go on the air",
    "calibrate": "Estimate a vessel's parameter file from a bag",
    "doctor": "Check a bag or a live vessel, and say what to mend",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if " ".join(words[:2]) in COMMANDS:
        words[:2] = [" ".join(words[:2])]
    parser = argparse.ArgumentParser(prog="marine-perception", description=marine_perception.__doc__)
    place = Path(marine_perception.__file__).parent
    parser.add_argument("--version", action="version", version=f"%(prog)s {marine_perception.__version__} ({place})")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = importlib.import_module(f"marine_perception.cli.{name.replace(' ', '_')}")
                module.configure(command)
                command.set_defaults(execute=module.execute)
        args = parser.parse_args(words)
        return args.execute(args) or 0
    except (MarinePerceptionError, OSError) as error:
        print(f"marine-perception: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
