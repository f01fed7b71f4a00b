"""A run's results as a ROS 2 bag of standard messages, for Foxglove or RViz."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from marine_perception.io import cdr, wire
from marine_perception.io.bag_writer import BagWriter
from marine_perception.messages import Obstacles
from marine_perception.outputs import display
from marine_perception.outputs.topics import TYPES, Serialised, Topics
from marine_perception.settings import Settings

_TYPES = TYPES | {"fused_points": cdr.CLOUD, "results": wire.TEXT}


class ResultsBag:
    """It holds no autopilot's scan, so playing it steers nothing that listens on MAVROS's topics."""

    def __init__(self, folder: Path, settings: Mapping[str, Settings]) -> None:
        self._settings = settings
        self._bag = BagWriter(folder, version=8)
        self._topics: dict[str, Topics] = {}

    def add(self, scan: Mapping[str, Any], line: str) -> None:
        """Takes one scan's messages by topic, and its line of results."""
        result: Obstacles = scan["obstacles"]
        for topic, data in self._messages(result, scan, line):
            name = topic if topic.startswith("/") else f"/{result.vessel}/{topic}"
            self._bag.write(name, _TYPES[topic], max(result.time_ns, 0), data)

    def close(self) -> None:
        self._bag.close()

    def _messages(self, result: Obstacles, scan: Mapping[str, Any], line: str) -> Serialised:
        if result.vessel not in self._topics:
            self._topics[result.vessel] = Topics(self._settings.get(result.vessel, Settings()).lidar.max_range_m)
        yield from self._topics[result.vessel].messages(scan)
        if cloud := scan.get("fused_points"):
            yield "fused_points", display.point_cloud(result, cloud.xyz, solid=cloud.solid, source=cloud.source)
        yield "results", wire.encode(wire.TEXT, data=line)
