"""Plays a recording into the vessels' graphs. It waits for them, and slows down before it loses anything."""

import functools
import time

from marine_perception.errors import SetupError
from marine_perception.io.recording import Recording
from marine_perception.io.sources import STATIC, RosMessage
from marine_perception.ros.convert import named_type, ros_type, to_ros
from marine_perception.ros.cued_ingest import CUES, LOSSLESS, RECEIPTS
from marine_perception.ros.pacing import MAX_CUE_LENGTH, Backlog, Playhead
from marine_perception.ros.sensors import LIDAR, USUAL_TOPICS
from marine_perception.ros.session import RELIABLE, Session, SessionNode
from marine_perception.ros.signals import Cue, Receipt

TICK_S = 0.02
QUIET_S = 10.0
PATIENCE_S = 900.0
"""Long enough for a small computer to compile every kernel for the first time."""


class _Feed:
    """The topics of one vessel, which have their usual names whatever the recording called them."""

    def __init__(self, node: SessionNode, vessel: str, lidar_type: str) -> None:
        self.backlog = Backlog()
        self._outlets = {
            sensor: node.create_publisher(named_type(msgtype), f"/{vessel}/{topic}", LOSSLESS)
            for msgtype, (sensor, topic) in USUAL_TOPICS.items()
            if sensor != LIDAR or msgtype == lidar_type
        }
        self._cues = node.create_publisher(ros_type(Cue), f"/{vessel}/{CUES}", RELIABLE)
        self._uncued: list[str] = []
        self._latest = (0, 0.0)

    def is_heard(self) -> bool:
        return all(outlet.get_subscription_count() for outlet in (*self._outlets.values(), self._cues))

    def publish(self, message: RosMessage, position_s: float) -> None:
        # DDS refuses a message too short for its preamble.
        self._outlets[message.role].publish(bytes(message.cdr).ljust(4, b"\0"))
        self._uncued.append(message.role)
        self._latest = message.arrival_ns, position_s
        if message.role == LIDAR or len(self._uncued) == MAX_CUE_LENGTH:
            self.cue()

    def cue(self, *, last: bool = False) -> None:
        if self._uncued or last:
            arrival_ns, position_s = self._latest
            self._cues.publish(to_ros(Cue(tuple(self._uncued), arrival_ns, last)))
            self.backlog.send(position_s)
            self._uncued = []


class ReplayNode(SessionNode):
    """Stops the session after the last scan's result. The recorder tells it of each result, through `answered`."""

    def __init__(self, session: Session, recording: Recording, rate: float) -> None:
        super().__init__(session, "replay")
        self._feeds = {vessel: _Feed(self, vessel, recording.lidar_types[vessel]) for vessel in recording.vessels}
        for vessel in self._feeds:
            self.listen(Receipt, f"/{vessel}/{RECEIPTS}", functools.partial(self._acknowledge, vessel))
        self._messages = recording.messages()
        self._playhead = Playhead(rate)
        self._next = self._read()
        self._started_s: float | None = None
        self._progress_s = time.monotonic()
        self.finished = False
        self.every(TICK_S, self._tick)
        self.every(QUIET_S, self._explain_wait)

    def answered(self, vessel: str) -> None:
        self._feeds[vessel].backlog.answer()
        self._tick()

    def _acknowledge(self, vessel: str, receipt: Receipt) -> None:
        self._feeds[vessel].backlog.acknowledge(receipt.scans)

    def _read(self) -> RosMessage | None:
        message = next(self._messages, None)
        if message is not None and message.role != STATIC:
            self._playhead.advance(message.merged_ns)
        return message

    def _tick(self) -> None:
        now_s, feeds = time.monotonic(), self._feeds.values()
        if self._started_s is None and all(feed.is_heard() for feed in feeds):
            self._started_s = now_s
            self.get_logger().info(f"Playing {', '.join(self._feeds)}")
        if self._started_s is not None:
            self._play(now_s)
            if self._next is None and not any(feed.backlog for feed in feeds):
                self._finish(now_s - self._started_s)

    def _explain_wait(self) -> None:
        if (seconds := time.monotonic() - self._progress_s) < QUIET_S:
            return
        silent = ", ".join(name for name, feed in self._feeds.items() if feed.backlog or not feed.is_heard())
        if seconds > PATIENCE_S:
            raise SetupError(f"the nodes of {silent} have not answered over DDS for {PATIENCE_S:.0f} s")
        why = "; on their first start they compile their kernels" if self._started_s is None else ""
        self.get_logger().info(f"Waiting for the nodes of {silent}{why}", throttle_duration_sec=3 * QUIET_S)

    def _play(self, now_s: float) -> None:
        feeds = self._feeds.values()
        while self._next is not None and all(feed.backlog.admits(self._playhead.position_s) for feed in feeds):
            self._progress_s = now_s
            if not self._playhead.is_due(now_s):
                break
            self._feeds[self._next.vessel].publish(self._next, self._playhead.position_s)
            self._next = self._read()
            for feed in feeds if self._next is None else ():
                feed.cue(last=True)
        for feed in feeds:
            feed.cue()

    def _finish(self, elapsed_s: float) -> None:
        results = sum(feed.backlog.answered for feed in self._feeds.values())
        self.get_logger().info(f"Played {self._playhead.position_s:.1f} s in {elapsed_s:.1f} s: {results} results")
        self.finished = True
        self.session.stop()
