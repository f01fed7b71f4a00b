"""The flags of `train buoys`. This imports no torch."""

from dataclasses import dataclass

from marine_perception.training.schedule import Entry, Schedule


@dataclass(frozen=True)
class BuoyOptions:
    """Each field is a flag."""


BUOYS = Entry("The buoy segmenter", "marine_perception.training.buoys.task:BuoyTask", BuoyOptions, Schedule())
