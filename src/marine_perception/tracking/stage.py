"""The tracker stage: from each scan's clusters to numbered obstacles with their motion."""

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.inference import RowModel
from marine_perception.messages import (
    Alignment,
    BuoyCloud,
    Detections,
    Ego,
    FusedCloud,
    LinkStatus,
    Obstacle,
    Obstacles,
    Ships,
    Sightings,
)
from marine_perception.placing import MAX_PARTNERS
from marine_perception.settings import Settings
from marine_perception.tracking.answer import Answers
from marine_perception.tracking.buoy_class import BuoyClasses
from marine_perception.tracking.description import describe
from marine_perception.tracking.features import NAMES, track_features
from marine_perception.tracking.first_sight import first_sight
from marine_perception.tracking.nearness import carried_boxes
from marine_perception.tracking.returns import Returns
from marine_perception.tracking.scale import enlarged, shrunk
from marine_perception.tracking.ship_class import with_ships
from marine_perception.tracking.ships import ShipTracks
from marine_perception.tracking.tracks import MAX_TRACKS, Tracks
from marine_perception.tracking.vanishing import SECTORS, note_view, vanished

_MAX_GAP_S = 2.0
_MIN_LIFETIME_S = 2.5
_SHOW, _KEEP_SHOWING = 0.6, 0.3
_PLAIN_RETURNS, _PLAIN_LOG_ODDS = 5, 5.5
"""What has just been seen this clearly is reported, whatever the judge says."""


