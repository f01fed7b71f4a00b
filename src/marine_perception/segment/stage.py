"""The segmentation stage: the clusters of a vessel's own scan."""

from marine_perception.messages import Cloud, Ego, Segments
from marine_perception.segment.clusters import find_clusters, find_marks
from marine_perception.segment.overhead import in_the_way
from marine_perception.settings import Settings


class Segmentation:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._headroom_m, self._scale = settings.perception.headroom_m, settings.perception.scale

    def process(self, ego: Ego, cloud: Cloud) -> tuple[Segments]:
        labels, boxes = find_clusters(
            cloud.xyz, in_the_way(cloud.xyz, cloud.solid, ego, self._headroom_m, self._scale), self._scale
        )
        return (Segments(cloud.stamp_ns, labels, boxes, find_marks(cloud.xyz, cloud.solid, labels, boxes)),)
