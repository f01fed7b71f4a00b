"""The classifier of tracks as objects or not: its data, from the tracker's own runs on simulated outings."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.evaluation.metrics import within_reach
from marine_perception.fleet import Fleet
from marine_perception.offline import replay
from marine_perception.pipeline import STAGES
from marine_perception.settings import Perception, Settings
from marine_perception.simulation.outing import simulate
from marine_perception.simulation.scenario import varied_scenario
from marine_perception.simulation.truth import Line
from marine_perception.tracking.features import NAMES
from marine_perception.tracking.stage import Tracker
from marine_perception.training.catalogue import SceneOptions
from marine_perception.training.rows import RowTask

_UNJUDGED = Settings(perception=Perception(judge_tracks=False))
_INPUTS = next(stage.inputs for stage in STAGES if stage.name == "tracker")


class TracksTask(RowTask):
    def __init__(self, options: SceneOptions, cache: Path) -> None:
        super().__init__(NAMES, scene_rows, 600_000, 0.08, options, cache)


def scene_rows(seed: int) -> Array:
    """Hard cases are drawn more often than they are met: foam, no intensity, a sparse LiDAR."""
    scenario = varied_scenario(seed, duration_s=13.0)
    rng = scenario.rng("track classifier")
    water = "foam" if scenario.water == "none" and rng.random() < 0.5 else scenario.water
    lidars = scenario.lidars if rng.random() < 0.5 else ("VLP-16",)
    outing = simulate(replace(scenario, intensity=rng.random() < 0.5, water=water, lidars=lidars))
    truth = {(line["vessel"], line["stamp_ns"]): line["objects"] for line in outing.truth}
    trackers, rows = {vessel: Tracker(vessel, _UNJUDGED) for vessel in scenario.vessels}, []
    for frame in replay(Fleet(dict.fromkeys(scenario.vessels, _UNJUDGED), solo=rng.random() < 0.2), outing.stream):
        tracker, objects = trackers[frame.vessel], truth.get((frame.vessel, frame.result.stamp_ns))
        tracker.process(*(frame.messages[topic] for topic in _INPUTS))
        if objects and len(tracker.features) == len(tracker.tracks.rows) > 0:
            labelled = _label(tracker, objects)
            rows.append(labelled[rng.random(len(labelled)) < 0.5 * labelled[:, -1]])
    table = np.concatenate(rows).astype(np.float32)
    table[:, -1] = 1.0
    return table


def _label(tracker: Tracker, objects: list[Line]) -> Array:
    """An object belongs to the best-founded track on it, and the shore to every one. The last column is importance."""
    tracks = tracker.tracks.rows
    near = within_reach([{"x": x, "y": y} for x, y in tracker.boxes[:, :2].tolist()], objects)
    shore = np.array([thing["class"] == "shore" for thing in objects])
    ashore = near[:, shore].any(axis=1) | tracks["shore"]
    real, free = ashore.copy(), ~shore
    for index in np.lexsort((tracks["hits"], tracks["seen_s"], np.round(tracks["evidence"] / 10), tracks["confirmed"]))[
        ::-1
    ]:
        for thing in np.flatnonzero(near[index] & free)[:1]:
            real[index], free[thing] = True, False
    importance = np.where(ashore, 0.1, 1.0) * np.where(np.hypot(*tracker.boxes[:, :2].T) < 60, 1.0, 0.4)
    return np.column_stack([tracker.features, real, importance])
