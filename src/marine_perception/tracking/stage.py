"""The tracker stage: from each scan's clusters to numbered obstacles with their motion."""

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
from marine_perception.segment.clusters import members
from marine_perception.settings import Settings
from marine_perception.tracking.answer import Answers, closest_approach
from marine_perception.tracking.association import carried_boxes
from marine_perception.tracking.judge import Judge, track_features
from marine_perception.tracking.shore import is_shore, outline
from marine_perception.tracking.track import Track
from marine_perception.tracking.tracks import MAX_TRACKS, Returns, Tracks

_MAX_GAP_S = 2.0
_SEEN_BY_S = 2.0
_MIN_SIZE_M = 0.1
_SHOW, _KEEP_SHOWING = 0.6, 0.3


class Tracker:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self.tracks = Tracks()
        self.boxes = np.zeros((0, 7))
        """Of each track at the last scan, in its level frame."""
        self.features = np.zeros((0, 0), np.float32)
        """What the judge was given for each."""
        self._judge = Judge(settings.perception.track_model) if settings.perception.judge_tracks else None
        self._answers = Answers(vessel)
        self._last: Ego | None = None
        self._time_s = 0.0

    def notice(self, status: LinkStatus) -> None:
        self._answers.notice(status)

    def process(
        self, ego: Ego, sightings: Sightings, alignment: Alignment, cloud: FusedCloud, clusters: Detections
    ) -> tuple[Obstacles]:
        self._advance(ego)
        turn, origin = planar_rotation(alignment.travel[2]), alignment.travel[:2]
        wholes = self.tracks.update(self._on_the_ground(cloud, clusters, turn, origin))
        tracks = [wholes.get(track, track) for track in self.tracks.all]
        self.boxes = boxes = carried_boxes(tracks, self._time_s)
        fleet = np.array([(0, 0, *alignment.velocity), *((p.x, p.y, *p.velocity) for p in alignment.partners)])
        fleet = np.hstack([fleet[:, :2] @ turn.T + origin, fleet[:, 2:] @ turn.T])
        self.features = track_features(tracks, boxes, fleet, self._time_s, ego.water_z_m)
        boxes[:, :2], boxes[:, 6] = (boxes[:, :2] - origin) @ turn, boxes[:, 6] - alignment.travel[2]
        scores = (
            self._judge.real(self.features).tolist()
            if self._judge
            else [track.is_due(self._time_s) for track in tracks]
        )
        obstacles = []
        for track, whole, box, score in zip(self.tracks.all, tracks, boxes.tolist(), scores, strict=True):
            track.shown = score > (_KEEP_SHOWING if track.shown else _SHOW) or whole.is_plain(self._time_s)
            if track.shown:
                obstacles.append(self._describe(whole, box, float(score), alignment, turn))
        faults = (
            (f"more than {MAX_TRACKS} things in view: the farthest are left out",) if self.tracks.overflowed else ()
        )
        return (self._answers.answer(ego, sightings, alignment, obstacles, faults),)

    def _advance(self, ego: Ego) -> None:
        """Tracks do not outlive a break in time, or in the odometry that holds them to the ground."""
        last, self._last = self._last, ego
        step_s = (ego.time_ns - last.time_ns) / 1e9 if last else 0.0
        broken = last and last.odometry and ego.odometry and last.odometry.epoch != ego.odometry.epoch
        if broken or abs(step_s) > _MAX_GAP_S:
            self.tracks.all.clear()
        self._time_s += min(max(step_s, 1e-3), _MAX_GAP_S)

    def _on_the_ground(self, cloud: FusedCloud, clusters: Detections, turn: Array, origin: Array) -> Returns:
        xyz, solid = cloud.xyz.astype(float), cloud.solid.clip(0.01, 0.998)
        xyz[:, :2] = xyz[:, :2] @ turn.T + origin
        pieces = members(clusters.labels, len(clusters.groups)), clusters.groups.tolist()
        return Returns(
            self._time_s, origin, xyz, np.log(solid / (1 - solid)), cloud.age_s, cloud.source, clusters.vessels, *pieces
        )

    def _describe(self, track: Track, box: list[float], score: float, alignment: Alignment, turn: Array) -> Obstacle:
        x, y, z, length, width, height, yaw = box
        seen_by = tuple(name for name, time_s in track.seen_by.items() if track.seen_s - time_s < _SEEN_BY_S)
        track.shore, edge = is_shore(track, self._time_s), None
        if track.shore:
            edge = outline((track.points(self._time_s) - alignment.travel[:2]) @ turn)
            (x, y), length, width, yaw = edge[np.hypot(*edge.T).argmin()].tolist(), 0.0, 0.0, 0.0
        sizes = max(length, _MIN_SIZE_M), max(width, _MIN_SIZE_M), max(height, _MIN_SIZE_M)
        still = track.number, "shore" if track.shore else "unknown", score, x, y, z, wrap(yaw), *sizes, seen_by
        if alignment.pose is None:
            return Obstacle(*still, outline=edge)
        velocity = track.velocity @ turn
        cpa_m, tcpa_s = closest_approach(x, y, velocity - alignment.velocity)
        return Obstacle(*still, velocity, turn.T @ track.covariance @ turn, track.moving, cpa_m, tcpa_s, edge)
