"""The shore station: it listens to the fleet, sends it nothing, and shows every vessel on its own domain."""

import time

from marine_perception.io import cdr
from marine_perception.link.key import station_key
from marine_perception.link.receiver import Listener
from marine_perception.messages import LinkStatus, Obstacles
from marine_perception.messages.health import Vital
from marine_perception.outputs.display import MARKERS
from marine_perception.ros.convert import named_type, ros_type, to_ros
from marine_perception.ros.link_log import LinkLog
from marine_perception.ros.radio import Radio
from marine_perception.ros.session import LATCHED, POLL_S, RELIABLE, Session, SessionNode
from marine_perception.ros.shore_view import ShoreView
from marine_perception.ros.stage_node import Berth

_SHOW_S = 0.5


class ShoreNode(SessionNode):
    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, "shore")
        settings = berth.parameters.settings(berth.vessel).link
        self._listener, self._view = Listener(station_key(settings)), ShoreView(berth.vessel)
        self._log, self._anchored = LinkLog(self, settings), False
        self._status = self.create_publisher(ros_type(LinkStatus), "link_status", RELIABLE)
        self._vessels = self.create_publisher(ros_type(Obstacles), "vessels", RELIABLE)
        self._markers = self.create_publisher(named_type(MARKERS), "markers", RELIABLE)
        self._points = self.create_publisher(named_type(cdr.CLOUD), "points", RELIABLE)
        self._moving = self.create_publisher(named_type(cdr.TRANSFORMS), "/tf", RELIABLE)
        self._static = self.create_publisher(named_type(cdr.TRANSFORMS), "/tf_static", LATCHED)
        self._radio = Radio(self, "", berth.fleet_domain, settings.peers, self._receive)
        self.every(POLL_S, lambda: self._listener.advance(time.time_ns()))
        self.every(_SHOW_S, self._show)

    def _receive(self, payload: bytes) -> None:
        if (report := self._listener.receive(payload)) is not None:
            self._view.add(report)

    def _link_status(self) -> LinkStatus:
        return LinkStatus(time.time_ns(), 0, self._listener.dropped(), self._listener.partners(), self._radio.state)

    def _show(self) -> None:
        status, view = self._link_status(), self._view
        self._status.publish(to_ros(status))
        if not (results := view.results(status.partners, status.stamp_ns)):
            return
        if not self._anchored:
            self._static.publish(view.on_earth(status.stamp_ns))
            self._anchored = True
        self._moving.publish(view.transforms(status.stamp_ns))
        for result in results if self._vessels.get_subscription_count() else ():
            self._vessels.publish(to_ros(result, view.frame(result.vessel)))
        if self._markers.get_subscription_count():
            self._markers.publish(view.markers(results))
        if self._points.get_subscription_count():
            self._points.publish(view.points(status.stamp_ns))

    def vitals(self) -> list[Vital]:
        return self._log.vitals(self._link_status())
