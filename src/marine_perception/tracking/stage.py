"""The tracker stage: from each scan's clusters to numbered obstacles with their motion."""

import math

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation, wrap
from marine_perception.messages import (
    Alignment,
    Detections,
    Ego,
    FusedCloud,
    LinkStatus,
    Obstacle,
    Obstacles,
    Sightings,
)
from marine_perception.segment.boxes import fit_boxes
from marine_perception.segment.clusters import members
from marine_perception.settings import Settings
from marine_perception.tracking.answer import Answers, closest_approach
from marine_perception.tracking.association import carried_boxes
from marine_perception.tracking.shore import is_shore, outline
from marine_perception.tracking.track import Track
from marine_perception.tracking.tracks import Returns, Tracks

_MAX_GAP_S = 2.0
_SEEN_BY_S = 2.0
_MIN_SIZE_M = 0.1


class Tracker:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self._answers = Answers(vessel)
        self._tracks = Tracks()
        self._last: Ego | None = None
        self._time_s = 0.0

    def notice(self, status: LinkStatus) -> None:
        self._answers.notice(status)

    def process(
        self, ego: Ego, sightings: Sightings, alignment: Alignment, cloud: FusedCloud, clusters: Detections
    ) -> tuple[Obstacles]:
        self._advance(ego)
        turn = planar_rotation(alignment.travel[2])
        xyz = cloud.xyz.astype(float)
        xyz[:, :2] = xyz[:, :2] @ turn.T + alignment.travel[:2]
        solid = cloud.solid.clip(0.01, 0.998)
        returns = Returns(
            self._time_s,
            alignment.travel[:2],
            xyz,
            np.log(solid / (1 - solid)),
            cloud.age_s,
            cloud.source,
            clusters.vessels,
            members(clusters.labels, len(clusters.groups)),
            clusters.groups.tolist(),
        )
        parts = self._tracks.update(returns)
        shown = [t for t in self._tracks.all if t.confirmed and self._time_s - t.seen_s < t.lifetime_s()]
        boxes = carried_boxes(shown, self._time_s)
        boxes[:, :2], boxes[:, 6] = (boxes[:, :2] - alignment.travel[:2]) @ turn, boxes[:, 6] - alignment.travel[2]
        for index, track in enumerate(shown):
            if track in parts and not track.cells:
                boxes[index] = fit_boxes(cloud.xyz[parts[track]], np.zeros(len(parts[track]), np.int32))[0]
        obstacles = [self._describe(track, box, alignment, turn) for track, box in zip(shown, boxes, strict=True)]
        return (self._answers.answer(ego, sightings, alignment, obstacles),)

    def _advance(self, ego: Ego) -> None:
        """Tracks do not outlive a break in time, or in the odometry that holds them to the ground."""
        last, self._last = self._last, ego
        step_s = (ego.time_ns - last.time_ns) / 1e9 if last else 0.0
        broken = last and last.odometry and ego.odometry and last.odometry.epoch != ego.odometry.epoch
        if broken or abs(step_s) > _MAX_GAP_S:
            self._tracks.all.clear()
        self._time_s += min(max(step_s, 1e-3), _MAX_GAP_S)

    def _describe(self, track: Track, box: Array, alignment: Alignment, turn: Array) -> Obstacle:
        x, y, z, length, width, height, yaw = box.tolist()
        seen_by = tuple(name for name, time_s in track.seen_by.items() if track.seen_s - time_s < _SEEN_BY_S)
        score = 1 / (1 + math.exp(-track.evidence / 4))
        track.shore, edge = is_shore(track, self._time_s), None
        if track.shore:
            edge = outline((track.points(self._time_s) - alignment.travel[:2]) @ turn)
            (x, y), length, width, yaw = edge[np.hypot(*edge.T).argmin()].tolist(), 0.0, 0.0, 0.0
        sizes = max(length, _MIN_SIZE_M), max(width, _MIN_SIZE_M), max(height, _MIN_SIZE_M)
        still = track.number, "shore" if track.shore else "unknown", score, x, y, z, wrap(yaw), *sizes, seen_by
        if alignment.pose is None:
            return Obstacle(*still, outline=edge)
        velocity = track.velocity @ turn
        cpa_m, tcpa_s = closest_approach(np.array([x, y]), velocity - alignment.velocity)
        return Obstacle(*still, velocity, turn.T @ track.covariance @ turn, track.moving, cpa_m, tcpa_s, edge)
