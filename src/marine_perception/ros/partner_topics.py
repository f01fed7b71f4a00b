"""Republishes what each partner sends, in the vessel's level frame: `partners/NAME/points` and `.../detections`."""

from typing import Any, NamedTuple

from rclpy.node import Node

from marine_perception.link.picture import TRACK_LIFETIME_NS, Picture
from marine_perception.messages import Cloud, Ego, Obstacles, PartnerReport, Pose
from marine_perception.outputs.display import DETECTIONS, detections
from marine_perception.outputs.frames import level_frame
from marine_perception.placing import MAX_PARTNERS
from marine_perception.ros.convert import named_type, ros_type, to_ros
from marine_perception.ros.session import RELIABLE


class _Partner(NamedTuple):
    picture: Picture
    points: Any
    detections: Any


class PartnerTopics:
    """Once for each own scan, and only while someone listens. An empty message would read as clear water, so a
    silent or blind partner gives none, and a degraded one, which may be covered or in fog, no empty one."""

    def __init__(self, node: Node, vessel: str) -> None:
        self._node, self._vessel = node, vessel
        self._partners: dict[str, _Partner] = {}

    def add(self, report: PartnerReport) -> None:
        if report.vessel.isascii() and report.vessel.isidentifier():  # No topic can have any other name.
            partner = self._partners.pop(report.vessel, None) or self._open(report)
            self._partners[report.vessel] = partner
            partner.picture.add(report)

    def show(self, ego: Ego, pose: Pose | None) -> None:
        for partner in self._partners.values():
            newest = partner.picture.newest
            if pose and newest.status != "blind" and abs(ego.time_ns - newest.time_ns) < TRACK_LIFETIME_NS:
                self._show(partner, ego, pose)

    def _show(self, partner: _Partner, ego: Ego, pose: Pose) -> None:
        well = partner.picture.newest.status == "ok"
        if partner.points.get_subscription_count():
            cloud = partner.picture.take_points(ego.stamp_ns, pose, ego.time_ns, ego.water_z_m)
            if well or len(cloud.xyz):
                partner.points.publish(to_ros(cloud, level_frame(self._vessel)))
        if partner.detections.get_subscription_count():
            tracks = partner.picture.tracks(pose, ego.time_ns)
            result = Obstacles(ego.stamp_ns, ego.time_ns, self._vessel, "ok", (), 1, 0, pose, (), tracks)
            if well or tracks:
                partner.detections.publish(detections(result))

    def _open(self, report: PartnerReport) -> _Partner:
        if len(self._partners) == MAX_PARTNERS:
            for publisher in self._partners.pop(next(iter(self._partners)))[1:]:
                self._node.destroy_publisher(publisher)
        kinds = {"points": ros_type(Cloud), "detections": named_type(DETECTIONS)}
        topics = {f"partners/{report.vessel}/{name}": kind for name, kind in kinds.items()}
        return _Partner(Picture(report), *(self._node.create_publisher(k, t, RELIABLE) for t, k in topics.items()))
