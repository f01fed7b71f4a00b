"""Feeds the sway filter with what the vessel and its partners see, for as long as its odometry is unbroken."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import LocalPlane
from marine_perception.messages import (
    Cloud,
    Ego,
    Obstacles,
    Odometry,
    PartnerReport,
    Placement,
    Segments,
    Sighting,
    Sightings,
)
from marine_perception.placing import PARTNER_LIFETIME_NS, place, place_by_compass, usable_marks
from marine_perception.sway.estimator import SwayEstimator, Viewpoint
from marine_perception.sway.landmarks import Landmarks
from marine_perception.sway.pairing import Lock, RecentMarks, adopt
from marine_perception.sway.shoreline import find_walls, tie_to_walls

_SIGHTING_SIGMA_M = 0.3
_CHECK_EVERY = 5
"""While nothing contests a lock, the search for a rival runs at every so many scans."""


@dataclass(eq=False)
class Partner:
    report: PartnerReport
    viewpoint: Viewpoint
    marks: RecentMarks = field(default_factory=RecentMarks)
    lock: Lock = field(default_factory=Lock)
    matches: int = 0
    checks: int = 0
    leads: int = 0
    """For `ShipChart`: its scans that have matched in a row, those tried, and those that a rival has led in a row."""


class Chart:
    def __init__(self, vessel: str, odometry: Odometry) -> None:
        self.estimator = SwayEstimator()
        self._vessel = vessel
        self._plane = LocalPlane(odometry.latitude, odometry.longitude)
        self.own = Viewpoint(self.estimator.add_vessel(odometry), np.zeros(2), odometry)
        self._history: deque[tuple[Ego, Viewpoint]] = deque(maxlen=30)
        self._marks = RecentMarks()
        self._landmarks = Landmarks(vessel, self.estimator)
        self._partners: dict[str, Partner] = {}
        self._scans = 0

    def update(
        self,
        ego: Ego,
        cloud: Cloud,
        segments: Segments,
        sightings: Sightings,
        reports: Iterable[PartnerReport],
        result: Obstacles | None,
    ) -> Array:
        """Takes a scan, the reports since the last one, and the newest tracks. Returns the motion since that scan."""
        self._advance(ego)
        self._observe(ego, cloud, segments, sightings, reports, result)
        motion = self.estimator.motion(self.own)
        self._check_locks(ego)
        self.estimator.remember(self.own)
        return motion

    def placements(self, ego: Ego) -> tuple[Placement, ...]:
        own, placements = self.estimator.correction(self.own), []
        for partner in self._partners.values():
            if partner.lock.held:
                covariance = self.estimator.relative_covariance(self.own, partner.viewpoint)
                placements.append(
                    place(ego, own, partner.report, self.estimator.correction(partner.viewpoint), covariance, True)
                )
            else:
                placements.append(place_by_compass(ego, partner.report, own))
        return tuple(placements)

    def _observe(
        self,
        ego: Ego,
        cloud: Cloud,
        segments: Segments,
        sightings: Sightings,
        reports: Iterable[PartnerReport],
        result: Obstacles | None,
    ) -> None:
        for then, viewpoint in self._history:
            if result and then.stamp_ns == result.stamp_ns:
                self._landmarks.nominate(result, viewpoint)
        marks = usable_marks(segments.marks)
        self._marks.add(ego.time_ns, self.own, marks)
        self._landmarks.observe(self.own, marks)
        walls = find_walls(segments.boxes)
        for report in reports:
            self._hear(report, walls)
            walls = walls[: 0 if len(report.xyz) else None]  # a scan's packets all show the same walls
        for sighting in sightings.partners:
            partner = self._partners.get(sighting.vessel)
            if partner and partner.lock.held:
                self._sight(self.own, sighting, partner.viewpoint, ego.time_ns - partner.report.time_ns)

    def _advance(self, ego: Ego) -> None:
        assert ego.odometry is not None
        xy = self._plane.follow(ego.odometry.latitude, ego.odometry.longitude)
        before, self.own = self.own, Viewpoint(self.own.block, xy, ego.odometry)
        if not self._history:
            self.estimator.remember(self.own)
        elif (step_s := (ego.time_ns - self._history[-1][0].time_ns) / 1e9) > 0:
            self.estimator.advance(self.own.block, before.odometry, ego.odometry, step_s)
            self.estimator.let_landmarks_swing(step_s)
        self._history.append((ego, self.own))
        for name, partner in list(self._partners.items()):
            if abs(ego.time_ns - partner.report.time_ns) > PARTNER_LIFETIME_NS:
                self.estimator.remove_vessel(self._partners.pop(name).viewpoint.block)

    def _follow(self, report: PartnerReport) -> tuple[Partner, Viewpoint] | None:
        """Takes the report's odometry. Returns its partner and its viewpoint, unless it is stale."""
        if abs(report.time_ns - self._history[-1][0].time_ns) > PARTNER_LIFETIME_NS:
            return None
        partner = self._partners.get(report.vessel)
        if partner and partner.report.odometry.epoch != report.odometry.epoch:
            self.estimator.remove_vessel(partner.viewpoint.block)
            partner = None
        block = partner.viewpoint.block if partner else self.estimator.add_vessel(report.odometry)
        viewpoint = Viewpoint(
            block, self._plane.to_xy(report.odometry.latitude, report.odometry.longitude), report.odometry
        )
        partner = self._partners[report.vessel] = partner or Partner(report, viewpoint)
        if (step_s := (report.time_ns - partner.report.time_ns) / 1e9) > 0:
            self.estimator.advance(block, partner.report.odometry, report.odometry, step_s)
            partner.report, partner.viewpoint = report, viewpoint
        return partner, viewpoint

    def _hear(self, report: PartnerReport, walls: Array) -> None:
        if not (heard := self._follow(report)):
            return
        partner, viewpoint = heard
        if len(report.marks):
            partner.marks.add(report.time_ns, viewpoint, report.marks)
        if partner.lock.held:
            self._landmarks.observe(viewpoint, report.marks)
            tie_to_walls(self.estimator, self.own, walls, viewpoint, report.xyz[:, :2])
            for sighting in report.sightings:
                if sighting.vessel == self._vessel:
                    then, own = self._own_at(report.time_ns)
                    self._sight(viewpoint, sighting, own, report.time_ns - then.time_ns)

    def _sight(self, observer: Viewpoint, sighting: Sighting, target: Viewpoint, age_ns: int) -> None:
        """`target` is as it was `age_ns` before the sighting."""
        seen = self.estimator.locate(observer, np.array([[sighting.x, sighting.y]]))
        sigma_m = _SIGHTING_SIGMA_M + 0.5 * abs(age_ns / 1e9)
        self.estimator.tie(seen, self.estimator.hull(_carried(target, age_ns)), np.array([sigma_m]))

    def _own_at(self, time_ns: int) -> tuple[Ego, Viewpoint]:
        return min(self._history, key=lambda entry: abs(entry[0].time_ns - time_ns))

    def _check_locks(self, ego: Ego) -> None:
        self._scans += 1
        for partner in self._partners.values():
            if not partner.lock.contested and self._scans % _CHECK_EVERY:
                continue
            # The patterns are compared as they were at the partner's last report, before moving things had left them.
            time_ns, other = partner.report.time_ns, partner.viewpoint
            then, own = self._own_at(time_ns)
            own = _carried(own, time_ns - then.time_ns)
            marks = (
                self._marks.seen_from(self.estimator, own, then.time_ns),
                partner.marks.seen_from(self.estimator, other, time_ns),
            )
            misled = partner.lock.held
            if fit := partner.lock.check(self.estimator, own, other, marks):
                restart_own = misled or fit.fault == "own compass"
                if restart_own:
                    self._landmarks.clear()
                    for each in self._partners.values():
                        each.lock.held = False
                adopt(self.estimator, own, other, fit, restart_own)
                partner.lock.held = True


def _carried(viewpoint: Viewpoint, ahead_ns: int) -> Viewpoint:
    return replace(viewpoint, xy=viewpoint.xy + viewpoint.odometry.velocity * (ahead_ns / 1e9))
