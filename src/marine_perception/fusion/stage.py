"""The dual_view stage: clusters the vessel's own points together with those of partners whose views are matched."""

from collections import deque
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.fusion.views import View, merge, own_view, partner_view
from marine_perception.geometry import perpendicular
from marine_perception.messages import Alignment, Cloud, Detections, Ego, FusedCloud, PartnerReport, Placement, Segments
from marine_perception.placing import relative_pose
from marine_perception.segment.clusters import find_clusters
from marine_perception.segment.overhead import in_the_way
from marine_perception.segment.wholes import find_wholes
from marine_perception.settings import Settings

_MAX_POINTS = 5000
_MAX_AGE_S = 1.5
_MAX_SIGMA_M = 0.5
_MAX_SIGMA_SHARE = 0.006
"""A partner's point is used if its place is known to within these: metres, plus a share of its range."""


class DualView:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._vessel, self._headroom_m = vessel, settings.perception.headroom_m
        self._scale = settings.perception.scale
        self._inbox: deque[PartnerReport] = deque(maxlen=500)

    def notice(self, report: PartnerReport) -> None:
        last = self._inbox[-1] if self._inbox else None
        if last and (last.vessel, last.time_ns) == (report.vessel, report.time_ns) and len(last.xyz) < _MAX_POINTS:
            self._inbox[-1] = replace(
                last, xyz=np.concatenate([last.xyz, report.xyz]), solid=np.append(last.solid, report.solid)
            )
        elif len(report.xyz):
            self._inbox.append(report)

    def process(
        self, ego: Ego, segments: Segments, alignment: Alignment, cloud: Cloud
    ) -> tuple[FusedCloud, Detections]:
        views = [own_view(self._vessel, cloud, segments.labels >= 0), *self._partner_views(ego, alignment)]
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

    def _partner_views(self, ego: Ego, alignment: Alignment) -> list[View]:
        """Each point is used once: the tracker remembers it from there."""
        locked, views = {partner.vessel: partner for partner in alignment.partners if partner.locked}, []
        while self._inbox:
            report = self._inbox.popleft()
            partner = locked.get(report.vessel)
            usable = (
                partner
                and partner.correction.epoch == report.odometry.epoch
                and abs(ego.time_ns - report.time_ns) < _MAX_AGE_S * 1e9
            )
            if usable and partner and ego.odometry and alignment.correction:
                origin, yaw = relative_pose(ego.odometry, alignment.correction, report.odometry, partner.correction)
                view = partner_view(ego, report, origin, yaw, alignment.velocity)
                views.append(
                    view.only(_well_placed(view, partner) & in_the_way(view.xyz, view.solid, ego, self._headroom_m))
                )
        return views


def _well_placed(view: View, partner: Placement) -> Array:
    swing, covariance = perpendicular(view.xyz[:, :2] - view.origin), partner.covariance
    variance = (
        covariance[0, 0] + covariance[1, 1] + 2 * swing @ covariance[:2, 2] + (swing**2).sum(axis=1) * covariance[2, 2]
    )
    return variance < (_MAX_SIGMA_M + _MAX_SIGMA_SHARE * np.hypot(view.xyz[:, 0], view.xyz[:, 1])) ** 2
