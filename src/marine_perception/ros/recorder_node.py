"""Listens to the vessels' graphs, and puts together what each made of each scan."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from marine_perception.fleet import Frame
from marine_perception.pipeline import STAGES
from marine_perception.ros.session import Session, SessionNode
from marine_perception.ros.stage_node import RECORDER, RESULTS, recorded_topics, timing_topic

_TOPICS = {topic: cls for stage in STAGES for topic, cls in recorded_topics(stage).items()}


class RecorderNode(SessionNode):
    def __init__(
        self, session: Session, namespaces: Mapping[str, str], keep: Callable[[Frame], None], *, lossless: bool
    ) -> None:
        """`namespaces` are by vessel; each ends in a slash, or is empty for the node's own.

        Unless `lossless`, a result is kept even if a stage that has died never speaks of its scan.
        """
        super().__init__(session, RECORDER)
        self._keep = keep
        for vessel, namespace in namespaces.items():
            topics = {namespace + topic: cls for topic, cls in _TOPICS.items()}
            take = functools.partial(self._take, vessel, namespace)
            self.gather(topics, take, topics.keys() - {namespace + RESULTS}, lossless=lossless)

    def _take(self, vessel: str, namespace: str, scan: dict[str, Any]) -> None:
        messages = {topic.removeprefix(namespace): message for topic, message in scan.items()}
        timings = {stage.name: messages.pop(timing_topic(stage), None) for stage in STAGES}
        self._keep(Frame(vessel, messages, {name: each.seconds if each else 0.0 for name, each in timings.items()}))
