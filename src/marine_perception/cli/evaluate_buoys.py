"""`evaluate buoys`: point IoU of buoy segmenters, and the paper's fine-tuning experiment."""

import argparse
import tempfile
from pathlib import Path

from marine_perception.buoys.data_set import passage_files, read_passage
from marine_perception.buoys.stage import Segmenter
from marine_perception.cli.checks import check_free_folder
from marine_perception.cli.train import bounded, require_training
from marine_perception.errors import SettingsError
from marine_perception.evaluation.buoys import confusions, report
from marine_perception.evaluation.tables import markdown
from marine_perception.resources import resource
from marine_perception.simulation.scenario import FIRST_SCORING_SEED


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, action="append", metavar="FILE", help="Repeat it to compare (default: the shipped one)")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--data", type=Path, metavar="DIR", help="Score on this labelled data set, in place of simulation")
    source("--shifted", action="store_true", help="Score on the shifted simulation, in place of held-out designs")
    source("--experiment", type=Path, metavar="DIR", help="Fine-tune with r = 0 to 5, and write the plot there")
    add("--scenes", type=bounded(int, 1, 1000), default=24, help="Simulated outings to score on (default: 24)")
    add("--workers", type=bounded(int, 1, 256), default=2, help="Processes that simulate them (default: 2)")
    add("--cache", type=Path, metavar="DIR", help="Keep them there for the next time")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="Where the experiment trains (default: cpu)")


def execute(args: argparse.Namespace) -> None:
    models = {str(path): path for path in args.model} if args.model else {"Shipped": resource("models/buoys.onnx")}
    for path in models.values():
        Segmenter(path)  # A bad file is refused before anything is simulated.
    seeds = range(FIRST_SCORING_SEED, FIRST_SCORING_SEED + args.scenes)
    with tempfile.TemporaryDirectory() as scratch:
        cache = args.cache or Path(scratch)
        if args.experiment:
            _experiment(args, list(models.values()), cache, seeds)
        else:
            paths = passage_files(args.data) if args.data else _simulated(args, cache, seeds)
            print(report({name: confusions(map(read_passage, paths), path) for name, path in models.items()}))


def _simulated(args: argparse.Namespace, cache: Path, seeds: range) -> list[Path]:
    from marine_perception.evaluation.buoys_passages import cached_passages

    paths = cached_passages(cache, "shifted" if args.shifted else "held-out", seeds, args.workers)
    print(f"{len(seeds)} simulated outings, {'shifted' if args.shifted else 'with held-out buoy designs'}\n")
    return paths


def _experiment(args: argparse.Namespace, models: list[Path], cache: Path, seeds: range) -> None:
    if len(models) > 1:
        raise SettingsError("--experiment takes one --model")
    check_free_folder(args.experiment)
    require_training()
    from marine_perception.training.buoys.experiment import run_experiment

    rows = run_experiment(models[0], args.experiment, cache, seeds, args.workers, args.device)
    cells = [
        ("No fine-tuning" if row["r"] < 0 else row["r"], f"{row['shifted']:.3f}", f"{row['held-out']:.3f}")
        for row in rows
    ]
    print(markdown(("r", "Shifted simulation", "Usual simulation"), cells))
    print(f"\nThe plot is {args.experiment / 'experiment.png'}")
