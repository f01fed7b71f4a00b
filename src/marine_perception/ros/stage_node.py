"""Any stage of the pipeline as a ROS node."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.qos import QoSProfile

from marine_perception.io.flat_settings import declarations
from marine_perception.io.parameters import Parameters, flatten
from marine_perception.messages.health import STALE, Vital
from marine_perception.outputs.frames import level_frame
from marine_perception.pipeline import LINK, STAGES, TOPICS, Stage
from marine_perception.ros.convert import ros_type, to_ros
from marine_perception.ros.meters import Meter, message_vitals, stage_vital
from marine_perception.ros.plan import OUTPUTS, RECORDER
from marine_perception.ros.session import LATCHED, POLL_S, RELIABLE, Session, SessionNode
from marine_perception.ros.signals import Ready, Timing
from marine_perception.ros.watch import OVERDUE_S
from marine_perception.settings import Settings

RESULTS = "obstacles"
NEWEST = QoSProfile(depth=3)
"""For a live link or optional branch in a process of its own. No one waits for it, so it must skip to catch up."""


@dataclass(frozen=True)
class Berth:
    """Where a vessel's nodes run."""

    vessel: str
    parameters: Parameters = field(default_factory=Parameters)
    recorded: bool = False
    """A recorder must hear every message."""
    replayed: tuple[str, ...] = ()
    """All vessels of the replay that feeds this one; none when the input is live."""
    fleet_domain: int = 0
    restarted: bool = False
    """This process takes the place of one that died."""
    record: str = ""
    """The folder of the voyage record, if one is kept."""


def timing_topic(stage: Stage) -> str:
    return f"{stage.name}/timing"


def recorded_topics(stage: Stage) -> dict[str, type]:
    """The topics on which the stage answers each scan, and their types."""
    return {topic: TOPICS[topic] for topic in stage.outputs} | {timing_topic(stage): Timing}


def declare_settings(node: SessionNode, berth: Berth) -> Settings:
    """Lays ROS overrides on the parameter files, and shows the result as read-only parameters."""
    given = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    given.pop("start_type_description_service", None)
    settings = berth.parameters.override(given).settings(berth.vessel)
    for name in given.keys() & declarations().keys():
        node.undeclare_parameter(name)
    for name, value in flatten(settings).items():
        descriptor = ParameterDescriptor(description=declarations()[name].meaning, read_only=True)
        node.declare_parameter(name, value, descriptor, ignore_override=True)
    return settings


def _is_branch(stage: Stage) -> bool:
    return any(topic in other.optional_inputs for other in STAGES for topic in stage.outputs)


class StageNode(SessionNode):
    """Joins the stage's inputs by stamp, and publishes what it makes of them."""

    def __init__(self, session: Session, stage: Stage, berth: Berth) -> None:
        super().__init__(session, stage.name, automatically_declare_parameters_from_overrides=True)
        self.stage, self.berth = stage, berth
        self.settings = declare_settings(self, berth)
        self.worker = stage.build(berth.vessel, self.settings)
        self._work, self._timed_out = Meter(), Counter[str]()
        self._missing: list[str] = []
        self._latest: tuple[Any, ...] = ()
        self._outlets: dict[str, Any] = {}
        self._audience: dict[str, set[str]] = {}
        for topic, cls in recorded_topics(stage).items():
            self.offer(cls, topic, also=[RECORDER] * berth.recorded + [OUTPUTS] * (topic == RESULTS))
        topics = {topic: TOPICS[topic] for topic in (*stage.inputs, *stage.optional_inputs)}
        may_lag = session.nodes == [self] and (_is_branch(stage) or stage is LINK)
        qos = NEWEST if may_lag and not berth.replayed else RELIABLE
        self.gather(topics, self.work, stage.optional_inputs, lossless=bool(berth.replayed), qos=qos)
        for topic in stage.side_inputs:
            self.listen(TOPICS[topic], topic, self.notice)
        self._ready = self.create_publisher(ros_type(Ready), "ready", LATCHED)
        self._readiness = self.every(POLL_S, self._report_ready)

    def offer(self, cls: type, topic: str, also: Iterable[str] = ()) -> None:
        """The topic is for the stages that read it, and for the nodes named in `also`."""
        self._outlets[topic] = self.create_publisher(ros_type(cls), topic, RELIABLE)
        readers = {each.name for each in STAGES if topic in (*each.inputs, *each.optional_inputs, *each.side_inputs)}
        self._audience[topic] = readers.union(also)

    def send(self, topic: str, message: Any) -> None:
        outlet = self._outlets[topic]
        if self._audience[topic] or outlet.get_subscription_count():
            outlet.publish(to_ros(message, level_frame(self.berth.vessel)))

    def work(self, scan: dict[str, Any]) -> None:
        self._missing = [topic for topic in self.stage.optional_inputs if topic not in scan]
        self._timed_out.update(self._missing)
        start = time.perf_counter()
        outputs = self.worker.process(*map(scan.get, (*self.stage.inputs, *self.stage.optional_inputs)))
        self.emit(outputs, time.perf_counter() - start)

    def notice(self, message: Any) -> None:
        self.worker.notice(message)

    def emit(self, outputs: tuple[Any, ...], seconds: float) -> None:
        for topic, message in zip(self.stage.outputs, outputs, strict=True):
            self.send(topic, message)
        self.send(timing_topic(self.stage), Timing(outputs[0].stamp_ns, seconds))
        self._work.note(time.monotonic(), seconds)
        self._latest = outputs

    def vitals(self) -> list[Vital]:
        now_s = time.monotonic()
        found = [each for message in self._latest for each in message_vitals(message)]
        if self._work.silent_s(now_s) > OVERDUE_S:
            found = [Vital(each.name, STALE, f"{self.stage.name} waits for a scan") for each in found]
        return [stage_vital(self.stage.name, self._work, self._timed_out, self._missing, now_s), *found]

    def is_heard(self) -> bool:
        """Whether every node that needs our outputs would get them. DDS keeps nothing for a reader yet to be found."""
        for topic, audience in self._audience.items():
            outlet = self._outlets[topic]
            found = {info.node_name for info in self.get_subscriptions_info_by_topic(outlet.topic_name)}
            if not audience <= found or outlet.get_subscription_count() < len(audience):
                return False
        return True

    def _report_ready(self) -> None:
        if self.is_heard():
            self._readiness.cancel()
            self._ready.publish(to_ros(Ready(self.stage.name)))
