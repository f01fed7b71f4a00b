"""`train`: trains a model of the catalogue and exports it."""

import argparse
import importlib
from collections.abc import Callable
from dataclasses import Field, asdict, fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from marine_perception.errors import InputError, SetupError
from marine_perception.training.catalogue import TASKS, Entry, Schedule


def configure(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(required=True, dest="task", metavar="TASK")
    for name, entry in TASKS.items():
        task = tasks.add_parser(name, help=entry.summary, description=entry.summary)
        task.add_argument("--out", type=Path, required=True, metavar="DIR", help="An unfinished run there is resumed")
        task.add_argument("--cache", type=Path, metavar="DIR", help="Where simulated data is kept (default: OUT/data)")
        task.add_argument("--start-from", type=Path, metavar="FILE", help="Fine-tune the weights in this file")
        task.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="Where to train (default: cpu)")
        loaders = "Processes that make batches ahead of time (default: 0, the one that trains)"
        task.add_argument("--loaders", type=bounded(int, 0, 256), default=0, metavar="N", help=loaders)
        for defaults in (entry.options(), entry.schedule):
            _add_flags(task, defaults)
    summary = "Print an MGNN-DANet model's precision on simulated hulls that no training has seen"
    score = tasks.add_parser("score-partner", help=summary, description=summary)
    score.add_argument("--model", type=Path, help="An ONNX file (default: the shipped one)")
    score.add_argument("--templates", choices=("four", "one", "under-way"), default="four", help="(default: four)")
    score.add_argument("--hulls", type=bounded(int, 20, 20_000), default=500, help="16 frames each (default: 500)")


def execute(args: argparse.Namespace) -> None:
    if args.task == "score-partner":
        _score_partner(args)
    else:
        _train(args)


def require_training() -> None:
    missing = [name for name in ("torch", "onnx", "onnxscript", "matplotlib") if find_spec(name) is None]
    if missing:
        raise SetupError(f"training needs {', '.join(missing)}: pip install 'marine-perception[train]'")


def _train(args: argparse.Namespace) -> None:
    entry, path = TASKS[args.task], args.out / f"{args.task}.onnx"
    if path.exists():
        raise InputError(f"{path} exists, and a model is never overwritten; choose another --out")
    require_training()
    from marine_perception.training import ranks

    with ranks.joined(args.device):
        _train_and_export(args, entry, path)


def _train_and_export(args: argparse.Namespace, entry: Entry, path: Path) -> None:
    from marine_perception.training import ranks
    from marine_perception.training.export import export
    from marine_perception.training.task import Adopter
    from marine_perception.training.trainer import Trainer

    module, name = entry.task.split(":")
    options, schedule = _from_flags(entry.options, args), _from_flags(Schedule, args)
    with ranks.in_turn():
        task = getattr(importlib.import_module(module), name)(options, args.cache or args.out / "data")
    weights = task.adopt(args.start_from) if args.start_from and isinstance(task, Adopter) else None
    trainer = Trainer(task, schedule, args.out, {"task": args.task, **asdict(options)}, args.device)
    if args.start_from:
        trainer.start_from(args.start_from, weights)
    model = trainer.run(args.loaders)
    if ranks.rank() > 0:
        return
    difference = export(task.graph(model), args.task, path)
    for figure, value in trainer.history[-1].items():
        print(f"{figure.replace('_', ' '):<24}{round(value, 4)}")
    print(f"Wrote {path}, which agrees with torch to {difference:.1e}. The curves are in {args.out / 'curves.png'}")


def _score_partner(args: argparse.Namespace) -> None:
    from marine_perception.partner.matcher import Matcher
    from marine_perception.training.partner import scoring
    from marine_perception.training.partner.bank import TEST_SEED, make_bank

    scorer = scoring.matcher_scorer(Matcher(args.model))
    print(scoring.table(scoring.play(make_bank(range(TEST_SEED, TEST_SEED + args.hulls)), scorer, args.templates)))


def _add_flags(parser: argparse.ArgumentParser, defaults: Any) -> None:
    for field in fields(defaults):
        default = getattr(defaults, field.name)
        flag, shown = f"--{field.name.replace('_', '-')}", "" if default == "" else f" (default: {default})"
        meaning = f"{field.metadata['meaning']}{shown}".replace("%", "%%")
        if isinstance(default, bool):
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, default=default, help=meaning)
        else:
            kind, choices = _converter(field, type(default)), field.metadata["choices"] or None
            parser.add_argument(flag, type=kind, default=default, choices=choices, help=meaning)


def _converter(field: Field, kind: type) -> Callable[[str], Any]:
    return bounded(kind, *field.metadata["bounds"]) if field.metadata["bounds"] else kind


def bounded(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {kind(low)} and {kind(high)}")
        return kind(text)

    return number


def _from_flags(kind: type, args: argparse.Namespace) -> Any:
    return kind(**{field.name: getattr(args, field.name) for field in fields(kind)})
