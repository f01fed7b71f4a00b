"""`key`: a new fleet key."""

import argparse
import json
from pathlib import Path

from marine_perception.link.key import write_key


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="the file to make (default: fleet.key)")
    parser.add_argument("--out", type=Path, default=Path("fleet.key"), metavar="FILE", help="the same")


def execute(args: argparse.Namespace) -> None:
    path = (args.file or args.out).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_key(path)
    print(
        f"Wrote {path}, which only you can read. Copy it privately to each vessel and shore station, and add this to\n"
        "their parameter files, with the radio addresses of the fleet:\n\n"
        f"link:\n  key_file: {json.dumps(str(path.resolve()), ensure_ascii=False)}\n  peers: [ADDRESS, ADDRESS]"
    )
