"""Has Numba load or compile its kernels before the first real scan, which would otherwise wait seconds for them."""

import dataclasses
import fcntl
from collections.abc import Collection
from pathlib import Path

from marine_perception.fleet import Fleet
from marine_perception.io.recording import open_recording
from marine_perception.pipeline import LINK, STAGES, Stage
from marine_perception.resources import resource
from marine_perception.settings import Mounting, Navigation, Settings

DEMO_BAG, DEMO_TRUTH = "demo/bag", "demo/truth.jsonl"
FRAMES = 80
"""Enough for the demo's vessels to find each other, share points and settle on landmarks."""
HURRIED_FRAMES = 8
"""After a restart the kernels are compiled, and those that the first scans need can load as the vessel runs."""


def warm_up(settings: Settings, stages: Collection[Stage] = STAGES, *, hurried: bool = False) -> None:
    """Runs stages of its own on the start of the demo scene, as far as `stages` need: with partners, so to the link."""
    last = max([*stages, LINK], key=STAGES.index).name
    settings = dataclasses.replace(settings, mounting=Mounting(), navigation=Navigation())
    with open_recording([resource(DEMO_BAG)]) as recording, Path(__file__).open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # One process compiles, and the others then find Numba's cache filled.
        fleet, frames = Fleet(dict.fromkeys(recording.vessels, settings), last=last), 0
        for vessel, arrival_ns, reading in recording.readings():
            frames += len(fleet.push(vessel, reading, arrival_ns))
            if frames >= (HURRIED_FRAMES if hurried else FRAMES):
                return
