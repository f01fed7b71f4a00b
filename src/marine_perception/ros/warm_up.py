"""Has Numba load or compile its kernels before the first real scan, which would otherwise wait seconds for them."""

import dataclasses
import fcntl
from collections.abc import Collection
from pathlib import Path

import numpy as np

from marine_perception.fleet import Fleet
from marine_perception.io.recording import open_recording
from marine_perception.pipeline import LINK, STAGES, Stage
from marine_perception.readings import Scan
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
            if frames >= (HURRIED_FRAMES if hurried else FRAMES) and isinstance(reading, Scan):
                fleet.push(vessel, _walled(reading), arrival_ns)
                fleet.flush()
                return


def _walled(scan: Scan) -> Scan:
    """The demo has no shore, which has kernels of its own."""
    bearing, z_m = np.meshgrid(np.linspace(-np.pi, np.pi, 900), np.linspace(0, 2, 4))
    xyz = np.column_stack([15 * np.cos(bearing).ravel(), 15 * np.sin(bearing).ravel(), z_m.ravel()])
    return Scan(scan.stamp_ns + 1, xyz.astype(np.float32), frame_id=scan.frame_id)
