"""The partner_id stage: weighs where each partner should be against what each cluster looks like, and can say no."""

import numpy as np

from marine_perception.messages import Alignment, Cloud, Ego, PartnerReport, Placement, Segments, Sighting, Sightings
from marine_perception.partner.gate import gate_log_odds
from marine_perception.partner.library import TemplateLibrary
from marine_perception.partner.matcher import MAX_CANDIDATES
from marine_perception.placing import Roster, aboard, is_ship, place, place_by_compass, shipborne
from marine_perception.settings import Settings

_GATE_LOG_ODDS = -3.0
_MAX_SHAPE_EVIDENCE = 2.5
"""The network has seen only simulated hulls, so it may tip the balance but never overrule a tight gate."""
_SURE = 0.9
_SURE_WHEN_LOCKED = 0.6
_CONFIRMED = 0.97
_SHIP_RETURNS = 5


class PartnerId:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._library = TemplateLibrary(settings.partner)
        self._roster, self._shipborne = Roster(), shipborne(settings)
        self._alignment: Alignment | None = None

    def notice(self, message: PartnerReport | Alignment) -> None:
        if isinstance(message, Alignment):
            self._alignment = message
        else:
            self._roster.add(message)

    def process(self, ego: Ego, cloud: Cloud, segments: Segments) -> tuple[Sightings]:
        sightings, learned, free = [], [], np.ones(len(segments.marks), bool)
        for report in self._roster.current(ego):
            placement = self._expect(ego, report)
            if self._shipborne and is_ship(placement.hull_m):
                sightings += _ship_in_sight(placement, cloud)
                continue
            cluster, probability = self._choose(placement, cloud, segments, free)
            if probability < (_SURE_WHEN_LOCKED if placement.locked else _SURE):
                continue
            free[cluster] = False
            x, y = segments.marks[cluster, :2].tolist()
            sightings.append(Sighting(report.vessel, x, y, probability))
            if placement.locked and probability > _CONFIRMED:
                learned.append(self._library.learn(placement, cloud.xyz[segments.labels == cluster]))
        return (Sightings(ego.stamp_ns, tuple(sightings), tuple(filter(None, learned))),)

    def _expect(self, ego: Ego, report: PartnerReport) -> Placement:
        """By the corrections of the last scan, as far as they still apply."""
        last = self._alignment
        if not (last and last.correction and ego.odometry and last.correction.epoch == ego.odometry.epoch):
            return place_by_compass(ego, report)
        for known in last.partners:
            if known.vessel == report.vessel and known.locked and known.correction.epoch == report.odometry.epoch:
                return place(ego, last.correction, report, known.correction, known.covariance, locked=True)
        return place_by_compass(ego, report, last.correction)

    def _choose(self, placement: Placement, cloud: Cloud, segments: Segments, free: np.ndarray) -> tuple[int, float]:
        """The likeliest cluster, and the probability that it, or a piece right beside it, is the partner."""
        odds = np.where(free, gate_log_odds(segments.marks, placement), -np.inf)
        gated = np.argsort(-odds)[:MAX_CANDIDATES]
        gated = gated[odds[gated] > _GATE_LOG_ODDS]
        if not len(gated):
            return -1, 0.0
        shape = self._library.logits(placement.vessel, [cloud.xyz[segments.labels == cluster] for cluster in gated])
        weights = np.exp(odds[gated] + shape.clip(-_MAX_SHAPE_EVIDENCE, _MAX_SHAPE_EVIDENCE))
        best = gated[weights.argmax()]
        beside = np.hypot(*(segments.marks[gated, :2] - segments.marks[best, :2]).T) < 1.5 * placement.hull_radius_m
        return int(best), float(weights[beside].sum() / (1 + weights.sum()))


def _ship_in_sight(placement: Placement, cloud: Cloud) -> list[Sighting]:
    """A ship is many clusters, none of them at its middle. It is in sight if returns lie on its hull."""
    returns = np.count_nonzero(aboard(cloud.xyz[cloud.solid > 0.5, :2], placement)) if placement.locked else 0
    seen = Sighting(placement.vessel, placement.x, placement.y, 1 - 0.5**returns)
    return [seen] if returns >= _SHIP_RETURNS else []
