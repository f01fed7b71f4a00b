"""How a model is entered in the catalogue, and how long it trains."""

from dataclasses import dataclass

from marine_perception.settings import setting


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train. Each field is a flag of `train`."""

    steps: int = setting(1000, "Optimiser steps", bounds=(1, 1e9))
    minutes: float = setting(0.0, "Train for this long by the clock, in place of --steps", bounds=(0, 1e6))
    learning_rate: float = setting(3e-3, "Peak learning rate", bounds=(1e-8, 1))
    weight_decay: float = setting(0.05, "Decoupled weight decay of the weight matrices", bounds=(0, 1))
    seed: int = setting(0, "Seed of the first weights and of the batches", bounds=(0, 2**31))
    checkpoint_every: int = setting(500, "Steps between validations and checkpoints", bounds=(1, 1e9))
    precision: str = setting("fp32", "bf16 is faster only on hardware that has it", choices=("fp32", "bf16"))


@dataclass(frozen=True)
class Entry:
    summary: str
    task: str
    """`module:Class` of the `Task`."""
    options: type
    """A dataclass of `setting` fields, each of which becomes a flag."""
    schedule: Schedule
    """The defaults."""
