"""`launch`: the ROS 2 graph, where the `ros2` command is missing."""

import argparse
import signal
import sys

from marine_perception.errors import SettingsError
from marine_perception.ros import arguments
from marine_perception.ros.plan import plan
from marine_perception.ros.supervisor import supervise


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "launch",
        type=lambda name: name.removesuffix(".launch.py"),
        choices=arguments.LAUNCHES,
        help="; ".join(f"{name}: {meaning}" for name, meaning in arguments.LAUNCHES.items()),
    )
    parser.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="launch arguments")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "launch arguments:\n" + "\n".join(
        f"  {name + ':=' + arguments.default_text(field):20}{field.metadata['meaning']}"
        f" ({', '.join(field.metadata['launches'])})"
        for name, field in arguments.declared("usv").items()
    )


def execute(args: argparse.Namespace) -> None:
    if malformed := [word for word in args.arguments if ":=" not in word]:
        raise SettingsError(f"{malformed[0]} is not of the form NAME:=VALUE; several inputs go as bag:=A,B")
    given = arguments.parse(args.launch, dict(word.split(":=", 1) for word in args.arguments))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    supervise(plan(args.launch, given, sys.executable))
