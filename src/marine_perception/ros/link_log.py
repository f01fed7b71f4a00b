"""The link's state for the diagnostics, and each change of it for the log."""

import time

from rclpy.node import Node

from marine_perception.link.key import exposure
from marine_perception.link.vitals import HEARSAY, JOINING, LinkVitals
from marine_perception.messages import LinkStatus
from marine_perception.messages.health import OK, Vital
from marine_perception.settings import Link


class LinkLog:
    def __init__(self, node: Node, settings: Link) -> None:
        self._log, self._vitals = node.get_logger(), LinkVitals()
        self._said: dict[str, str] = {}
        if warning := exposure(settings):
            self._log.warning(warning)

    def vitals(self, status: LinkStatus, namesakes: int = 0) -> list[Vital]:
        found = self._vitals.judge(status, time.monotonic(), namesakes)
        if status.radio != JOINING:
            said, self._said = self._said, {}
            for each in found:
                self._tell(each, said.get(each.name))
        return found

    def _tell(self, it: Vital, before: str | None) -> None:
        """A partner's own troubles are for its own log."""
        well = it.level == OK or it.message.startswith(HEARSAY)
        words = self._said[it.name] = "is heard" if well and it.name != "link" else it.message
        if words != before and well:
            self._log.info(f"{it.name}: {words}")
        elif words != before:
            self._log.warning(f"{it.name}: {words}")
