"""A store of simulated clusters, made once so that training does not wait for ray casting."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.partner.sampling import MOST_POINTS
from marine_perception.simulation.lidar import LIDARS
from marine_perception.simulation.raycast import Target
from marine_perception.simulation.shapes import look_alike, make_shape
from marine_perception.training.partner import scans

FORMAT_VERSION = 1
VALIDATION_SEED = 900_000
"""Training takes the seeds from 0, and validation those from here."""
TEST_SEED = 1_000_000
FAMILY = 4
"""One seed makes a hull and its three look-alikes."""
SIGHTINGS = 16
SURVEYED, UNDER_WAY, SIGHTED = slice(0, 4), slice(4, 8), slice(8, 8 + SIGHTINGS)
"""Where each kind of cluster lies among those of a hull."""
_CLUTTER_VIEWS = 6


@dataclass(frozen=True, eq=False)
class Bank:
    xyz: Array
    starts: Array
    """Cluster i is `xyz[starts[i] : starts[i + 1]]`."""
    hulls: Array
    """Cluster numbers, (families, FAMILY, clusters of a hull). A family's nth sightings share a viewpoint."""
    clutter: Array
    """Cluster numbers, (families, views)."""
    lidars: Array
    """The LiDAR model of each family's nth viewpoint, (families, SIGHTINGS). Clutter uses the first few."""

    def cluster(self, number: int) -> Array:
        return self.xyz[self.starts[number] : self.starts[number + 1]]


def make_bank(seeds: range) -> Bank:
    clusters, lidars = [], []
    for seed in tqdm(seeds, desc="simulating", unit="family", disable=None, leave=False):
        rng = np.random.default_rng(seed)
        viewpoints = [scans.random_viewpoint(rng) for _ in range(SIGHTINGS)]
        made = _family(viewpoints, rng)
        made += scans.clutter(scans.CLUTTER[seed % len(scans.CLUTTER)], viewpoints[:_CLUTTER_VIEWS], rng)
        clusters += [xyz if len(xyz) <= MOST_POINTS else rng.choice(xyz, MOST_POINTS, False) for xyz in made]
        lidars.append([list(LIDARS).index(viewpoint.lidar) for viewpoint in viewpoints])
    numbers = np.arange(len(clusters)).reshape(len(seeds), -1)
    hulls, clutter = numbers[:, :-_CLUTTER_VIEWS].reshape(len(seeds), FAMILY, -1), numbers[:, -_CLUTTER_VIEWS:]
    return Bank(np.concatenate(clusters), np.cumsum([0, *map(len, clusters)]), hulls, clutter, np.array(lidars))


def cached_bank(seeds: range, folder: Path) -> Bank:
    path = folder / f"partner-v{FORMAT_VERSION}-{seeds.start}-{seeds.stop}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **vars(make_bank(seeds)))
        partial.replace(path)
    try:
        with np.load(path) as arrays:
            return Bank(**arrays)
    except (zipfile.BadZipFile, ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path} is damaged; delete it, and it is made again") from error


def _family(viewpoints: list[scans.Viewpoint], rng: np.random.Generator) -> list[Array]:
    hull = make_shape("usv" if rng.random() < 0.9 else "boat", rng)
    clusters = []
    for shape in (hull, *(look_alike(hull, rng) for _ in range(FAMILY - 1))):
        target = Target(shape)
        clusters += scans.surveyed_templates(target, rng) + scans.under_way_templates(target, rng)
        clusters += [scans.sighting(target, viewpoint, rng) for viewpoint in viewpoints]
    return clusters
