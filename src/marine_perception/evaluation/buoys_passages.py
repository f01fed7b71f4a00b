"""Simulated passages: what the pipeline hands the buoy segmenter in a buoy field, with its true labels."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from tqdm import tqdm

from marine_perception.arrays import Array
from marine_perception.buoys.data_set import SUFFIX, write_passage
from marine_perception.buoys.scans import CLASSES, BuoyScan, LabelledBuoys
from marine_perception.evaluation.runs import in_parallel
from marine_perception.fleet import Fleet, Frame
from marine_perception.geometry import planar_rotation
from marine_perception.offline import replay
from marine_perception.readings import Scan
from marine_perception.settings import Settings
from marine_perception.simulation.buoys.field import DURATION_S, buoy_outing, buoy_world
from marine_perception.simulation.lidar import SWEEP_S
from marine_perception.simulation.outing import Outing
from marine_perception.simulation.world import World

THINGS = {"training": 90, "held-out": 60, "shifted": 60}
"""In the field, by domain."""
_SQUASH = np.array([1.0, 1.0, 0.15])
"""The pipeline's errors of tilt move points up and down, so height counts for little in finding a point's return."""
_TRACKS_A_SEED = 1000


def cached_passages(cache: Path, domain: str, seeds: range, workers: int) -> list[Path]:
    """The files of both vessels for each seed. Those that `cache` lacks are simulated."""
    made = in_parallel(partial(_store, cache / domain, domain), seeds, workers)
    return [path for paths in tqdm(made, f"Simulating ({domain})", len(seeds), disable=None) for path in paths]


def _store(folder: Path, domain: str, seed: int) -> list[Path]:
    paths = [folder / f"{seed}-{vessel}{SUFFIX}" for vessel in range(2)]
    if not all(path.exists() for path in paths):
        for path, passage in zip(paths, simulate_passages(seed, domain, THINGS[domain]), strict=True):
            if not path.exists():
                write_passage(folder, path.name.removesuffix(SUFFIX), passage)
    return paths


def simulate_passages(seed: int, domain: str, things: int, duration_s: float = DURATION_S) -> list[list[LabelledBuoys]]:
    """One for each vessel."""
    world = buoy_world(seed, domain, things, duration_s)
    outing = buoy_outing(world)
    truth, vessels = _Truth(world, outing), world.scenario.vessels
    kinds = [body.shape.kind for body in world.bodies]
    labels = np.array([CLASSES.index(kind) if kind in CLASSES else 0 for kind in kinds] + [0], np.int32)
    passages: dict[str, list[LabelledBuoys]] = {vessel: [] for vessel in vessels}
    for frame in replay(Fleet(dict.fromkeys(vessels, Settings()), last="dual_view"), outing.stream):
        scan = BuoyScan.of(*(frame.messages[topic] for topic in ("ego", "alignment", "fused_points", "clusters")))
        body = truth.bodies(frame)
        track = np.where(body >= 0, seed * _TRACKS_A_SEED % 2**30 + 1 + body, 0).astype(np.int32)
        passages[frame.vessel].append(LabelledBuoys(scan, labels[body], track))
    return list(passages.values())


class _Truth:
    """Finds the simulated return that each fused point came from."""

    def __init__(self, world: World, outing: Outing) -> None:
        self._world, self._sources = world, outing.sources
        self._scans: dict[str, dict[int, Scan]] = {vessel: {} for vessel in world.scenario.vessels}
        self._trees: dict[tuple[str, int], KDTree] = {}
        for vessel, _, reading in outing.stream:
            if isinstance(reading, Scan):
                self._scans[vessel][reading.stamp_ns] = reading

    def bodies(self, frame: Frame) -> Array:
        """The body that each point is of, or -1."""
        cloud, vessels = frame.messages["fused_points"], frame.messages["clusters"].vessels
        index, time_s = self._world.scenario.vessels.index(frame.vessel), (cloud.stamp_ns - self._world.epoch_ns) / 1e9
        base = self._world.follow(index, self._world.rigs[index].base_xyz, np.array([time_s]))[0][0]
        xyz, found = cloud.xyz.astype(float), np.full(len(cloud.xyz), -1)
        xyz[:, :2] = xyz[:, :2] @ planar_rotation(self._world.poses[index](time_s)[5]).T
        for source, vessel in enumerate(vessels):
            for age_s in np.unique(cloud.age_s[cloud.source == source]):
                seen = (cloud.source == source) & (cloud.age_s == age_s)
                stamp_ns = min(self._scans[vessel], key=lambda ns: abs(cloud.stamp_ns - ns - age_s * 1e9))
                nearest = self._tree(vessel, stamp_ns).query((xyz[seen] + base) * _SQUASH)[1]
                found[seen] = np.append(self._sources[vessel, stamp_ns], -1)[nearest].clip(-1)
        return found

    def _tree(self, vessel: str, stamp_ns: int) -> KDTree:
        """Of where a scan's returns truly are."""
        if (vessel, stamp_ns) not in self._trees:
            index, scan = self._world.scenario.vessels.index(vessel), self._scans[vessel][stamp_ns]
            rig, start_s = self._world.rigs[index], 0.0 if self._world.rigs[index].stamps_at_start else -SWEEP_S
            ends_s = (stamp_ns - self._world.epoch_ns) / 1e9 + start_s + np.array([0, SWEEP_S])
            origins, turns = self._world.follow(index, rig.lidar_xyz, ends_s)
            first, last = scan.xyz @ (turns.as_matrix() @ rig.base_from_lidar).transpose(0, 2, 1) + origins[:, None]
            xyz = first + (last - first) * (np.asarray(scan.time_s)[:, None] - start_s) / SWEEP_S
            self._trees[vessel, stamp_ns] = KDTree(xyz * _SQUASH, 32, compact_nodes=False, balanced_tree=False)
        return self._trees[vessel, stamp_ns]
