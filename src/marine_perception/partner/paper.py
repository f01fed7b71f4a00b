"""The paper's partner identification (its section 3.4): the best match among the eight nearest clusters, always."""

import numpy as np
from scipy.special import expit

from marine_perception.messages import Alignment, Cloud, Ego, PartnerReport, Segments, Sighting, Sightings
from marine_perception.partner.gate import gate_log_odds
from marine_perception.partner.library import TemplateLibrary
from marine_perception.partner.matcher import MAX_CANDIDATES, MIN_POINTS
from marine_perception.placing import Roster, place_by_compass
from marine_perception.settings import Settings


class PaperPartnerId:
    """A partner without templates is found by GNSS range and bearing, if anything lies there."""

    def __init__(self, vessel: str, settings: Settings) -> None:
        self._library = TemplateLibrary(settings.partner)
        self._roster = Roster()

    def notice(self, message: PartnerReport | Alignment) -> None:
        if isinstance(message, PartnerReport):
            self._roster.add(message)

    def process(self, ego: Ego, cloud: Cloud, segments: Segments) -> tuple[Sightings]:
        found = (self._find(ego, report, cloud, segments) for report in self._roster.current(ego))
        return (Sightings(ego.stamp_ns, tuple(filter(None, found))),)

    def _find(self, ego: Ego, report: PartnerReport, cloud: Cloud, segments: Segments) -> Sighting | None:
        if self._library.is_named(report.vessel):
            sizes = np.bincount(segments.labels + 1, minlength=len(segments.marks) + 1)[1:]
            nearest = np.argsort(np.hypot(*segments.marks[:, :2].T))
            clusters = nearest[sizes[nearest] >= MIN_POINTS][:MAX_CANDIDATES]
            odds = self._library.logits(report.vessel, [cloud.xyz[segments.labels == label] for label in clusters])
        else:
            odds = gate_log_odds(segments.marks, place_by_compass(ego, report))
            clusters, odds = np.flatnonzero(odds > -3), odds[odds > -3]
        if not len(clusters):
            return None
        x, y = segments.boxes[clusters[odds.argmax()], :2].tolist()
        return Sighting(report.vessel, x, y, float(expit(odds.max())))
