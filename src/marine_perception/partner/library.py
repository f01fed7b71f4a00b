"""Each partner's templates: those that the user named, or else those learnt under way."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.io.templates import load_templates
from marine_perception.messages import Placement, Templates
from marine_perception.partner.matcher import VIEWS, Matcher
from marine_perception.settings import Partner

_MIN_VIEW_POINTS = 10
_MAX_VIEW_POINTS = 512
_WORTHWHILE_GAIN = 1.2


class TemplateLibrary:
    def __init__(self, settings: Partner) -> None:
        self._matcher = Matcher(settings.model or None)
        named = [load_templates(Path(path)) for path in settings.templates]
        self._encoded = {templates.vessel: self._matcher.encode(templates) for templates in named}
        self._named = set(self._encoded)
        self._views: dict[str, dict[int, Array]] = {}

    def is_named(self, vessel: str) -> bool:
        return vessel in self._named

    def logits(self, vessel: str, candidates: Sequence[Array]) -> Array:
        """MGNN-DANet's evidence for each candidate; none without templates."""
        if vessel not in self._encoded:
            return np.zeros(len(candidates))
        return self._matcher.logits(self._encoded[vessel], candidates)

    def learn(self, placement: Placement, xyz: Array) -> Templates | None:
        """Keeps the densest sighting from each side. Returns the templates if this one has improved them."""
        aspect = math.atan2(-placement.y, -placement.x) - placement.yaw
        view, views = round(aspect / math.tau * len(VIEWS)) % len(VIEWS), self._views.setdefault(placement.vessel, {})
        xyz = xyz[:: len(xyz) // _MAX_VIEW_POINTS + 1]
        if len(xyz) < max(_MIN_VIEW_POINTS, _WORTHWHILE_GAIN * len(views.get(view, ()))):
            return None
        views[view] = xyz
        labels = np.repeat(list(views), [len(points) for points in views.values()]).astype(np.int32)
        templates = Templates(placement.vessel, np.concatenate(list(views.values())), labels)
        if not self.is_named(placement.vessel):
            self._encoded[placement.vessel] = self._matcher.encode(templates)
        return templates
