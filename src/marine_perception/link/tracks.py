"""A vessel's tracks on their way to its partners."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import offset_m, planar_rotation, wrap
from marine_perception.messages import Obstacle, Obstacles, Pose

REPEAT_NS = 450_000_000
"""Each track is sent again at the first scan after this."""


def frame_change(source: Pose, target: Pose) -> tuple[Array, Array]:
    """The turn and then the shift that take x and y from one vessel's level frame to another's."""
    return planar_rotation(source.yaw - target.yaw), offset_m(target, source) @ planar_rotation(target.yaw)


def carried(tracks: Iterable[Obstacle], source: Pose, target: Pose, ahead_s: float) -> list[Obstacle]:
    """Tracks of the level frame at `source`, as they are `ahead_s` later in that at `target`."""
    (turn, shift), moved = frame_change(source, target), []
    for track in tracks:
        velocity = turn @ (np.zeros(2) if track.velocity is None else track.velocity)
        x, y = (turn @ (track.x, track.y) + shift + velocity * ahead_s * track.moving).tolist()
        moved.append(replace(track, x=x, y=y, yaw=wrap(track.yaw + source.yaw - target.yaw), velocity=velocity))
    return moved


class Rota:
    """Takes the tracks in turn: new ones first, the nearest of them foremost, then those that have waited longest."""

    def __init__(self) -> None:
        self._sent_ns: dict[int, int] = {}

    def take(self, result: Obstacles, pose: Pose, time_ns: int, count: int) -> list[Obstacle]:
        """At most `count`, brought forward to the scan at `pose`. What only partners see is theirs to send."""
        own = [each for each in result.obstacles if result.vessel in each.seen_by and each.kind != "shore"]
        sent = self._sent_ns = {each.id: self._sent_ns[each.id] for each in own if each.id in self._sent_ns}
        due = [each for each in own if each.id not in sent or not 0 <= time_ns - sent[each.id] < REPEAT_NS]
        if not due or result.pose is None:
            return []
        due.sort(key=lambda each: (each.id in sent, sent.get(each.id, 0), each.x**2 + each.y**2))
        sent.update((each.id, time_ns) for each in due[:count])
        return carried(due[:count], result.pose, pose, (time_ns - result.time_ns) / 1e9)
