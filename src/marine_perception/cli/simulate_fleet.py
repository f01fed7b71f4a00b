"""`simulate fleet`: write scenes of cooperating ships, in the OPV2V layout."""

import argparse
import shlex
from functools import partial
from pathlib import Path

from tqdm import tqdm

from marine_perception.cli.checks import check_free_folder, check_range
from marine_perception.evaluation.fleet.moments import CLIP_FRAMES
from marine_perception.evaluation.runs import in_parallel
from marine_perception.io.opv2v import FRAME_S
from marine_perception.simulation.fleet.layout import LONGEST_S
from marine_perception.simulation.fleet.scenes import write_scene
from marine_perception.simulation.scenario import FIRST_SCORING_SEED


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder; it becomes one split")
    add("--scenes", type=int, default=28, metavar="N", help="default: 28")
    add(
        "--frames", type=int, default=CLIP_FRAMES, metavar="N", help=f"of each scene, at 10 Hz (default: {CLIP_FRAMES})"
    )
    add("--ships", type=int, choices=range(2, 6), help="how many cooperate (default: 2 to 5, by the seed)")
    add("--seed", type=int, default=0, metavar="N", help="of the first scene (default: 0)")
    add("--test", action="store_true", help="held-out scenes and hull designs, which training never sees")
    add("--workers", type=int, default=1, metavar="N", help="processes (default: 1)")


def execute(args: argparse.Namespace) -> None:
    check_range("--scenes", args.scenes, 1, 100_000)
    check_range("--frames", args.frames, 1, round(LONGEST_S / FRAME_S))
    check_range("--seed", args.seed, 0, FIRST_SCORING_SEED - args.scenes)
    check_range("--workers", args.workers, 1, 256)
    check_free_folder(args.out)
    first = args.seed + FIRST_SCORING_SEED * args.test
    write, seeds = partial(write_scene, args.out, args.frames, args.ships), range(first, first + args.scenes)
    list(tqdm(in_parallel(write, seeds, args.workers), "Simulating", len(seeds), unit="scene", disable=None))
    print(f"Wrote {args.scenes} simulated scenes of {args.frames} frames to {args.out}. To score them:")
    print("  marine-perception evaluate fleet", shlex.quote(str(args.out)))
