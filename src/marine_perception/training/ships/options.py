"""The flags of `train ships`. This imports no torch."""

from dataclasses import dataclass

from marine_perception.settings import setting
from marine_perception.ships.design import NETWORKS
from marine_perception.training.schedule import Entry, Schedule


@dataclass(frozen=True)
class ShipOptions:
    network: str = setting("default", "Ours, the paper's, its two ablations, or a peer", choices=tuple(NETWORKS))
    data: str = setting("", "A data set in OpenPCDet's layout. Without one, all scans are simulated")
    ratio: float = setting(0.0, "With --data: how many times as much simulation", bounds=(0, 100))
    view: str = setting("ship", "Whose LiDAR the simulated scans are from", choices=("ship", "usv"))
    scenes: int = setting(4000, "Simulated scans to train on", bounds=(1, 500_000))
    first_seed: int = setting(0, "Of the simulated scans", bounds=(0, 490_000))
    workers: int = setting(2, "Processes that simulate them", bounds=(1, 256))
    weather: bool = setting(True, "Add fog or rain to half the scans")
    range_m: float = setting(0.0, "How far to look along x and y; 0 derives it from the data", bounds=(0, 20_000))
    voxel_m: float = setting(0.0, "A voxel's or pillar's side; 0 derives it from the data", bounds=(0, 64))
    width: float = setting(1.0, "Share of a published network's dense channels to keep", bounds=(0.125, 2))
    crop: int = setting(128, "A published network trains on squares of this many cells of its head", bounds=(8, 4096))
    batch: int = setting(8, "Scans in a step, in each process", bounds=(2, 1024))
    validation_scans: int = setting(50, "Scans that are scored at each checkpoint", bounds=(0, 1000))


SHIPS = Entry(
    "The Ship Detector and its peers",
    "marine_perception.training.ships.task:ShipTask",
    ShipOptions,
    Schedule(steps=20_000, learning_rate=3e-3, checkpoint_every=2000),
)
