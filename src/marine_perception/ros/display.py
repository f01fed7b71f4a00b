"""Publishes a vessel's pose, transforms, markers and detections."""

from collections.abc import Mapping

from rclpy.node import Node

from marine_perception.messages import Obstacles
from marine_perception.outputs.display import detections, markers
from marine_perception.outputs.frames import level_frame
from marine_perception.outputs.topics import STATIC, VIEW_TYPES, Serialised, View
from marine_perception.ros.convert import named_type
from marine_perception.ros.session import LATCHED, RELIABLE

__all__ = ["Display", "Outlets", "detections", "level_frame", "markers"]


class Outlets:
    """A publisher for each topic, which takes messages already serialised."""

    def __init__(self, node: Node, types: Mapping[str, str], namespace: str = "") -> None:
        """`namespace` ends in a slash, or is empty for the node's own."""
        self._publishers = {
            topic: node.create_publisher(
                named_type(msgtype),
                topic if topic.startswith("/") else namespace + topic,
                LATCHED if topic == STATIC else RELIABLE,
            )
            for topic, msgtype in types.items()
        }

    def has_reader(self, topic: str) -> bool:
        return bool(self._publishers[topic].get_subscription_count())

    def publish(self, messages: Serialised) -> None:
        for topic, data in messages:
            self._publishers[topic].publish(data)


class Display:
    """For a vessel of which there are only results."""

    def __init__(self, node: Node, vessel: str, namespace: str = "") -> None:
        self._outlets = Outlets(node, VIEW_TYPES, namespace)
        self._view = View(self._outlets.has_reader)

    def show(self, result: Obstacles) -> None:
        self._outlets.publish(self._view.messages(result))
