"""The paper's dual-view clustering (its section 3.5): DBSCAN on both corrected clouds, scan by scan."""

import numpy as np

from marine_perception.fusion.screening import off_own_hull
from marine_perception.fusion.views import merge, own_view, partner_view
from marine_perception.geometry import offset_m, planar_rotation
from marine_perception.messages import Alignment, Cloud, Detections, Ego, FusedCloud, PartnerReport, Segments
from marine_perception.placing import hull_extent
from marine_perception.segment.paper import likely_solid, paper_labels
from marine_perception.settings import Settings

_MAX_AGE_NS = 1_000_000_000


class PaperDualView:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._vessel, self._settings, self._hull_m = vessel, settings.paper, hull_extent(settings)
        self._newest: dict[str, list[PartnerReport]] = {}
        """The packets of each partner's last scan."""

    def notice(self, report: PartnerReport) -> None:
        known = self._newest.get(report.vessel)
        if known and known[0].pose == report.pose:
            known.append(report)
        else:
            self._newest[report.vessel] = [report]

    def process(
        self, ego: Ego, segments: Segments, alignment: Alignment, cloud: Cloud
    ) -> tuple[FusedCloud, Detections]:
        views = [own_view(self._vessel, cloud, likely_solid(cloud))]
        self._newest = {
            name: known for name, known in self._newest.items() if abs(ego.time_ns - known[0].time_ns) < _MAX_AGE_NS
        }
        if pose := alignment.pose:
            for report in (report for known in self._newest.values() for report in known):
                origin = offset_m(pose, report.pose) @ planar_rotation(pose.yaw)
                view = partner_view(ego, report, origin, report.pose.yaw - pose.yaw)
                views.append(view.only(off_own_hull(view, ego, self._hull_m, np.zeros(2))))
        fused, vessels = merge(ego.stamp_ns, views)
        labels = paper_labels(fused, self._settings)
        return fused, Detections(ego.stamp_ns, vessels, labels, np.arange(labels.max(initial=-1) + 1, dtype=np.int32))
