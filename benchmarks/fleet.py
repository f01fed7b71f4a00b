"""A vessel's CPU time per scan, alone and in fleets of two to five: `python -m benchmarks.fleet`.

Five vessels sail once. The first is then replayed with the packets of none, one, two, three and four of the others, so
that the scene is the same for every size. Decoding the packets is in the time.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marine_perception.evaluation.tables import markdown
from marine_perception.fleet import Fleet, Vessel
from marine_perception.io.parameters import load_parameters
from marine_perception.messages import Packet
from marine_perception.readings import Reading
from marine_perception.settings import Settings
from marine_perception.simulation.outing import Outing, simulate
from marine_perception.simulation.scenario import FIRST_SCORING_SEED, Scenario
from marine_perception.simulation.ships.passage import hull_outline_m, passage

SIZES = (1, 2, 3, 4, 5)
_SETTLED = 15
"""Scans that are not timed: the views are still being matched."""

Event = tuple[int, Reading | Packet]
"""The number of the vessel that it comes from, and one of the first vessel's readings or a partner's packet."""


def usvs(duration_s: float) -> tuple[Outing, dict[str, Settings]]:
    outing = simulate(Scenario(FIRST_SCORING_SEED, duration_s, vessels=tuple(f"usv_{each}" for each in "abcde")))
    return outing, dict.fromkeys(outing.scenario.vessels, Settings())


def ships(duration_s: float) -> tuple[Outing, dict[str, Settings]]:
    outing, preset = passage(FIRST_SCORING_SEED, 5, duration_s), load_parameters(["ship"]).settings("")
    outlines = {rig.name: replace(preset.mounting, hull_outline_m=tuple(hull_outline_m(rig))) for rig in outing.rigs}
    return outing, {name: replace(preset, mounting=mounting) for name, mounting in outlines.items()}


def record(outing: Outing, settings: dict[str, Settings]) -> list[Event]:
    fleet, names, events = Fleet(settings), list(settings), list[Event]()
    for name, arrival_ns, reading in outing.stream:
        frames, number = fleet.push(name, reading, arrival_ns), names.index(name)
        packets = [packet for frame in frames for packet in frame.messages["outbox"].packets]
        events += [(number, each) for each in (packets if number else [reading])]
    return events


def scan_ms(vessel: Vessel, events: Sequence[Event], size: int) -> tuple[float, float]:
    """The mean time, and the mean number of partners whose points were fused."""
    marks, fused = [], []
    for number, event in events:
        if not isinstance(event, Packet):
            for frame in vessel.push(event):
                marks.append(time.process_time())
                fused.append(len(frame.messages["clusters"].vessels) - 1)
        elif number < size:
            vessel.receive(event)
    return 1e3 * float(np.diff(marks[_SETTLED:]).mean()), float(np.mean(fused[_SETTLED:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", type=float, default=6.0, metavar="SECONDS")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest counts")
    args, rows = parser.parse_args(), []
    for label, make in (("USVs", usvs), ("Ships", ships)):
        outing, settings = make(args.duration)
        events, first = record(outing, settings), next(iter(settings.items()))
        timed = [min(scan_ms(Vessel(*first), events, size) for _ in range(args.repeats)) for size in SIZES]
        rows.append([label, *(f"{ms:.1f} ({fused:.1f})" for ms, fused in timed), f"{timed[-1][0] / timed[1][0]:.2f}"])
    print("CPU ms per scan (partners fused)\n")
    print(markdown(["Fleet", *map(str, SIZES), "5 over 2 (2.5 is linear)"], rows))


if __name__ == "__main__":
    main()
