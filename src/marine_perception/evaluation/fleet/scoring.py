"""Runs every way of fusing on a clip, with each of its ships as the ego, and every detector on each result."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from marine_perception.arrays import Array, Points
from marine_perception.evaluation.fleet import live, published
from marine_perception.evaluation.fleet.moments import RANGE_M, Errors, Moment, mistaken, read_moments
from marine_perception.evaluation.precision import Match, Question, average_precision
from marine_perception.io.data_sets import count_returns
from marine_perception.io.opv2v import FRAME_S, Clip
from marine_perception.labelled import LabelledScan
from marine_perception.messages import Ships
from marine_perception.settings import Settings

RADII_M = (1000.0, 1500.0, 2000.0)
IOUS = (0.3, 0.5, 0.7)
FOUND_SCORE = 0.2
"""The least score at which a detection is acted on, as in OpenCOOD."""

Detect = Callable[[Points], Ships]


class Run(NamedTuple):
    method: str
    """none, early, late, paper or ours."""
    disturbed: bool = False
    """Whether with pose errors and delay."""
    budget_kbps: float | None = None


@dataclass(frozen=True)
class Plan:
    settings: Settings
    budgets_kbps: tuple[float, ...]
    """Those to try beside that of the settings."""
    errors: Errors
    detectors: Callable[[], Sequence[Detect]]
    """Called in each process, for each clip."""


class Outcome(NamedTuple):
    """Of one ego, run and detector."""

    match: Match
    hidden: Match
    """Against only the ships that the ego has no return of."""
    sent_bytes: Array
    """To and from the ego for this scan, at each of RADII_M."""


@dataclass
class Tally:
    outcomes: list[Outcome] = field(default_factory=list)

    def ap(self, iou: float, radius_m: float = RADII_M[-1]) -> float:
        return average_precision([each.match for each in self.outcomes], _question(iou, radius_m))

    def ships(self) -> int:
        return sum(each.match.judge(_question(IOUS[0]))[2] for each in self.outcomes)

    def hidden(self) -> tuple[int, int]:
        """How many wholly hidden ships were found at the lowest IoU, and how many there were."""
        judged = [each.hidden.judge(_question(IOUS[0])) for each in self.outcomes]
        return sum(int(right[scores >= FOUND_SCORE].sum()) for scores, right, _ in judged), sum(j[2] for j in judged)

    def kilobytes(self) -> Array:
        return np.asarray(np.mean([each.sent_bytes for each in self.outcomes], axis=0) / 1000)


Scores = dict[Run, Tally]


def score_clip(plan: Plan, clip: Clip) -> list[tuple[int, Run, Outcome]]:
    """Rows of the detector's number, the run and the outcome. A ship with no partner in range is no ego."""
    moments, detectors, rows = read_moments(clip), plan.detectors(), []
    truths = {name: moments[-1].truth(name) for name in clip.agents if moments[-1].partners(name)}
    hidden = {name: _only_hidden(truth) for name, truth in truths.items()}
    alone = [{name: detect(truth.xyz) for name, truth in truths.items()} for detect in detectors]
    disturbed = mistaken(moments, plan.errors, f"{clip.folder.name} {clip.frames[0]}")
    for trial in (_Trial(moments, Errors(), False, list(truths)), _Trial(disturbed, plan.errors, True, list(truths))):
        clouds = list(trial.clouds(plan)) if truths else []
        for number, detect in enumerate(detectors):
            found = [(name, run, detect(xyz), sent) for name, run, xyz, sent in clouds]
            for name, run, ships, sent in (*trial.boxes(detect, alone[number]), *found):
                rows.append((number, run, Outcome(Match(truths[name], ships), Match(hidden[name], ships), sent)))
    return rows


def gather(clips: Iterable[list[tuple[int, Run, Outcome]]]) -> list[Scores]:
    """For each detector."""
    scores: dict[int, Scores] = defaultdict(lambda: defaultdict(Tally))
    for rows in clips:
        for number, run, outcome in rows:
            scores[number][run].outcomes.append(outcome)
    return [dict(scores[number]) for number in sorted(scores)]


@dataclass(frozen=True)
class _Trial:
    """A clip under one set of errors."""

    moments: list[Moment]
    errors: Errors
    disturbed: bool
    egos: list[str]

    @property
    def _sent(self) -> Moment:
        """When the partners made what reaches the ego at the last moment."""
        return self.moments[max(len(self.moments) - 1 - round(self.errors.delay_s / FRAME_S), 0)]

    def clouds(self, plan: Plan) -> Iterator[tuple[str, Run, Points, Array]]:
        now = self.moments[-1]
        for name in self.egos:
            partners = [self._sent.sights[each] for each in now.partners(name)]
            for method, fuse in (("early", published.early), ("paper", published.regional)):
                fused = [fuse(now.sights[name], partners, range_m) for range_m in (*RADII_M[:-1], RANGE_M)]
                yield name, Run(method, self.disturbed), fused[-1][0], np.array([sent for _, sent in fused])
        usual = plan.settings.link.budget_kbps
        for budget in [usual] if self.disturbed else sorted({usual, *plan.budgets_kbps}):
            (answers,) = deque(live.play(self.moments, live.with_budget(plan.settings, budget), self.errors), 1)
            for name in self.egos:
                frame, sent = answers[name]
                run = Run("ours", self.disturbed, budget)
                yield name, run, frame.messages["fused_points"].xyz, np.full(len(RADII_M), sent)

    def boxes(self, detect: Detect, alone: dict[str, Ships]) -> Iterator[tuple[str, Run, Ships, Array]]:
        now, sent = self.moments[-1], self._sent
        theirs = alone if sent is now else {name: detect(sent.sights[name].xyz) for name in self.egos}
        for name in self.egos:
            yield name, Run("none", self.disturbed), alone[name], np.zeros(len(RADII_M))
            partners = [(sent.sights[each], theirs[each]) for each in now.partners(name)]
            ships, ranges_m = published.late(now.sights[name], alone[name], partners)
            counts = (ranges_m[:, None] <= RADII_M).sum(axis=0)
            yield name, Run("late", self.disturbed), ships, published.DETECTION_BYTES * counts


def _only_hidden(truth: LabelledScan) -> LabelledScan:
    return replace(truth, returns=truth.returns * (count_returns(truth.xyz, truth.boxes) == 0))


def _question(iou: float, radius_m: float = RADII_M[-1]) -> Question:
    return Question(None, iou, "3d", "hard", (0.0, radius_m))
