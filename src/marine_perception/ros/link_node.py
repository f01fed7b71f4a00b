"""The link stage as a node. It is on the vessel's domain; only its packets go, through `Radio`, to the fleet's."""

from dataclasses import replace
from typing import Any

from marine_perception.messages import LinkStatus, Outbox, Packet, PartnerReport
from marine_perception.messages.health import Vital
from marine_perception.pipeline import LINK
from marine_perception.ros.link_log import LinkLog
from marine_perception.ros.partner_topics import PartnerTopics
from marine_perception.ros.radio import Radio
from marine_perception.ros.session import Session
from marine_perception.ros.stage_node import Berth, StageNode

REPORTS = "partner_reports"
_OFF_AIR = {"link.peers": (), "link.key_file": ""}
"""A replay is not the vessel, so it never speaks for it."""


class LinkNode(StageNode):
    def __init__(self, session: Session, berth: Berth) -> None:
        parameters = berth.parameters.override(_OFF_AIR) if berth.replayed else berth.parameters
        super().__init__(session, LINK, replace(berth, parameters=parameters))
        self.offer(PartnerReport, REPORTS)
        self._log, self._topics = LinkLog(self, self.settings.link), PartnerTopics(self, berth.vessel)
        self._radio = Radio(self, berth.vessel, berth.fleet_domain, self.settings.link.peers, self._receive)

    def _receive(self, payload: bytes) -> None:
        if (report := self.worker.receive(Packet(payload))) is not None:
            self.send(REPORTS, report)
            self._topics.add(report)

    def work(self, scan: dict[str, Any]) -> None:
        super().work(scan)
        self._topics.show(scan["ego"], scan["alignment"].pose)

    def send(self, topic: str, message: Any) -> None:
        for packet in message.packets if isinstance(message, Outbox) else ():
            self._radio.send(packet.payload)
        super().send(topic, replace(message, radio=self._radio.state) if isinstance(message, LinkStatus) else message)

    def vitals(self) -> list[Vital]:
        status, roll = replace(self.worker.status(0), radio=self._radio.state), self._radio.roll
        stage, *others = super().vitals()
        return [replace(stage, name="link stage"), *others, *self._log.vitals(status, roll.namesakes if roll else 0)]

    def is_heard(self) -> bool:
        """A replay starts with the link up. A live vessel never waits for a partner."""
        others, roll = len(self.berth.replayed) - 1, self._radio.roll
        return super().is_heard() and (others <= 0 or (roll is not None and min(roll[:2]) >= others))
