"""Where a partner's data belongs in a vessel's level frame."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array, Vector4
from marine_perception.geometry import offset_m, perpendicular, planar_rotation, wrap
from marine_perception.messages import Correction, Ego, Odometry, PartnerReport, Placement
from marine_perception.settings import Settings

MAX_PARTNERS = 16
PARTNER_LIFETIME_NS = 5_000_000_000
"""A partner not heard from for this long is no longer placed."""


CLUTTER_PER_M2 = 0.003
"""How thickly other things lie about, such as buoys and dinghies."""
_MAX_MARKS = 40
_SHIP_M = 20.0
_ABOARD_M = 2.0


def shipborne(settings: Settings) -> bool:
    """Whether views are of ships kilometres apart, not of buoys and boats within a few hundred metres."""
    return settings.ships.view == "ship"


def hull_extent(settings: Settings) -> Vector4:
    """x of the stern and the bow, and y of the starboard and the port side. All zero without an outline."""
    corners = np.reshape(settings.mounting.hull_outline_m or (0.0, 0.0), (-1, 2)).astype(float)
    return np.column_stack([corners.min(axis=0), corners.max(axis=0)]).ravel()


def is_ship(hull_m: Vector4) -> bool:
    """Whether a hull is too long to be taken for a point or a circle."""
    return bool(hull_m[1] - hull_m[0] > _SHIP_M)


def outside_m(xy: Array, hull_m: Vector4) -> Array:
    """How far each place lies beyond the hull's ends or sides; negative within them."""
    return np.asarray(np.maximum(hull_m[::2] - xy, xy - hull_m[1::2]).max(axis=1))


def aboard(xy: Array, partner: Placement) -> Array:
    """Which places of the level frame lie on a partner's hull, as far as its placement can tell."""
    local = (xy - (partner.x, partner.y)) @ planar_rotation(partner.yaw)
    return outside_m(local, partner.hull_m) < _ABOARD_M + 2 * math.sqrt(np.trace(partner.covariance[:2, :2]))


def usable_marks(marks: Array) -> Array:
    """The nearest marks that are surely solid, and small enough to have a centre that two vessels can agree on."""
    marks = marks[(marks[:, 3] > 0.7) & (marks[:, 2] < 12.0)]
    return marks[np.argsort(np.hypot(marks[:, 0], marks[:, 1]))[:_MAX_MARKS]]


def whole_scans(reports: Iterable[PartnerReport]) -> list[PartnerReport]:
    """One report for each partner's scan, with the points of all its packets; in the order of their first."""
    scans: dict[tuple[str, int, int], list[PartnerReport]] = {}
    for report in reports:
        scans.setdefault((report.vessel, report.odometry.epoch, report.time_ns), []).append(report)
    return [
        replace(
            packets[0],
            xyz=np.concatenate([each.xyz for each in packets]),
            solid=np.concatenate([each.solid for each in packets]),
        )
        for packets in scans.values()
    ]


def relative_pose(
    own: Odometry, own_correction: Correction, other: Odometry, other_correction: Correction
) -> tuple[Array, float]:
    """The origin and yaw of the other's level frame in one's own."""
    own_yaw = own.gyro_yaw + own_correction.yaw_offset
    east_north = offset_m(own, other) + other_correction.offset_m - own_correction.offset_m
    return east_north @ planar_rotation(own_yaw), wrap(other.gyro_yaw + other_correction.yaw_offset - own_yaw)


def by_compass(odometry: Odometry) -> Correction:
    """The correction that takes compass and GNSS at their word."""
    return Correction(odometry.epoch, wrap(odometry.compass_yaw - odometry.gyro_yaw), np.zeros(2))


def place(
    ego: Ego, own: Correction, report: PartnerReport, other: Correction, covariance: Array, locked: bool
) -> Placement:
    """The partner at the time of `ego`, carried forward from its report."""
    assert ego.odometry is not None
    xy, yaw = relative_pose(ego.odometry, own, report.odometry, other)
    velocity = report.odometry.velocity @ planar_rotation(ego.odometry.gyro_yaw + own.yaw_offset)
    age_s = (ego.time_ns - report.time_ns) / 1e9
    drift = (0.15 * age_s) ** 2 + (0.25 * age_s**2) ** 2
    x, y = (xy + velocity * age_s).tolist()
    return Placement(
        report.vessel,
        x,
        y,
        yaw,
        covariance + np.diag([drift, drift, 0.0]),
        velocity,
        report.hull_radius_m,
        locked,
        other,
        report.hull_m,
    )


def place_by_compass(ego: Ego, report: PartnerReport, own: Correction | None = None) -> Placement:
    """The partner by GNSS range and bearing. Sway leaves the range as it is; the compass blurs the bearing."""
    assert ego.odometry is not None
    own, other = own or by_compass(ego.odometry), by_compass(report.odometry)
    swing = np.append(perpendicular(relative_pose(ego.odometry, own, report.odometry, other)[0]), 1.0)
    gnss = math.hypot(ego.odometry.position_sigma_m, report.odometry.position_sigma_m) ** 2
    covariance = np.outer(swing, swing) * ego.odometry.compass_sigma**2
    return place(ego, own, report, other, covariance + np.diag([gnss, gnss, report.odometry.compass_sigma**2]), False)


class Roster:
    """The newest report of each partner."""

    def __init__(self) -> None:
        self._reports: dict[str, PartnerReport] = {}

    def add(self, report: PartnerReport) -> None:
        known = self._reports.get(report.vessel)
        if known is None or not 0 < known.time_ns - report.time_ns < PARTNER_LIFETIME_NS:
            self._reports[report.vessel] = report

    def current(self, ego: Ego) -> list[PartnerReport]:
        """The partners that can be placed at this scan."""
        fresh = [report for report in self._reports.values() if abs(ego.time_ns - report.time_ns) < PARTNER_LIFETIME_NS]
        self._reports = {report.vessel: report for report in fresh}
        return fresh if ego.pose else []
