"""`train`: trains a model of the catalogue and exports it."""

import argparse
import importlib
import shlex
from collections.abc import Callable, Mapping
from dataclasses import Field, asdict, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from marine_perception.errors import InputError, SetupError
from marine_perception.training import fine_tuning
from marine_perception.training.catalogue import TASKS, Entry


def configure(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(required=True, dest="task", metavar="TASK")
    for name, entry in TASKS.items():
        task = tasks.add_parser(name, help=entry.summary, description=entry.summary)
        task.add_argument("--out", type=Path, required=True, metavar="DIR", help="An unfinished run there is resumed")
        task.add_argument("--cache", type=Path, metavar="DIR", help="Where simulated data is kept (default: OUT/data)")
        start = "Go on from a checkpoint, an ONNX file or `shipped`. With --data this is fine-tuning"
        implied = ", and a folder that `label` made implies `shipped`" * (name in fine_tuning.DEFAULTS)
        task.add_argument("--start-from", type=Path, metavar="FILE", help=start + implied)
        task.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="Where to train (default: cpu)")
        loaders = "Processes that make batches ahead of time (default: 0, the one that trains)"
        task.add_argument("--loaders", type=bounded(int, 0, 256), default=0, metavar="N", help=loaders)
        for defaults in (entry.options(), entry.schedule):
            _add_flags(task, defaults, fine_tuning.DEFAULTS.get(name, {}))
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
    given = {name: value for name, value in vars(args).items() if value is not None}
    plan = fine_tuning.plan(args.task, given, args.start_from)
    require_training()
    from marine_perception.training import ranks

    with ranks.joined(args.device):
        _train_and_export(args, entry, plan, path)


def _train_and_export(args: argparse.Namespace, entry: Entry, plan: fine_tuning.Plan, path: Path) -> None:
    from marine_perception.training import ranks
    from marine_perception.training.export import export
    from marine_perception.training.task import Adopter
    from marine_perception.training.trainer import Trainer, figures_at_start

    module, name = entry.task.split(":")
    options, schedule = _from_flags(entry.options(), plan.flags), _from_flags(entry.schedule, plan.flags)
    with ranks.in_turn():
        task = getattr(importlib.import_module(module), name)(options, args.cache or args.out / "data")
    weights = task.adopt(plan.start) if plan.start and isinstance(task, Adopter) else None
    trainer = Trainer(task, schedule, args.out, {"task": args.task, **asdict(options), **plan.recipe}, args.device)
    if plan.start:
        trainer.start_from(plan.start, weights)
    model = trainer.run(args.loaders)
    if ranks.rank() > 0:
        return
    difference = export(task.graph(model), args.task, path)
    if plan.start and plan.is_fine_tuning:
        before = figures_at_start(task, plan.start, args.task, weights)
        print(
            fine_tuning.comparison(before, trainer.history[-1], getattr(task, "held_out_tracks", plan.held_out_tracks))
        )
    else:
        for figure, value in trainer.history[-1].items():
            print(f"{figure.replace('_', ' '):<24}{round(value, 4)}")
    print(f"Wrote {path}, which agrees with torch to {difference:.1e}. The curves are in {args.out / 'curves.png'}")
    if plan.is_fine_tuning:
        _print_use(*fine_tuning.write_parameters(args.task, path))


def _print_use(setting: str, file: Path | None) -> None:
    print(f"This setting puts it to use, and leaving it out takes it back:\n  {setting}")
    if file:
        print(f"To set it, add this to `run`, after any other parameter file:\n  --params {shlex.quote(str(file))}")


def _score_partner(args: argparse.Namespace) -> None:
    from marine_perception.partner.matcher import Matcher
    from marine_perception.training.partner import scoring
    from marine_perception.training.partner.bank import TEST_SEED, make_bank

    scorer = scoring.matcher_scorer(Matcher(args.model))
    print(scoring.table(scoring.play(make_bank(range(TEST_SEED, TEST_SEED + args.hulls)), scorer, args.templates)))


def _add_flags(parser: argparse.ArgumentParser, defaults: Any, tuned: Mapping[str, Any]) -> None:
    """A flag that is not given is None, since its default depends on whether the run is fine-tuning."""
    for field in fields(defaults):
        default = getattr(defaults, field.name)
        other = f"; fine-tuning: {tuned[field.name]}" if tuned.get(field.name, default) != default else ""
        flag, shown = f"--{field.name.replace('_', '-')}", "" if default == "" else f" (default: {default}{other})"
        meaning = f"{field.metadata['meaning']}{shown}".replace("%", "%%")
        if isinstance(default, bool):
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)
        else:
            kind, choices = _converter(field, type(default)), field.metadata["choices"] or None
            parser.add_argument(flag, type=kind, choices=choices, help=meaning)


def _converter(field: Field, kind: type) -> Callable[[str], Any]:
    return bounded(kind, *field.metadata["bounds"]) if field.metadata["bounds"] else kind


def bounded(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {kind(low)} and {kind(high)}")
        return kind(text)

    return number


def _from_flags(defaults: Any, flags: Mapping[str, Any]) -> Any:
    return replace(defaults, **{field.name: flags[field.name] for field in fields(defaults) if field.name in flags})
