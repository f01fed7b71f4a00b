"""Times clustering and whole scans, and prints the tables of docs/speed.md. Fails if a floor is not met."""

import argparse
import importlib
import sys

from benchmarks.tables import describe_machine

PARTS = ("clustering", "scans", "ships", "buoys")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=PARTS, help="run one part")
parser.add_argument("--quick", action="store_true", help="only the scene of about 3,000 returns")
args = parser.parse_args()

print(describe_machine())
unmet = []
for part in [args.only] if args.only else PARTS:
    unmet += importlib.import_module(f"benchmarks.{part}").run(args.quick)
print("\n" + ("\n".join(f"NOT MET: {floor}" for floor in unmet) or "Every floor that was measured is met."))
sys.exit(bool(unmet))
