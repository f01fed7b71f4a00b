"""The buoy_segmenter stage: labels each fused point sphere buoy, cylinder buoy or other."""

from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.sampling import VERSION, sample_sites
from marine_perception.buoys.scans import BuoyScan
from marine_perception.buoys.sites import MAX_SITES, Sites
from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.messages import Alignment, BuoyCloud, Detections, Ego, FusedCloud
from marine_perception.resources import resource
from marine_perception.settings import Settings

MAX_ASKED = 10
"""Candidates that the network labels in one scan, which bounds the time in a crowd."""
_REST_S_PER_VIEW, _MAX_REST_S = 0.04, 1.0
"""One more view changes little at a site that has many, so its last answer stands for a while."""
_MIN_VIEWS, _POINTS_A_VIEW = 2.0, 6
"""A site is first labelled at that many sure views, or their worth in points. Most foam is gone before then."""
_FOAM_SHARE = 0.2
"""Between answers, a point less than this share as likely to be solid as its site is taken for foam."""
_KEPT = 0.5
"""The weight of a site's earlier answers beside a new one. Their errors differ, so the mix is better than either."""
_OTHER = np.array([1.0, 0.0, 0.0], np.float32)


class BuoySegmenter:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._segmenter = Segmenter(settings.buoys.model)

    def process(self, ego: Ego, alignment: Alignment, cloud: FusedCloud, clusters: Detections) -> tuple[BuoyCloud]:
        found = self._segmenter.probabilities(BuoyScan.of(ego, alignment, cloud, clusters))
        label, (_, sphere, cylinder) = found.argmax(axis=1).astype(np.int32), np.ascontiguousarray(found.T)
        return (BuoyCloud(cloud.stamp_ns, cloud.xyz, cloud.solid, label, sphere, cylinder),)


class NoBuoys:
    """The dual-USV paper's method has no segmenter."""

    def __init__(self, vessel: str, settings: Settings) -> None:
        pass

    def process(self, ego: Ego, alignment: Alignment, cloud: FusedCloud, clusters: Detections) -> tuple[BuoyCloud]:
        label, never = np.zeros(len(cloud.xyz), np.int32), np.zeros(len(cloud.xyz), np.float32)
        return (BuoyCloud(cloud.stamp_ns, cloud.xyz, cloud.solid, label, never, never),)


class Segmenter:
    """Labels one vessel's scans, which must come in order, with the shipped model or the one at `path`."""

    def __init__(self, path: str | Path = "") -> None:
        source = path or resource("models/buoys.onnx")
        self._model, self._sites = Model(source, "buoys"), Sites()
        if self._model.preprocessing.get("sampling_version") != VERSION:
            raise InputError(f"{source} was trained on another release's inputs; train it again")

    def probabilities(self, scan: BuoyScan) -> Array:
        """(points, 3), in the order of `CLASSES`."""
        counts, rows = self._sites.update(scan), self._sites.rows
        seen = np.flatnonzero(counts)
        asked, labelled, answers = self._due(seen, counts[seen]), np.zeros(0, int), np.zeros((0, 3))
        if len(asked):
            labelled, answers = self._ask(scan, asked)
        seen = seen[np.isfinite(rows["asked_s"][seen])]
        verdicts = np.tile(_OTHER, (MAX_SITES + 1, 1))
        verdicts[seen] = rows["verdict"][seen]
        owner = self._sites.owner
        found = verdicts.take(np.where(scan.solid >= _FOAM_SHARE * rows["solid"].take(owner), owner, -1), axis=0)
        found[labelled] = answers
        return found

    def _due(self, seen: Array, counts: Array) -> Array:
        """Those that have waited longest, for their size and how sure it is that they are solid."""
        views, sure, asked_s = (self._sites.rows[name][seen] for name in ("views", "solid", "asked_s"))
        overdue = np.minimum(self._sites.time_s - asked_s, 3.0) / np.minimum(
            _REST_S_PER_VIEW * (views + 3), _MAX_REST_S
        )
        urgency = overdue * sure**2
        urgency *= np.sqrt(counts) * (urgency >= 1) * ((views + counts / _POINTS_A_VIEW) * sure**2 >= _MIN_VIEWS)
        return seen[np.argsort(-urgency)[: min(np.count_nonzero(urgency), MAX_ASKED)]]

    def _ask(self, scan: BuoyScan, asked: Array) -> tuple[Array, Array]:
        """The points of those sites, and their probabilities."""
        inputs, slots = sample_sites(self._sites, scan, asked)
        labelled, rows = np.flatnonzero(slots >= 0), self._sites.rows
        answers = self._model.run(inputs)[0].reshape(-1, 3)[slots[labelled]]
        owner = self._sites.owner[labelled]
        kept = _KEPT * np.isfinite(rows["asked_s"][owner])[:, None]
        answers = (1 - kept) * answers + kept * rows["verdict"][owner]
        weights = (owner == asked[:, None]) * (scan.solid[labelled] ** 2 + 1e-6)
        rows["verdict"][asked], rows["asked_s"][asked] = weights @ answers / weights.sum(axis=1)[:, None], scan.time_s
        return labelled, answers
