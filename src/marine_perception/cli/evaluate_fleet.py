"""`evaluate fleet`: score ways of fusing several ships' scans, or write the set that trains their detector."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from marine_perception.cli.checks import check_free_folder, check_plot, check_range
from marine_perception.errors import InputError
from marine_perception.evaluation.fleet import scoring, training_set
from marine_perception.evaluation.fleet.moments import CLIP_FRAMES, Errors
from marine_perception.evaluation.fleet.tables import tables
from marine_perception.evaluation.runs import in_parallel
from marine_perception.io.opv2v import FRAME_S, Clip, find_clips
from marine_perception.io.parameters import load_parameters, split_name
from marine_perception.settings import Settings
from marine_perception.ships.detector import Detector, shipped


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="one split in the OPV2V layout, as `simulate fleet` writes")
    add(
        "--model",
        action="append",
        metavar="[NAME=]FILE",
        help="a detector's ONNX file, or its checkpoint.pt; repeat to score several (default: the shipped one)",
    )
    add("--device", choices=("cpu", "cuda"), default="cpu", help="where the detectors run (default: cpu)")
    add("--params", action="append", default=[], metavar="FILE", help="settings of our method, on top of `ship`")
    add("--budgets", type=float, nargs="+", default=[256, 1024, 2048], metavar="KBIT_S", help="others to try")
    add(
        "--errors",
        type=float,
        nargs=3,
        default=[1.0, 1.0, 0.3],
        metavar=("METRES", "DEGREES", "SECONDS"),
        help="of position and heading, and the delay, in the second table (default: 1 1 0.3)",
    )
    add("--plot", type=Path, metavar="FILE", help="draw AP against the budget in this new PNG file")
    add("--training-set", type=Path, metavar="DIR", help="score nothing; write the clouds there, for `train ships`")
    add("--workers", type=int, default=1, metavar="N", help="processes (default: 1)")


def execute(args: argparse.Namespace) -> None:
    _check(args)
    settings, clips = load_parameters(["ship", *args.params]).settings(""), find_clips(args.folder, CLIP_FRAMES)
    (_write_training_set if args.training_set else _score)(args, settings, clips)


def _check(args: argparse.Namespace) -> None:
    check_range("--workers", args.workers, 1, 256)
    for budget in args.budgets:
        check_range("--budgets", budget, 32, 100_000)
    for value, highest in zip(args.errors, (100, 45, 1), strict=True):
        check_range("--errors", value, 0, highest)
    check_plot(args.plot)


def _score(args: argparse.Namespace, settings: Settings, clips: list[Clip]) -> None:
    needed, shortest = round(args.errors[2] / FRAME_S) + 2, min(clips, key=lambda clip: len(clip.frames))
    if len(shortest.frames) < needed:
        raise InputError(f"{shortest.folder} needs {needed} frames or more, for a partner's data to arrive")
    models = {name or path: Path(path) for name, path in map(split_name, args.model or [])}
    models = models or {"Ship Detector": shipped("ship")}
    detectors = partial(_detectors, tuple(models.values()), args.device)
    plan = scoring.Plan(settings, tuple(args.budgets), Errors(*args.errors), detectors)
    if not (gathered := scoring.gather(_each(partial(scoring.score_clip, plan), clips, args.workers))):
        raise InputError(f"no two agents of {args.folder} are within radio range of each other")
    scores = dict(zip(models, gathered, strict=True))
    for name, each in scores.items():
        print(f"## {name}\n\n{tables(each, plan.errors)}\n")
    if args.plot:
        from marine_perception.evaluation.fleet.plot import plot_budgets

        plot_budgets(scores, args.plot)


def _write_training_set(args: argparse.Namespace, settings: Settings, clips: list[Clip]) -> None:
    check_free_folder(args.training_set)
    budgets = sorted({*args.budgets, settings.link.budget_kbps})
    write = partial(training_set.write_clip, args.training_set, settings, budgets)
    names = list(_each(write, list(enumerate(clips)), args.workers))
    training_set.write_splits(args.training_set, names)
    print(f"Wrote {sum(map(len, names))} clouds to {args.training_set}")


def _each(work: Callable[[Any], Any], jobs: Sequence[Any], workers: int) -> Iterable[Any]:
    return tqdm(in_parallel(work, jobs, workers), total=len(jobs), unit="clip", disable=None)


@cache
def _detectors(paths: tuple[Path, ...], device: str) -> list[scoring.Detect]:
    return [_checkpoint(path, device) if path.suffix == ".pt" else Detector(path, device).detect for path in paths]


def _checkpoint(path: Path, device: str) -> scoring.Detect:
    from marine_perception.training.ships.scoring import TorchDetector

    return TorchDetector(path, device).detect
