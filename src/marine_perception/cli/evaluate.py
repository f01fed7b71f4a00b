"""`evaluate`: score results against truth, or measure the pipeline on simulated scenes."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from marine_perception.errors import InputError
from marine_perception.evaluation.metrics import Figures, score
from marine_perception.evaluation.tables import figure_table
from marine_perception.evaluation.truth_file import read_truth
from marine_perception.io.results import RESULTS, read_results

_STUDIES = {
    "compare": (24, "the paper's baselines, its method and the default, on the same frames"),
    "faults": (3, "each fault, together against alone; N scenes for each"),
    "ranges": (3, "the range and delay of the first report; N scenes for each LiDAR"),
    "tune": (16, "the best settings of the baselines and the paper's method, on the tuning seeds"),
}
_MAX_SCENES = 1000
_DURATION_S, _TUNING_DURATION_S = 12.0, 5.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", nargs="?", type=Path, metavar="TRUTH", help="truth.jsonl")
    parser.add_argument("results", nargs="?", type=Path, metavar="RESULTS", help="results.jsonl, or a run's folder")
    parser.add_argument("--json", action="store_true", help="print the figures as one line of JSON")
    group = parser.add_argument_group("in place of two files, on simulated scenes (needs the `sim` extra)")
    studies = group.add_mutually_exclusive_group()
    for name, (scenes, meaning) in _STUDIES.items():
        studies.add_argument(
            f"--{name}", dest="study", action="store_const", const=name, help=f"{meaning} (N={scenes})"
        )
    group.add_argument("--scenes", type=int, metavar="N", help="the number of scenes")
    group.add_argument("--duration", type=float, metavar="SECONDS", help="of each scene; --ranges has its own")
    group.add_argument("--workers", type=int, default=min(os.cpu_count() or 1, 4), metavar="N", help="processes to use")


def execute(args: argparse.Namespace) -> None:
    if args.study and not (args.truth or args.json):
        print(_study(args))
    elif args.results and not args.study:
        figures = score_files(args.truth, args.results)
        print(json.dumps(figures) if args.json else figure_table(figures))
    else:
        raise InputError(f"give either TRUTH RESULTS [--json], or one of --{', --'.join(_STUDIES)}")


def score_files(truth_path: Path, results_path: Path) -> Figures:
    results_path = results_path / RESULTS if results_path.is_dir() else results_path
    truth, results = read_truth(truth_path), list(read_results(results_path))
    asked, answered = ({(line["vessel"], line["stamp_ns"]) for line in lines} for lines in (truth, results))
    if not asked & answered:
        raise InputError(
            f"{results_path} answers no scan of {truth_path}: the truth has {_scans(asked)}, "
            f"and the results have {_scans(answered)}"
        )
    for vessel in sorted({name for name, _ in asked} - {name for name, _ in answered}):
        print(f"marine-perception: the results have no line of {vessel}, so all its scans count", file=sys.stderr)
    try:
        figures = score(tqdm(truth, desc="Scoring", unit="scan", disable=None, leave=False), results)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{results_path} has an obstacle, partner or pose with a value amiss: {error!r}") from error
    if not figures:
        raise InputError(f"{truth_path} ends within its first two seconds, which are not scored")
    return figures


def _scans(keys: set[tuple[str, int]]) -> str:
    names = ", ".join(sorted({name for name, _ in keys}))
    return f"{names} from stamp {min(stamp for _, stamp in keys)}" if keys else "no lines"


def _study(args: argparse.Namespace) -> str:
    from marine_perception.evaluation import comparison, detection, faults, runs

    scenes = _STUDIES[args.study][0] if args.scenes is None else args.scenes
    if not 1 <= scenes <= _MAX_SCENES or args.workers < 1:
        raise InputError(f"--scenes must be from 1 to {_MAX_SCENES}, and --workers at least 1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # For the workers, which have a core each.

    def mapper(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        return list(tqdm(runs.in_parallel(work, jobs, args.workers), total=len(jobs), unit="scene", disable=None))

    if args.study == "ranges":
        return detection.range_table(scenes, mapper)
    study = {"compare": comparison.compare, "tune": comparison.tune, "faults": faults.fault_table}[args.study]
    usual_s = _TUNING_DURATION_S if args.study == "tune" else _DURATION_S
    return study(scenes, usual_s if args.duration is None else args.duration, mapper)
