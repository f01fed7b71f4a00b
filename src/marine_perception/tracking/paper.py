"""The paper keeps no tracks: each cluster of the fused view is an obstacle, with a new number at every scan."""

import itertools

from marine_perception.grid import by_label
from marine_perception.messages import (
    Alignment,
    Detections,
    Ego,
    FusedCloud,
    LinkStatus,
    Obstacle,
    Obstacles,
    Sightings,
)
from marine_perception.segment.boxes import fit_boxes
from marine_perception.settings import Settings
from marine_perception.tracking.answer import Answers


class PaperTracker:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._answers = Answers(vessel)
        self._numbers = itertools.count(1)

    def notice(self, status: LinkStatus) -> None:
        self._answers.notice(status)

    def process(
        self, ego: Ego, sightings: Sightings, alignment: Alignment, cloud: FusedCloud, clusters: Detections, *_: object
    ) -> tuple[Obstacles]:
        boxes, obstacles = fit_boxes(cloud.xyz, clusters.labels), []
        order, starts = by_label(clusters.labels, len(boxes))
        for label, (x, y, z, length, width, height, yaw) in enumerate(boxes.tolist()):
            points = order[starts[label] : starts[label + 1]]
            seen_by = tuple(clusters.vessels[source] for source in sorted(set(cloud.source[points].tolist())))
            score = float(cloud.solid[points].mean())
            obstacles.append(
                Obstacle(next(self._numbers), "unknown", score, x, y, z, yaw, length, width, height, seen_by)
            )
        obstacles = self._answers.with_partners(sightings, alignment, obstacles)
        return (self._answers.answer(ego, sightings, alignment, obstacles),)
