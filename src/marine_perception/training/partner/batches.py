"""Training batches. Every cluster is encoded once and compared with every hull, so most pairs cost almost nothing."""

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.partner.matcher import MAX_CANDIDATES
from marine_perception.partner.sampling import sample_clusters
from marine_perception.training.partner.bank import FAMILY, SIGHTED, SURVEYED, UNDER_WAY, Bank
from marine_perception.training.partner.losses import neighbour_distances

_FAMILIES, _SIGHTINGS, _CLUTTER = 4, 4, 10
_HULLS = _FAMILIES * FAMILY
_LOOK_ALIKE_SHARE, _OTHER_HULL_SHARE, _CLUTTER_SHARE = 0.4, 0.3, 0.3
"""What "something else" consists of, and so what a logit is calibrated against."""


def make_batch(bank: Bank, size: int, rng: Generator) -> dict[str, Array]:
    """The sampled clusters, candidates first; `templates` (hulls, 4) numbers each hull's, and `views` masks those."""
    hulls = bank.hulls[rng.choice(len(bank.hulls), _FAMILIES, replace=False)].reshape(_HULLS, -1)
    sightings = rng.permuted(hulls[:, SIGHTED], axis=1)
    templates, views = _choose_templates(hulls, sightings[:, -4:], rng)
    stretch = _stretches(rng)
    clusters = [
        bank.cluster(number) * stretch[hull] for hull in range(_HULLS) for number in sightings[hull, :_SIGHTINGS]
    ]
    clusters += [bank.cluster(rng.choice(rng.choice(bank.clutter))) * scale for scale in stretch[:_CLUTTER]]
    numbers = len(clusters) + np.maximum(views.cumsum() - 1, 0).reshape(views.shape)
    clusters += [bank.cluster(templates[hull, view]) * stretch[hull] for hull, view in np.argwhere(views)]
    sampled = sample_clusters(clusters, size)
    partner, other = _pair_weights()
    return {
        **sampled,
        "distances": neighbour_distances(sampled["points"], sampled["valid"]),
        "templates": numbers,
        "views": views.astype(np.float32),
        "partner": partner,
        "other": other,
        **_frames(other, rng),
    }


def _choose_templates(hulls: Array, spare_sightings: Array, rng: Generator) -> tuple[Array, Array]:
    """Surveyed views, or views from under way with a plain sighting here and there; and often not all four."""
    under_way = np.where(rng.random((_HULLS, 4)) < 0.25, spare_sightings, hulls[:, UNDER_WAY])
    templates = np.where(rng.random((_HULLS, 1)) < 0.55, hulls[:, SURVEYED], under_way)
    counts = rng.choice([1, 2, 3, 4], (_HULLS, 1), p=[0.12, 0.12, 0.12, 0.64])
    return templates, rng.random((_HULLS, 4)).argsort(1) < counts


def _stretches(rng: Generator) -> Array:
    """Factors for x, y and z that make each hull a new one, and its LiDAR too. A family stays alike."""
    logs = np.repeat(rng.normal(0, 0.12, (_FAMILIES, 2)), FAMILY, axis=0) + rng.normal(0, 0.025, (_HULLS, 2))
    return np.exp(logs[:, [0, 0, 1]]).astype(np.float32)


def _pair_weights() -> tuple[Array, Array]:
    hull = np.arange(_HULLS)[:, None]
    owner = np.concatenate([np.repeat(hull, _SIGHTINGS), np.full(_CLUTTER, -1)])
    own, family, clutter = owner == hull, owner // FAMILY == hull // FAMILY, (owner < 0)[None]
    groups = ((family & ~own, _LOOK_ALIKE_SHARE), (~family & ~clutter, _OTHER_HULL_SHARE), (clutter, _CLUTTER_SHARE))
    other = np.sum([np.broadcast_to(share * g / g.sum(1, keepdims=True), own.shape) for g, share in groups], axis=0)
    return (own / _SIGHTINGS).astype(np.float32), other.astype(np.float32)


def _frames(other: Array, rng: Generator) -> dict[str, Array]:
    """For each hull, frames of one to eight candidates. Half have the partner in slot 0, and half have none."""
    shape = (2 * _SIGHTINGS, MAX_CANDIDATES)
    slots = np.stack([rng.choice(len(weights), shape, p=weights) for weights in other])
    slots[:, :_SIGHTINGS, 0] = np.arange(_HULLS * _SIGHTINGS).reshape(_HULLS, _SIGHTINGS)
    present = np.arange(MAX_CANDIDATES) <= rng.integers(MAX_CANDIDATES, size=(*slots.shape[:2], 1))
    answers = np.tile(np.repeat([0, MAX_CANDIDATES], _SIGHTINGS), (_HULLS, 1))
    return {"slots": slots, "present": present.astype(np.float32), "answers": answers}
