"""What the stages say to each other. Each class is also a ROS message: `Cloud` a PointCloud2, the rest our own.

The *level frame* has its origin at `base_link`, z up and x towards the bow. Without a mounting or an attitude it is
the sensor's frame, and `reasons` says so. `stamp_ns` is always the `header.stamp` of the scan that caused the message.
"""

from marine_perception.messages.link import Drops, LinkStatus, Outbox, Packet, PartnerLink, PartnerReport
from marine_perception.messages.partners import Alignment, Correction, Placement, Sighting, Sightings, Templates
from marine_perception.messages.results import Obstacle, Obstacles
from marine_perception.messages.scans import Cloud, Ego, Odometry, Pose, Segments
from marine_perception.messages.views import BuoyCloud, Detections, FusedCloud, Ships

__all__ = [
    "Alignment",
    "BuoyCloud",
    "Cloud",
    "Correction",
    "Detections",
    "Drops",
    "Ego",
    "FusedCloud",
    "LinkStatus",
    "Obstacle",
    "Obstacles",
    "Odometry",
    "Outbox",
    "Packet",
    "PartnerLink",
    "PartnerReport",
    "Placement",
    "Pose",
    "Segments",
    "Ships",
    "Sighting",
    "Sightings",
    "Templates",
]
