"""The flags of `train buoys`. This imports no torch."""

from dataclasses import dataclass

from marine_perception.settings import setting
from marine_perception.training.schedule import Entry, Schedule


@dataclass(frozen=True)
class BuoyOptions:
    """Each field is a flag."""

    sphereformer: bool = setting(True, "Put SphereFormer blocks between the PointNet++ layers")
    scenes: int = setting(200, "Simulated outings to train on; with --data, at most 16", bounds=(1, 10_000))
    first_seed: int = setting(700_000, "Seed of the first of them", bounds=(0, 880_000))
    workers: int = setting(2, "Processes that simulate them", bounds=(1, 256))
    batch: int = setting(256, "Candidates in a step", bounds=(8, 65_536))
    data: str = setting("", "A labelled data set to train on, mixed with simulation")
    ratio: float = setting(4.0, "With --data: how many times as much simulation, the paper's r", bounds=(0, 100))


FINE_TUNING = Schedule(steps=400, learning_rate=1e-3, weight_decay=0.0, checkpoint_every=400)
BUOYS = Entry(
    "The buoy segmenter",
    "marine_perception.training.buoys.task:BuoyTask",
    BuoyOptions,
    Schedule(steps=20_000, learning_rate=3e-3, weight_decay=0.1, checkpoint_every=2000),
)
