"""`run` on a simulated two-vessel bag of 20 s, and on ten laps of it. Fails if memory grows by over 20%."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.tables import describe_machine, print_table
from marine_perception.io import wire
from marine_perception.io.bag_writer import Record, write_bag
from marine_perception.io.voyage.entries import SENSOR_TOPICS
from marine_perception.readings import StaticTransform
from marine_perception.simulation.outing import Outing, simulate
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario

LAP_S = 20
_MEASURED = """
import pathlib, sys, time
from marine_perception.cli.main import main
assert main(sys.argv[1:]) == 0
print(time.process_time(), pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def laps(outing: Outing, count: int) -> Iterator[Record]:
    for lap in range(count):
        shift_ns = lap * LAP_S * 10**9
        for vessel, arrival_ns, reading in outing.stream:
            if not isinstance(reading, StaticTransform):
                reading = replace(reading, stamp_ns=reading.stamp_ns + shift_ns)
            elif lap:
                continue
            msgtype, data = wire.encode_reading(reading)
            yield f"/{vessel}/{SENSOR_TOPICS[msgtype]}", msgtype, arrival_ns + shift_ns, data


def measure(outing: Outing, count: int, folder: Path) -> dict[str, str]:
    bag, out = folder / f"bag{count}", folder / f"out{count}"
    write_bag(bag, laps(outing, count))
    command = [sys.executable, "-c", _MEASURED, "run", str(bag), "--out", str(out)]
    cpu_s, peak_kib = subprocess.check_output(command, text=True).split()[-2:]
    return {
        "Bag, s": str(count * LAP_S),
        "CPU time, s": f"{float(cpu_s):.1f}",
        "Peak memory, MiB": str(int(peak_kib) // 1024),
        "Report, MB": f"{(out / 'report.html').stat().st_size / 1e6:.1f}",
    }


if __name__ == "__main__":
    print(describe_machine())
    outing = simulate(Scenario(FIRST_SCORING_SEED, LAP_S, place="harbour"))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(outing, count, Path(sys.argv[1] if sys.argv[1:] else scratch)) for count in (1, 10)]
    print_table("The whole process of `run`", rows)
    sys.exit(int(rows[1]["Peak memory, MiB"]) > 1.2 * int(rows[0]["Peak memory, MiB"]))
