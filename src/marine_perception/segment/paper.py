"""The paper's rough segmentation (its section 3.2): DBSCAN in three dimensions."""

import numpy as np

from marine_perception.arrays import Array, Labels
from marine_perception.messages import Cloud, Ego, Segments
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.clusters import find_marks
from marine_perception.segment.dbscan import dbscan
from marine_perception.settings import Paper, Settings


def likely_solid(cloud: Cloud) -> Array:
    """With no evidence over time to settle doubtful returns, a method keeps only those more likely solid than not."""
    return cloud.solid >= 0.5


def paper_labels(cloud: Cloud, settings: Paper) -> Labels:
    labels, solid = np.full(len(cloud.xyz), -1, np.int32), likely_solid(cloud)
    labels[solid] = dbscan(cloud.xyz[solid], settings.eps_m, settings.min_points)
    return labels


class PaperSegmentation:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._settings = settings.paper

    def process(self, ego: Ego, cloud: Cloud) -> tuple[Segments]:
        labels = paper_labels(cloud, self._settings)
        boxes = fit_boxes(cloud.xyz, labels)
        return (Segments(cloud.stamp_ns, labels, boxes, find_marks(cloud.xyz, cloud.solid, labels, boxes)),)
