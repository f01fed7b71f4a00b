"""`evaluate ships`: a Ship Detector's AP40 on the simulated test scenes, or on a user's data set."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from tqdm import tqdm

from marine_perception.cli.checks import check_plot, check_range
from marine_perception.errors import InputError
from marine_perception.evaluation.ships import BANDS_M, play, tables
from marine_perception.inference import PROVIDERS
from marine_perception.labelled import LabelledScan
from marine_perception.ships.detector import Detector, shipped

_MAX_SCANS = 1_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--view", choices=BANDS_M, default="ship", help="a shipborne LiDAR's, or a USV's (default: ship)"
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help="an ONNX file (default: the view's shipped one)")
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="score this data set's `val` scans, not simulated ones"
    )
    parser.add_argument("--scans", type=int, default=_MAX_SCANS, metavar="N", help="only the first N")
    parser.add_argument("--provider", choices=PROVIDERS, default="cpu", help="where to run the network (default: cpu)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw the scores in this new PNG file")


def execute(args: argparse.Namespace) -> None:
    check_range("--scans", args.scans, 1, _MAX_SCANS)
    check_plot(args.plot)
    detector = Detector(args.model or shipped(args.view), args.provider)
    scans = _scans(args, detector.classes)
    scores = play(lambda scan: detector.detect(scan.xyz, intensity=scan.intensity), scans, BANDS_M[args.view])
    source = str(args.data) if args.data else f"simulated test scenes ({args.view} view)"
    print(f"AP40 on {source}, run on {detector.provider}\n\n{tables(scores)}")
    if args.plot:
        from marine_perception.evaluation.ships_plot import plot_scores

        plot_scores(scores, source, args.plot)


def _scans(args: argparse.Namespace, known: Sequence[str]) -> Iterable[LabelledScan]:
    if args.data:
        from marine_perception.io.data_set_checks import check
        from marine_perception.io.data_sets import DataSet

        if not set(classes := check(args.data, splits=("val",))).intersection(known):
            raise InputError(
                f"{args.data} has {', '.join(classes)}, but the model knows {', '.join(known)}; "
                "give another --model or --view"
            )
        data = DataSet(args.data, "val")
        return (data[index] for index in tqdm(range(len(data))[: args.scans], unit="scan", disable=None))
    from marine_perception.simulation.ships import TEST_SEEDS, ship_scan

    return (ship_scan(seed, args.view) for seed in tqdm(TEST_SEEDS[args.view][: args.scans], unit="scan", disable=None))
