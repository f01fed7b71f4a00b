"""What a partner's packets add up to, for display. It is placed by the pose that it radios, matched or not."""

from collections import deque

import numpy as np

from marine_perception.link.codec import NO_POINTS
from marine_perception.link.tracks import carried, frame_change
from marine_perception.messages import Cloud, Obstacle, PartnerReport, Pose

TRACK_LIFETIME_NS = 2_000_000_000
"""Four turns of the rota: at 30% loss a track is then missing 1% of the time."""
_MAX_TRACKS = 1024
_MAX_PACKETS = 500


class Picture:
    """Of one partner."""

    def __init__(self, report: PartnerReport) -> None:
        self.newest = report
        self._tracks: dict[int, tuple[Obstacle, Pose, int]] = {}
        """By number, in the order of their arrival: the track, and the pose and time of its report."""
        self._with_points: deque[PartnerReport] = deque(maxlen=_MAX_PACKETS)

    def add(self, report: PartnerReport) -> None:
        if report.odometry.epoch != self.newest.odometry.epoch:
            self._tracks.clear()  # After a restart, the same numbers mean other things.
            self.newest = report
        if not 0 < self.newest.time_ns - report.time_ns < TRACK_LIFETIME_NS:
            self.newest = report
        for track in report.tracks:
            self._tracks.pop(track.id, None)
            self._tracks[track.id] = track, report.pose, report.time_ns
        while len(self._tracks) > _MAX_TRACKS:
            del self._tracks[next(iter(self._tracks))]
        if len(report.xyz):
            self._with_points.append(report)

    def tracks(self, pose: Pose, time_ns: int) -> tuple[Obstacle, ...]:
        """As they are at that time, in the level frame at `pose`."""
        return tuple(
            carried([track], source, pose, (time_ns - seen_ns) / 1e9)[0]
            for track, source, seen_ns in self._tracks.values()
            if abs(time_ns - seen_ns) < TRACK_LIFETIME_NS
        )

    def take_points(self, stamp_ns: int, pose: Pose, time_ns: int, water_z_m: float = 0.0) -> Cloud:
        """Those that have come since the last call and are still recent, in the level frame at `pose`."""
        parts = [NO_POINTS]
        while self._with_points:
            report = self._with_points.popleft()
            if abs(time_ns - report.time_ns) < TRACK_LIFETIME_NS:
                turn, shift = frame_change(report.pose, pose)
                xyz = np.column_stack([report.xyz[:, :2] @ turn.T + shift, report.xyz[:, 2] + water_z_m])
                parts.append((xyz.astype(np.float32), report.solid))
        return Cloud(stamp_ns, *(np.concatenate(column) for column in zip(*parts, strict=True)))
