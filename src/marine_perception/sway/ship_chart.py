"""The sway filter's evidence for a shipborne LiDAR: the same filter, with views matched by their faces."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation, wrap
from marine_perception.messages import Cloud, Ego, Obstacles, Odometry, PartnerReport, Segments, Sightings
from marine_perception.placing import place_by_compass, relative_pose, whole_scans
from marine_perception.sway.chart import Chart, Partner
from marine_perception.sway.estimator import Viewpoint
from marine_perception.sway.overlay import Faces, Overlay, probes, separation_m

_SOLID = 0.7
_MIN_LOG_ODDS, _SURE_LOG_ODDS = 2.0, 12.0
_RIVAL_LOG_ODDS, _RIVAL_M = 3.0, 4.0
_RIVAL_EVERY = 10
"""A search that owes nothing to the filter runs at every so many of a partner's scans, for each in turn."""
_RIVAL_LEADS = 2
_SECTORS = 720
_SURE_RANGE_M, _SURE_HEIGHT_M = 1000.0, 4.0
"""What is nearer and taller than these is hardly missed, unless something hides it."""
_MIN_GHOSTS, _GHOST_SHARE = 20, 0.1


class ShipChart(Chart):
    """A partner that shares no face with the vessel is taken at its compass's word, unless the scan contradicts it."""

    def __init__(self, vessel: str, odometry: Odometry, hull_m: Array) -> None:
        super().__init__(vessel, odometry)
        self._hull_m = hull_m

    def _observe(
        self,
        ego: Ego,
        cloud: Cloud,
        segments: Segments,
        sightings: Sightings,
        reports: Iterable[PartnerReport],
        result: Obstacles | None,
    ) -> None:
        newest = {scan.vessel: (scan, heard) for scan in whole_scans(reports) if (heard := self._follow(scan))}
        if not newest:
            return
        own = cloud.xyz.compress(cloud.solid > _SOLID, axis=0) - np.array((0, 0, ego.water_z_m), np.float32)
        faces, clear_m = Faces(own, self._hull_m, self.own.odometry.tilt_sigma), None
        for scan, (partner, other) in newest.values():
            if not len(scan.xyz):
                continue
            xyz = scan.xyz[scan.solid > _SOLID]
            fit = self._fit(replace(ego, time_ns=scan.time_ns), faces, partner, other, probes(xyz, scan.hull_m))
            partner.lock.held = fit.log_odds > _SURE_LOG_ODDS
            if not partner.lock.held:
                clear_m = _clear_water_m(ego, own) if clear_m is None else clear_m
                partner.lock.held = not _contradicted(clear_m, xyz, fit.pose, ego.hull_radius_m)
            if partner.lock.held and fit.log_odds > _MIN_LOG_ODDS:
                self._take(partner, other, fit)
            else:
                partner.matches = 0

    def _check_locks(self, ego: Ego) -> None:
        """They are checked as the points come."""

    def _fit(self, ego: Ego, faces: Faces, partner: Partner, other: Viewpoint, points: Array) -> Overlay:
        """The filter's fit, unless one made from the compasses alone keeps beating it."""
        expected, covariance = self._expected(other), self.estimator.relative_covariance(self.own, other)
        if partner.matches:
            fit = faces.refine(points, expected, expected, covariance)
        else:
            fit = faces.search(points, expected, covariance)
        partner.checks += 1
        if not partner.leads and (partner.checks + list(self._partners.values()).index(partner)) % _RIVAL_EVERY:
            return fit
        plain = place_by_compass(ego, replace(partner.report, time_ns=ego.time_ns, odometry=other.odometry))
        rival = faces.search(points, np.array([plain.x, plain.y, plain.yaw]), plain.covariance)
        leads = rival.log_odds > fit.log_odds + _RIVAL_LOG_ODDS and separation_m(rival.pose, fit.pose) > _RIVAL_M
        partner.leads = partner.leads + 1 if leads else 0
        if partner.leads < _RIVAL_LEADS:
            return fit
        # If the partner's bearing was wrong, then so was the vessel's own heading, and every match that rests on it.
        self._restart(partner, own_too=math.dist(rival.pose[:2], fit.pose[:2]) > _RIVAL_M)
        return rival

    def _restart(self, partner: Partner, own_too: bool) -> None:
        if own_too:
            self.estimator.restart(self.own.block, self.own.odometry)
        for each in self._partners.values() if own_too else [partner]:
            self.estimator.restart(each.viewpoint.block, each.viewpoint.odometry)
            each.matches = each.leads = 0

    def _take(self, partner: Partner, other: Viewpoint, fit: Overlay) -> None:
        """The first steps count for less: they may be long, and so far from linear, or they may be wrong."""
        trust, partner.matches = min(0.1 * 3**partner.matches, 1.0), min(partner.matches + 1, 3)
        step = fit.pose - self._expected(other)
        step[2] = wrap(step[2])
        pull = fit.information @ step + fit.pull
        self.estimator.see_relative(self.own, other, trust * fit.information, trust * pull)

    def _expected(self, other: Viewpoint) -> Array:
        mine, theirs = self.estimator.correction(self.own), self.estimator.correction(other)
        return np.append(*relative_pose(self.own.odometry, mine, other.odometry, theirs))


def _clear_water_m(ego: Ego, own: Array) -> Array:
    """By sector: how far the vessel can see and sees nothing, there and within five degrees."""
    reach_m = 0.0 if ego.status == "blind" else ego.visibility_m or np.inf
    seen, nearest_m = own[:, 0] + 1j * own[:, 1], np.full(_SECTORS, reach_m, np.float32)
    nearest_m[np.array(ego.unseen_sectors, int) * (_SECTORS // 72)] = 0.0
    np.minimum.at(nearest_m, _sector(seen), np.abs(seen))
    return np.asarray(minimum_filter1d(nearest_m, _SECTORS // 36, mode="wrap"))


def _contradicted(clear_m: Array, xyz: Array, pose: Array, hull_radius_m: float) -> bool:
    """Whether a partner's points stand in water that the vessel sees to be clear, as under a failed compass."""
    placed = (xyz[xyz[:, 2] > _SURE_HEIGHT_M, :2] @ planar_rotation(pose[2]).T + pose[:2]) @ (1, 1j)
    placed = placed[(np.abs(placed) < _SURE_RANGE_M) & (np.abs(placed) > 1.5 * hull_radius_m)]
    ghosts = np.count_nonzero(np.abs(placed) < 0.9 * clear_m[_sector(placed)] - 50.0)
    return bool(ghosts >= max(_MIN_GHOSTS, _GHOST_SHARE * len(placed)))


def _sector(places: Array) -> Array:
    return np.asarray((np.angle(places) / math.tau + 1) * _SECTORS).astype(int) % _SECTORS
