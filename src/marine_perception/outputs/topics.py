"""Which standard topics a vessel's results go out on. The graph publishes them, and `run` writes them to a bag."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from marine_perception.io import cdr
from marine_perception.messages import Obstacles, Pose
from marine_perception.outputs import display, ranges
from marine_perception.outputs.frames import POSE, MapFrame

STATIC = "/tf_static"
TYPES = {
    STATIC: cdr.TRANSFORMS,
    "/tf": cdr.TRANSFORMS,
    "pose": POSE,
    "markers": display.MARKERS,
    "detections": display.DETECTIONS,
    "scan": ranges.LASER_SCAN,
    "rejected_points": cdr.CLOUD,
}
"""By topic, relative to the vessel's namespace."""

Serialised = Iterator[tuple[str, bytes]]


class Topics:
    """Each message is built only if `wanted` says that its topic has a reader."""

    def __init__(self, max_range_m: float, wanted: Callable[[str], bool] = lambda _: True) -> None:
        self._max_range_m, self._wanted = max_range_m, wanted
        self._map: MapFrame | None = None
        self._was_blind = False

    def messages(self, scan: Mapping[str, Any]) -> Serialised:
        """Takes one scan's messages by topic: `obstacles`, and `fused_points` and `ego` if there are any.

        `scan` tells of blindness once, with no range in it, and then stops, so that Nav2's own timeout fires.
        """
        result: Obstacles = scan["obstacles"]
        if result.pose is not None:
            yield from self._placed(result, result.pose)
        if self._wanted("markers"):
            yield "markers", display.markers(result)
        if self._wanted("detections") and (found := display.detections(result)):
            yield "detections", found
        blind = result.status == "blind"
        if self._wanted("scan") and not (blind and self._was_blind):
            nearest = ranges.nearest(result, scan.get("fused_points"), self._max_range_m)
            yield "scan", ranges.level_scan(result, nearest, self._max_range_m)
        self._was_blind = blind
        if self._wanted("rejected_points") and "ego" in scan and (rejected := scan["ego"].rejected) is not None:
            yield "rejected_points", display.point_cloud(result, rejected[:, :3], why=rejected[:, 3])

    def _placed(self, result: Obstacles, pose: Pose) -> Serialised:
        if self._map is None:
            self._map = MapFrame(result.vessel, pose)
            yield STATIC, self._map.on_earth(result.stamp_ns)
        if self._wanted("/tf"):
            yield "/tf", self._map.transform(result.stamp_ns, pose)
        if self._wanted("pose"):
            yield "pose", self._map.pose(result.stamp_ns, pose)
