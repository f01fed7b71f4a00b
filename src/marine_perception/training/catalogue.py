"""The models that `train` knows, and their options. This imports no torch, so that `--help` works in any install."""

from dataclasses import dataclass

from marine_perception.settings import setting
from marine_perception.training.buoys.options import BUOYS
from marine_perception.training.schedule import Entry, Schedule
from marine_perception.training.ships.options import SHIPS


@dataclass(frozen=True)
class PartnerOptions:
    nodes: int = setting(2, "Movable virtual nodes, the paper's k", bounds=(0, 8))
    families: int = setting(3000, "Simulated hulls to train on, each with three look-alikes", bounds=(20, 20_000))
    data: str = setting("", "A data set that `label` made, to train on mixed with simulation")
    ratio: float = setting(4.0, "With --data: how many times as much simulation", bounds=(0, 100))


@dataclass(frozen=True)
class SceneOptions:
    scenes: int = setting(200, "Short simulated outings to train on", bounds=(2, 20_000))
    workers: int = setting(2, "Processes that simulate them", bounds=(1, 256))


@dataclass(frozen=True)
class WaterOptions(SceneOptions):
    view: str = setting("usv", "From a small boat, or from a ship with the `ship` preset", choices=("usv", "ship"))


TASKS = {
    "partner": Entry(
        "MGNN-DANet, which finds a partner from its templates",
        "marine_perception.training.partner.task:PartnerTask",
        PartnerOptions,
        Schedule(steps=18_000, learning_rate=2e-3, checkpoint_every=1000),
    ),
    "water": Entry(
        "The classifier of returns as solid or water",
        "marine_perception.training.water:WaterTask",
        WaterOptions,
        Schedule(steps=12_000, learning_rate=0.01, weight_decay=0.02, checkpoint_every=1000),
    ),
    "tracks": Entry(
        "The classifier of tracks as objects or not",
        "marine_perception.training.tracks:TracksTask",
        SceneOptions,
        Schedule(steps=10_000, learning_rate=0.01, weight_decay=0.05, checkpoint_every=1000),
    ),
    "ships": SHIPS,
    "buoys": BUOYS,
}
