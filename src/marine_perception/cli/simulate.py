"""`simulate`: write a simulated outing as bags, with its truth."""

import argparse
import dataclasses
import math
import shlex
from functools import partial
from pathlib import Path

from tqdm import tqdm

from marine_perception.simulation.lidar import LIDARS
from marine_perception.simulation.scenario import CHOICES, FAULTS, Scenario, varied_scenario
from marine_perception.weather import Weather

_LAYOUTS = {
    "tidy": "one bag with a namespace for each vessel",
    "organised": "the same, with NaN for each ray that has no return",
    "separate": "a bag for each vessel, with MAVROS topics and no namespaces",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the bags and the truth")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same outing")
    parser.add_argument("--layout", choices=_LAYOUTS, default="tidy", help=_described(_LAYOUTS))
    parser.add_argument("--varied", action="store_true", help="draw from the seed each condition that is not given")
    add_weather(parser)
    add = parser.add_argument_group("conditions", argument_default=argparse.SUPPRESS).add_argument
    usual = Scenario()
    add("--duration", dest="duration_s", type=float, metavar="SECONDS", help=f"default: {usual.duration_s:g}")
    for name, choices in CHOICES.items():
        add(
            f"--{name.replace('_', '-')}",
            type=type(choices[0]),
            choices=choices,
            help=f"default: {getattr(usual, name)}",
        )
    add("--no-intensity", dest="intensity", action="store_false", help="leave intensity out of the clouds")
    add("--vessels", nargs="+", metavar="NAME", help=f"default: {' '.join(usual.vessels)}")
    add("--lidars", nargs="+", choices=LIDARS, metavar="MODEL", help=f"of the vessels in turn: {', '.join(LIDARS)}")
    add("--distance", dest="distance_m", type=float, metavar="METRES", help=f"default: {usual.distance_m:g}")
    add("--imu-hz", type=float, metavar="HZ", help=f"default: {usual.imu_hz:g}")
    add("--objects", type=int, metavar="N", help=f"default: {usual.objects}")
    add("--fault", choices=FAULTS, metavar="NAME", help=_described(FAULTS))


def add_weather(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fog", type=float, default=math.inf, metavar="METRES", help="fog of this visibility")
    parser.add_argument("--rain", type=float, default=0.0, metavar="MM_H", help="rain at this rate, in mm/h")


def execute(args: argparse.Namespace) -> None:
    from marine_perception.simulation.bags import TRUTH, check_free, save
    from marine_perception.simulation.outing import simulate

    scenario = _scenario(args)
    check_free(args.out, scenario.vessels, args.layout)
    outing = simulate(scenario, partial(tqdm, desc="Simulating", unit="scan", disable=None))
    bags = save(outing, args.out, args.layout, partial(tqdm, desc="Writing", unit="message", disable=None))
    inputs = [f"{bag.name}={bag}" if args.layout == "separate" else str(bag) for bag in bags]
    results = args.out / "run"
    print(f"Wrote {len(outing.truth)} simulated scans of {', '.join(scenario.vessels)} to {args.out}. To score a run:")
    print("  marine-perception run", shlex.join([*inputs, "--out", str(results)]))
    print("  marine-perception evaluate", shlex.join([str(args.out / TRUTH), str(results / "results.jsonl")]))


def _scenario(args: argparse.Namespace) -> Scenario:
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(Scenario) if field.name in args}
    given["weather"] = Weather(args.fog, args.rain)
    if args.layout == "separate" and not args.varied:
        given.setdefault("lidars", ("VLP-16", "OS1-32"))
    given |= {name: tuple(given[name]) for name in ("vessels", "lidars") if name in given}
    return varied_scenario(**given) if args.varied else Scenario(**given)


def _described(options: dict[str, str]) -> str:
    return ". ".join(f"{name}: {meaning}" for name, meaning in options.items())
