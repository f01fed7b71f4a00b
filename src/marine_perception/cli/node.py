"""The entry point of every process of the ROS graph: `python -m marine_perception.cli.node EXECUTABLE`."""

import argparse
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence

from marine_perception.errors import MarinePerceptionError, SettingsError
from marine_perception.ros.arguments import FLEET_DOMAIN
from marine_perception.ros.plan import REFUSED


def main(argv: Sequence[str] | None = None) -> int:
    on_interrupt(lambda: os._exit(0))  # Until there is a session, there is nothing to put away.
    for library in ("OMP", "OPENBLAS"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    words = list(sys.argv[1:] if argv is None else argv)
    at = words.index("--ros-args") if "--ros-args" in words else len(words)
    args = _parser().parse_args(words[:at], argparse.Namespace(ros_arguments=words[at:]))
    args.running = False
    try:
        from marine_perception.cli import node_jobs

        node_jobs.execute(args, on_interrupt)
    except (MarinePerceptionError, OSError) as error:
        print(f"marine-perception {args.executable}: {error}", file=sys.stderr)
        return _status(args, error)
    except Exception as error:
        traceback.print_exc()
        return _status(args, error)
    finally:
        # A launcher repeats the terminal's Ctrl-C, and Python drops its handlers as it exits.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
    return 0


def _status(args: argparse.Namespace, error: Exception) -> int:
    """What stops a first start will stop the next. What stops a restart, such as a full disk, may pass."""
    return REFUSED if not args.running and (not args.restarted or isinstance(error, SettingsError)) else 1


def on_interrupt(action: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="marine_perception", description="One process of the ROS 2 graph")
    parser.add_argument("executable", help="a stage, `vessel` for all but the link, or another of docs/ros.md")
    parser.add_argument("--vessel", default="", help="the vessel's name")
    parser.add_argument("--params", action="append", default=[], help="a preset or a parameter file")
    parser.add_argument("--fleet-domain", type=int, default=FLEET_DOMAIN, help="the DDS domain of the link")
    parser.add_argument("--recorded", action="store_true", help="be ready only once the recorder listens")
    parser.add_argument("--replayed", action="append", default=[], help="each vessel of the replay that feeds this one")
    parser.add_argument("--parent", type=int, help="stop when this process, the launcher, is gone")
    parser.add_argument("--restarted", action="store_true", help="go on where a process that died left off")
    parser.add_argument("--watch", action="append", default=[], help="each process that `health` expects a pulse of")
    parser.add_argument("--record", default="", help="the folder for the voyage record")
    parser.add_argument("--ashore", action="store_true", help="survey a shore station")
    parser.add_argument("--bag", action="append", default=[], help="an input to replay")
    parser.add_argument("--demo", action="store_true", help="replay the demo scene, and print its score")
    parser.add_argument("--format", help="the record layout of .bin files")
    parser.add_argument("--rate", type=float, default=1.0, help="the speed of the replay")
    parser.add_argument("--out", help="the folder for the results")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in it")
    return parser


if __name__ == "__main__":
    sys.exit(main())
