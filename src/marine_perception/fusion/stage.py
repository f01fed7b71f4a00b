"""The dual_view stage: clusters the vessel's own points together with those of partners whose views are matched."""

from collections import deque

from marine_perception.fusion import screening
from marine_perception.fusion.views import View, merge, own_view, partner_view
from marine_perception.messages import Alignment, Cloud, Detections, Ego, FusedCloud, PartnerReport, Placement, Segments
from marine_perception.placing import hull_extent, relative_pose, shipborne, whole_scans
from marine_perception.segment.clusters import find_clusters
from marine_perception.segment.overhead import in_the_way
from marine_perception.segment.wholes import find_wholes
from marine_perception.settings import Settings

_MAX_AGE_S = 1.5


class DualView:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._vessel, self._headroom_m = vessel, settings.perception.headroom_m
        self._scale = settings.perception.scale
        self._hull_m, self._shipborne = hull_extent(settings), shipborne(settings)
        self._inbox: deque[PartnerReport] = deque(maxlen=500)

    def notice(self, report: PartnerReport) -> None:
        if len(report.xyz):
            self._inbox.append(report)

    def process(
        self, ego: Ego, segments: Segments, alignment: Alignment, cloud: Cloud
    ) -> tuple[FusedCloud, Detections]:
        views = self.views(ego, segments, alignment, cloud)
        fused, vessels = merge(ego.stamp_ns, views)
        labels, boxes = (
            find_clusters(fused.xyz, scale=self._scale)
            if len(views) > 1
            else (segments.labels[segments.labels >= 0], segments.boxes)
        )
        origins = {view.vessel: view.origin for view in views}
        sources = [(origins[name], fused.source == source) for source, name in enumerate(vessels)]
        labels, groups = find_wholes(fused.xyz, labels, boxes, sources, ego.water_z_m, self._scale)
        return fused, Detections(ego.stamp_ns, vessels, labels, groups)

    def views(self, ego: Ego, segments: Segments, alignment: Alignment, cloud: Cloud) -> list[View]:
        """What the fused cloud is made of: the vessel's own view, then those of partners since its last scan."""
        own = own_view(self._vessel, cloud, segments.labels >= 0)
        return [own, *self._partner_views(ego, alignment, own)]

    def _partner_views(self, ego: Ego, alignment: Alignment, own: View) -> list[View]:
        """Each point is used once: the tracker remembers it from there."""
        scans, self._inbox = whole_scans(self._inbox), deque(maxlen=self._inbox.maxlen)
        locked, views = {partner.vessel: partner for partner in alignment.partners if partner.locked}, []
        for scan in scans:
            partner = locked.get(scan.vessel)
            usable = (
                partner
                and partner.correction.epoch == scan.odometry.epoch
                and abs(ego.time_ns - scan.time_ns) < _MAX_AGE_S * 1e9
            )
            if usable and partner and ego.odometry and alignment.correction:
                origin, yaw = relative_pose(ego.odometry, alignment.correction, scan.odometry, partner.correction)
                views.append(self._screened(ego, alignment, own, partner_view(ego, scan, origin, yaw), partner))
        return views

    def _screened(self, ego: Ego, alignment: Alignment, own: View, view: View, partner: Placement) -> View:
        sigma_m = screening.sigmas_m(view, partner)
        kept = screening.well_placed(view, sigma_m)
        if self._shipborne and not kept.all():
            kept |= screening.roughly_placed(view, sigma_m) & screening.apart_from(own.xyz, view.xyz)
        kept &= screening.off_own_hull(view, ego, self._hull_m, alignment.velocity, sigma_m)
        return view.only(kept & in_the_way(view.xyz, view.solid, ego, self._headroom_m, self._scale))
