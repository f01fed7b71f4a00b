"""`demo`: `run` on the built-in simulated scene, with its score."""

import argparse
import itertools
from pathlib import Path

from marine_perception.cli.evaluate import score_files
from marine_perception.cli.run import add_params_option, add_run_options, run_recording
from marine_perception.evaluation.tables import figure_table
from marine_perception.io.parameters import load_parameters
from marine_perception.io.recording import open_recording
from marine_perception.resources import resource


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the folder for the results; default: a new one in out/"
    )
    add_params_option(parser)
    add_run_options(parser)


def execute(args: argparse.Namespace) -> int:
    out = args.out or _unused_folder()
    with open_recording([resource("demo/bag")], load_parameters(args.params)) as recording:
        run_recording(recording, out, args)
    print("\nScore on this simulated scene:")
    print(figure_table(score_files(resource("demo/truth.jsonl"), out)))
    return 0


def _unused_folder() -> Path:
    return next(folder for number in itertools.count(1) if not (folder := Path(f"out/demo-{number}")).exists())
