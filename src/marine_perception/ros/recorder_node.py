"""Listens to the vessels' graphs, and puts together what each made of each scan."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from marine_perception.fleet import Frame
from marine_perception.pipeline import STAGES
from marine_perception.ros.join import Join
from marine_perception.ros.session import Session, SessionNode
from marine_perception.ros.stage_node import RECORDER, recorded_topics, timing_topic

_TOPICS = {topic: cls for stage in STAGES for topic, cls in recorded_topics(stage).items()}


class RecorderNode(SessionNode):
    def __init__(self, session: Session, namespaces: Mapping[str, str], keep: Callable[[Frame], None]) -> None:
        """`namespaces` are by vessel; each ends in a slash, or is empty for the node's own."""
        super().__init__(session, RECORDER)
        self._keep = keep
        self._joins = {vessel: Join(_TOPICS) for vessel in namespaces}
        for vessel, namespace in namespaces.items():
            for topic, cls in _TOPICS.items():
                self.listen(cls, namespace + topic, functools.partial(self._take, vessel, topic))

    def _take(self, vessel: str, topic: str, message: Any) -> None:
        if scan := self._joins[vessel].add(topic, message):
            seconds = {stage.name: scan.pop(timing_topic(stage)).seconds for stage in STAGES}
            self._keep(Frame(vessel, scan, seconds))
