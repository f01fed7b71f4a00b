"""A user's labelled clusters: batches of the tracks to train on, and figures on those that are held out."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.partner.data_set import read_sighted
from marine_perception.partner.matcher import MAX_CANDIDATES, VIEWS
from marine_perception.partner.sampling import sample_clusters
from marine_perception.training.partner.bank import SIGHTED, Bank
from marine_perception.training.partner.scoring import Scorer

_Item = TypeVar("_Item")
_MOST_VIEWS = 300
"""Of one track. More are thinned evenly as they are read."""
_SETS, _SIGHTINGS, _OTHERS, _STRANGERS = 3, 10, 8, 4
"""In a batch: sets of templates, and clusters of the partner, of the user's other things and of simulated hulls."""


@dataclass(frozen=True)
class Tracks:
    """Each track is its clusters, in order of time."""

    partners: list[list[Array]]
    others: list[list[Array]]


def own_tracks(folder: Path) -> tuple[Tracks, Tracks]:
    """Those to train on, and those held out."""
    kept: dict[tuple[bool, bool, int], list[Array]] = {}
    seen: dict[int, int] = {}
    strides: dict[int, int] = {}
    for xyz, track, is_partner, held_out in read_sighted(folder):
        views, seen[track] = kept.setdefault((held_out, is_partner, track), []), seen.get(track, -1) + 1
        if seen[track] % strides.setdefault(track, 1) == 0:
            views.append(xyz)
        if len(views) > _MOST_VIEWS:
            views[:], strides[track] = views[::2], 2 * strides[track]
    training, held = (
        Tracks(*([views for key, views in kept.items() if key[:2] == (out, partner)] for partner in (True, False)))
        for out in (False, True)
    )
    if not (training.partners and any(len(views) > len(VIEWS) for views in held.partners)):
        raise InputError(f"{folder} has too few tracks of a partner to hold one out; it needs two that were well seen")
    return training, held


def own_batch(tracks: Tracks, bank: Bank, size: int, rng: Generator) -> dict[str, Array]:
    """One partner against other things. Another partner is never among them, since it may be of the same design."""
    hull, stretch = tracks.partners[rng.integers(len(tracks.partners))], np.exp(rng.normal(0, 0.05, 2))[[0, 0, 1]]
    clusters = [_any(hull, rng) * stretch for _ in range(_SIGHTINGS)]
    for _ in range(_OTHERS):
        own = tracks.others and rng.random() < 0.8
        clusters.append(_any(_any(tracks.others, rng), rng) if own else bank.cluster(rng.choice(bank.clutter.ravel())))
    clusters += [bank.cluster(number) for number in rng.choice(bank.hulls[:, :, SIGHTED].ravel(), _STRANGERS)]
    partner = np.tile(np.arange(len(clusters)) < _SIGHTINGS, (_SETS, 1)).astype(np.float32)
    templates = len(clusters) + np.arange(_SETS * len(VIEWS)).reshape(_SETS, -1)
    # A vessel keeps the densest sighting of each side, so templates are denser than most sightings.
    clusters += [max((_any(hull, rng) for _ in range(4)), key=len) * stretch for _ in range(templates.size)]
    views = (np.arange(len(VIEWS)) <= rng.integers(len(VIEWS), size=(_SETS, 1))).astype(np.float32)
    weights = {"partner": partner / _SIGHTINGS, "other": (1 - partner) / (_OTHERS + _STRANGERS)}
    return {**sample_clusters(clusters, size), "templates": templates, "views": views, **weights}


def held_out_figures(tracks: Tracks, bank: Bank, scorer: Scorer) -> dict[str, float]:
    """The densest cluster of each quarter of a track is a template. Each other one stands among seven other things."""
    rng, own, others = np.random.default_rng(0), [], []
    things = tracks.others or [[bank.cluster(number) for number in views] for views in bank.clutter]
    rivals = [_any(_any(things, rng), rng) for _ in range(_MOST_VIEWS)]
    for hull in (hull for hull in tracks.partners if len(hull) > len(VIEWS)):
        chosen = [max(part, key=lambda n: len(hull[n])) for part in np.array_split(range(len(hull)), len(VIEWS))]
        sightings = [view for n, view in enumerate(hull) if n not in chosen]
        logits = scorer([hull[n] for n in chosen], sightings + rivals)
        own.append(logits[: len(sightings)])
        others.append(rng.choice(logits[len(sightings) :], (len(sightings), MAX_CANDIDATES - 1)))
    partner, rest = np.concatenate(own), np.concatenate(others)
    shares = {"precision": partner > rest.max(axis=1), "partner_accepted": partner > 0, "others_refused": rest <= 0}
    return {f"held_out_{name}": float(right.mean()) for name, right in shares.items()}


def _any(items: list[_Item], rng: Generator) -> _Item:
    return items[rng.integers(len(items))]
