"""The flags of `train ships`. This imports no torch."""

from dataclasses import dataclass

from marine_perception.training.schedule import Entry, Schedule


@dataclass(frozen=True)
class ShipOptions:
    """Each field is a flag."""


SHIPS = Entry(
    "The Ship Detector and its peers", "marine_perception.training.ships.task:ShipTask", ShipOptions, Schedule()
)