class Tracker:
    def __init__(self, vessel: str, settings: Settings) -> None:
        self.tracks = Tracks()
        self.boxes = np.zeros((0, 7))
        """Of each track at the last scan, in its level frame."""
        self.features = np.zeros((0, len(NAMES)), np.float32)
        """What the judge was told of each."""
        perception = settings.perception
        self._judge = RowModel("tracks", NAMES, perception.track_model) if perception.judge_tracks else None
        self._scale = perception.scale
        self._answers = Answers(vessel)
        self._ships, self._buoys = ShipTracks(), BuoyClasses()
        self._vessels = [vessel]
        self._last: Ego | None = None
        self._time_s = 0.0
        self._in_view = np.zeros(SECTORS, bool)

    def notice(self, status: LinkStatus) -> None:
        self._answers.notice(status)

    def process(
        self,
        ego: Ego,
        sightings: Sightings,
        alignment: Alignment,
        cloud: FusedCloud,
        clusters: Detections,
        buoys: BuoyCloud | None = None,
        ships: Ships | None = None,
    ) -> tuple[Obstacles]:
        self._advance(ego)
        returns = self._on_the_ground(ego, alignment, cloud, clusters)
        obstacles, overflowed = self._follow_clusters(ego, cloud, *shrunk(returns, alignment, self._scale))
        self._ships.update(ships, returns, alignment.travel)
        obstacles = with_ships(obstacles, self._ships.ships, self._vessels, alignment, self.tracks.new_number)
        if buoys is not None:
            self._buoys.weigh(self.tracks.owners, buoys, self._time_s)
        obstacles = self._buoys.named(self._answers.with_partners(sightings, alignment, obstacles))
        troubles = {
            f"more than {MAX_TRACKS} things in view: the farthest are left out": overflowed,
            "ship_detector is silent: ships are obstacles without a class": ships is None,
            "buoy_segmenter is silent: buoys are obstacles without a class": buoys is None,
        }
        faults = tuple(reason for reason, holds in troubles.items() if holds)
        return (self._answers.answer(ego, sightings, alignment, obstacles, faults),)

    def _follow_clusters(
        self, ego: Ego, cloud: FusedCloud, returns: Returns, alignment: Alignment
    ) -> tuple[list[Obstacle], bool]:
        """Takes shrunken `returns` and `alignment`. Also says whether there were too many things to track."""
        tracks = self._update(returns)
        self.boxes = boxes = carried_boxes(tracks.rows, self._time_s)
        self.features = track_features(tracks.rows, boxes, returns.fleet, self._time_s, returns.water_z_m)
        boxes[:, :2] = (boxes[:, :2] - returns.observer) @ planar_rotation(alignment.travel[2])
        boxes[:, 6] -= alignment.travel[2]
        note_view(self._in_view, cloud.xyz, cloud.source)
        if ego.status != "blind" and ego.returns:
            xyz, lidar_z_m = cloud.xyz / self._scale, ego.lidar_height_m / self._scale
            tracks.forget(vanished(tracks.rows, boxes, xyz, self._in_view, lidar_z_m, self._time_s))
        scores = self._choose(tracks)
        obstacles = describe(tracks.rows, boxes, scores, self._vessels, alignment)
        return enlarged(obstacles, self._scale), tracks.overflowed

    def _advance(self, ego: Ego) -> None:
        """Tracks do not outlive a break in time, or in the odometry that holds them to the ground."""
        last, self._last = self._last, ego
        step_s = (ego.time_ns - last.time_ns) / 1e9 if last else 0.0
        broken = last and last.odometry and ego.odometry and last.odometry.epoch != ego.odometry.epoch
        if broken or abs(step_s) > _MAX_GAP_S:
            self.tracks, self._ships = self.tracks.successor(), ShipTracks()
        self._time_s += min(max(step_s, 1e-3), _MAX_GAP_S)

    def _on_the_ground(self, ego: Ego, alignment: Alignment, cloud: FusedCloud, clusters: Detections) -> Returns:
        turn, origin = planar_rotation(alignment.travel[2]), alignment.travel[:2]
        fleet = np.array([(0, 0, *alignment.velocity), *((p.x, p.y, *p.velocity) for p in alignment.partners)])
        fleet = np.hstack([fleet[:, :2] @ turn.T + origin, fleet[:, 2:] @ turn.T])
        xyz, solid = cloud.xyz.astype(float), cloud.solid.clip(0.01, 0.998)
        xyz[:, :2] = xyz[:, :2] @ turn.T + origin
        self._vessels += [name for name in clusters.vessels if name not in self._vessels][
            : MAX_PARTNERS + 1 - len(self._vessels)
        ]
        slots = np.array(
            [self._vessels.index(name) if name in self._vessels else MAX_PARTNERS for name in clusters.vessels]
        )
        labelled = clusters.labels, clusters.groups.astype(np.int64), np.zeros(len(clusters.groups), bool)
        return Returns(
            self._time_s,
            ego.water_z_m,
            fleet,
            xyz,
            np.log(solid / (1 - solid)),
            cloud.age_s,
            slots[cloud.source],
            *labelled,
        )

    def _update(self, returns: Returns) -> Tracks:
        """Returns the tracks to report."""
        empty = self.tracks.successor() if len(returns.xyz) and not len(self.tracks.rows) else None
        self.tracks.update(returns)
        return first_sight(empty, returns) if empty else self.tracks

    def _choose(self, tracks: Tracks) -> Array:
        """Marks the tracks to report, and returns each one's probability of being an object."""
        rows, unseen_s = tracks.rows, self._time_s - tracks.rows["seen_s"]
        if self._judge is None:
            rows["shown"] = rows["confirmed"] & (unseen_s < tracks.lifetimes_s())
            return 1 / (1 + np.exp(-rows["evidence"] / 4))
        scores = self._judge.probabilities(self.features)
        plain = (unseen_s == 0) & (rows["last_returns"] >= _PLAIN_RETURNS) & (rows["mean_log_odds"] > _PLAIN_LOG_ODDS)
        scores = np.where(rows["shore"], np.maximum(scores, unseen_s < 1.0), scores)
        believed = scores > np.where(rows["shown"], _KEEP_SHOWING, _SHOW)
        rows["shown"] = plain | (believed & (unseen_s < np.maximum(tracks.lifetimes_s(), _MIN_LIFETIME_S)))
        return scores
