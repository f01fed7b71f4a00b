"""`simulate ships`: write labelled scans of ships as a data set, or a ship's passage as a bag."""

import argparse
import shlex
from functools import partial
from pathlib import Path

from tqdm import tqdm

from marine_perception.cli.checks import check_free_folder
from marine_perception.cli.simulate import add_weather
from marine_perception.errors import InputError
from marine_perception.weather import Weather

_OPTIONS = {"a data set": ("view", "scans", "test", "workers"), "--bag": ("ships", "duration")}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--seed", type=int, metavar="N", help="of the first training scan, or of the bag (default: 0)")
    add_weather(parser)
    add = parser.add_argument_group(
        "a data set, in OpenPCDet's layout", argument_default=argparse.SUPPRESS
    ).add_argument
    add("--view", choices=("ship", "usv"), help="a shipborne LiDAR's, or a USV's (default: ship)")
    add(
        "--scans",
        type=int,
        metavar="N",
        help="how many, of which a tenth are `val` (default: 1000, or all test scenes)",
    )
    add("--test", action="store_true", help="the fixed test scenes, with the held-out designs, as the split `val`")
    add("--workers", type=int, metavar="N", help="processes (default: 1)")
    add = parser.add_argument_group("a bag, with its truth", argument_default=argparse.SUPPRESS).add_argument
    add("--bag", action="store_true", help="write a passage in place of a data set")
    add("--ships", type=int, metavar="N", help="how many carry a LiDAR, 1 to 5 (default: 1)")
    add("--duration", type=float, metavar="SECONDS", help="3 to 120 (default: 10)")


def execute(args: argparse.Namespace) -> None:
    other = "a data set" if "bag" in args else "--bag"
    if misplaced := [name for name in _OPTIONS[other] if name in args]:
        raise InputError(f"--{misplaced[0]} is only for {other}")
    check_free_folder(args.out)
    (_bag if "bag" in args else _data_set)(args, Weather(args.fog, args.rain))


def _data_set(args: argparse.Namespace, weather: Weather) -> None:
    from marine_perception.simulation.ships.export import split_seeds, write_data_set

    given = vars(args)
    view = given.get("view", "ship")
    splits = split_seeds(view, given.get("scans"), args.seed, "test" in args)
    progress = partial(tqdm, desc="Simulating", unit="scan", total=sum(map(len, splits.values())), disable=None)
    write_data_set(args.out, view, splits, weather, given.get("workers", 1), progress)
    counts = " and ".join(f"{len(seeds)} {split}" for split, seeds in splits.items())
    print(f"Wrote {counts} scans ({view} view, {weather.name}) to {args.out}")


def _bag(args: argparse.Namespace, weather: Weather) -> None:
    from marine_perception.simulation.ships.export import write_passage
    from marine_perception.simulation.ships.passage import passage

    given, progress = vars(args), partial(tqdm, desc="Simulating", unit="scan", disable=None)
    outing = passage(args.seed or 0, given.get("ships", 1), given.get("duration", 10.0), weather, progress)
    bag, files = write_passage(args.out, outing)
    params = [word for name, path in files.items() for word in ("--params", f"{name}={path}")]
    print(f"Wrote {len(outing.truth)} simulated scans of {', '.join(files)} to {args.out}. To run on them:")
    print(
        "  marine-perception run", shlex.join([str(bag), "--params", "ship", *params, "--out", str(args.out / "run")])
    )
