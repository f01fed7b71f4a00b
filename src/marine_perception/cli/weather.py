"""`weather`: a copy of a bag, a capture or scan files, in fog or rain."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path

from tqdm import tqdm

from marine_perception.cli.run import add_params_option
from marine_perception.errors import InputError
from marine_perception.io.parameters import load_parameters
from marine_perception.io.recording import open_recording
from marine_perception.io.scan_files import BIN_FORMATS, SUFFIXES
from marine_perception.io.weathering import Weatherer, write_recording, write_scan_files
from marine_perception.weather import Weather


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a bag, a Velodyne capture, a scan file or a folder of scan files")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder for the bag or the files")
    add("--fog", type=float, default=math.inf, metavar="METRES", help="the visibility")
    add("--rain", type=float, default=0.0, metavar="MM_H", help="the rate, in mm/h")
    add("--published", action="store_true", help="the paper's constants, which are far harsher than physics")
    add("--reach", type=float, metavar="METRES", help="the LiDAR's rated range (default: each scan's farthest return)")
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same copy")
    add("--format", choices=BIN_FORMATS, help="the record layout of .bin files")
    add_params_option(parser)


def execute(args: argparse.Namespace) -> None:
    weather = Weather(args.fog, args.rain, args.published)
    if weather.name == "clear":
        raise InputError("give --fog METRES, --rain MM_H or both")
    if args.seed < 0 or not (args.reach is None or args.reach > 0):
        raise InputError("--seed must be 0 or more, and --reach more than 0")
    if args.out.exists():
        raise InputError(f"{args.out} exists; choose another --out")
    make = partial(Weatherer, weather, args.seed, args.reach)
    with open_recording([args.input], load_parameters(args.params), args.format) as recording:
        entries = sorted(args.input.glob("[!.]*")) if args.input.is_dir() else [args.input]
        if paths := [path for path in entries if path.suffix.lower() in SUFFIXES]:
            write_scan_files(tqdm(paths, unit="scan", disable=None), args.format, make(), args.out)
        else:
            write_recording(recording, make, args.out, partial(tqdm, unit="message", disable=None))
        for note in recording.notes:
            print(f"marine-perception: {note}", file=sys.stderr)
        print(f"Wrote {recording.scan_count} scans in {weather.name} to {args.out}")
