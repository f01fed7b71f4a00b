"""How often the network alone, with no GNSS gate, picks the partner out of a frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.messages import Templates
from marine_perception.partner.matcher import MAX_CANDIDATES, Matcher
from marine_perception.training.partner.bank import FAMILY, SIGHTED, SIGHTINGS, SURVEYED, UNDER_WAY, Bank

LOOK_ALIKE_SHARE = 0.25
"""Of the frames."""
OTHER_HULL_SHARE = 0.1
"""Of the remaining candidates; the rest are the nine kinds of clutter, in equal shares."""
BANDS = {"5-9": (5, 9), "10-50": (10, 50), "over 50": (51, np.inf)}
"""By the number of the partner's points."""
TEMPLATE_SETS: dict[str, Callable[[Array, Generator], Array]] = {
    "four": lambda hull, rng: hull[SURVEYED],
    "one": lambda hull, rng: rng.choice(hull[SURVEYED], 1),
    "under-way": lambda hull, rng: rng.choice(hull[UNDER_WAY], rng.integers(2, 5), replace=False),
}

Scorer = Callable[[Sequence[Array], Sequence[Array]], Array]
"""Logits, from a hull's views and the candidates."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One row a frame."""

    logits: Array
    """(frames, 8): the partner's, then the others', then minus infinity."""
    points: Array
    look_alike: Array
    """Whether the second candidate is a look-alike."""

    def within(self, low: float, high: float) -> Array:
        return (self.points >= low) & (self.points <= high)

    def precision(self, frames: Array) -> float:
        """Equation 10: the share of the chosen frames whose highest logit is the partner's. A tie is a miss."""
        right = self.logits[frames, 0] > self.logits[frames, 1:].max(1)
        return float(right.mean()) if len(right) else float("nan")


def matcher_scorer(matcher: Matcher) -> Scorer:
    def score(views: Sequence[Array], candidates: Sequence[Array]) -> Array:
        labels = np.repeat(np.arange(len(views), dtype=np.int32), [len(view) for view in views])
        return matcher.logits(matcher.encode(Templates("partner", np.concatenate(views), labels)), candidates)

    return score


def play(bank: Bank, scorer: Scorer, templates: str = "four") -> Outcomes:
    """Scores a frame for each sighting of each family's first hull. The frames depend on the bank alone."""
    logits, points, look_alike = [], [], []
    for family, hulls in enumerate(bank.hulls):
        rng = np.random.default_rng(family)
        alike = rng.random(SIGHTINGS) < LOOK_ALIKE_SHARE
        frames = [_frame(bank, family, sighting, alike[sighting], rng) for sighting in range(SIGHTINGS)]
        views = [bank.cluster(number) for number in TEMPLATE_SETS[templates](hulls[0], rng)]
        table = np.full((SIGHTINGS, MAX_CANDIDATES), -np.inf)
        filled = np.arange(MAX_CANDIDATES) < np.array([[len(frame)] for frame in frames])
        table[filled] = scorer(views, [bank.cluster(number) for frame in frames for number in frame])
        logits.append(table)
        points += [len(bank.cluster(frame[0])) for frame in frames]
        look_alike.append(alike)
    return Outcomes(np.concatenate(logits), np.array(points), np.concatenate(look_alike))


def _frame(bank: Bank, family: int, sighting: int, alike: bool, rng: Generator) -> list[int]:
    """Two to eight clusters from one model of LiDAR, the partner's first. A look-alike is put at the same range."""
    members = [0, int(rng.integers(1, FAMILY))] if alike else [0]
    frame = list(bank.hulls[family, members, SIGHTED][:, sighting])
    same_lidar = bank.lidars == bank.lidars[family, sighting]
    clutter = bank.clutter[same_lidar[:, : bank.clutter.shape[1]]]
    same_lidar[family] = False
    strangers = bank.hulls[:, 0, SIGHTED][same_lidar]
    for _ in range(rng.integers(2, MAX_CANDIDATES + 1) - len(frame)):
        frame.append(rng.choice(strangers if rng.random() < OTHER_HULL_SHARE else clutter))
    return frame


def table(outcomes: Outcomes) -> str:
    """Markdown. The last two columns take a logit over 0 for "yes"; the last scores each frame without its partner."""
    heads = ("Points", "Frames", "Precision", "No look-alike", "With a look-alike", "Eight candidates")
    rows: list[tuple[str, ...]] = [(*heads, "Partner accepted", "Absent, and all refused"), ("---",) * 8]
    full = np.isfinite(outcomes.logits[:, -1])
    for name, band in BANDS.items():
        frames, alike = outcomes.within(*band), outcomes.look_alike
        figures = [outcomes.precision(frames & subset) for subset in (frames, ~alike, alike, full)]
        figures += [(outcomes.logits[frames, 0] > 0).mean(), (outcomes.logits[frames, 1:].max(1) <= 0).mean()]
        rows.append((name, str(frames.sum()), *(f"{figure:.3f}" for figure in figures)))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
