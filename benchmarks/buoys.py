"""The buoy segmenter's stage, against the same network in torch on the whole scan."""

import math
from typing import Any

import numpy as np
import torch

from benchmarks.scenes import VESSEL, outing_of
from benchmarks.tables import print_table, timed
from marine_perception import Fleet, Settings
from marine_perception.buoys.sampling import CONTEXT, SIZE
from marine_perception.buoys.stage import BuoySegmenter
from marine_perception.buoys.views import CHANNELS
from marine_perception.offline import replay
from marine_perception.resources import resource
from marine_perception.simulation.buoys.field import buoy_outing, buoy_world
from marine_perception.simulation.outing import Outing
from marine_perception.simulation.scenario import FIRST_SCORING_SEED
from marine_perception.training.buoys.network import BuoyNet
from marine_perception.training.export import load_weights

FLOOR_MS, FLOOR_RATIO = 3.0, 5.0
WARM_UP_SCANS = 15
INPUTS = ("ego", "alignment", "fused_points", "clusters")


def run(quick: bool) -> list[str]:
    """Prints the table, and returns the floors that are not met."""
    torch.set_num_threads(1)
    network = BuoyNet().eval()
    load_weights(network, resource("models/buoys.onnx"), "buoys")
    times = {"Open water, 30 objects": measure(outing_of(3_000), network)}
    if not quick:
        times["Harbour"] = measure(outing_of(25_000), network)
        times["300 buoys and look-alikes"] = measure(
            buoy_outing(buoy_world(FIRST_SCORING_SEED, "held-out", 300, 5)), network
        )
    print_table("Buoy segmenter, ms a scan", [row(scene, found) for scene, found in times.items()])
    _, stage_ms, plain_ms = np.median(times["Open water, 30 objects"], axis=0)
    floors = {
        f"buoy segmenter in {FLOOR_MS:g} ms": stage_ms <= FLOOR_MS,
        f"buoy segmenter {FLOOR_RATIO:g} times as fast as torch": plain_ms >= FLOOR_RATIO * stage_ms,
    }
    return [floor for floor, met in floors.items() if not met]


def measure(outing: Outing, network: BuoyNet) -> np.ndarray:
    """For each scan: its returns, the stage's time, and torch's."""
    vessels, stage, rows = outing.scenario.vessels, BuoySegmenter(VESSEL, Settings()), []
    for frame in replay(Fleet(dict.fromkeys(vessels, Settings()), last="dual_view"), outing.stream):
        if frame.vessel == vessels[0]:
            returns, stage_ms = frame.messages["ego"].returns, timed(stage.process, *map(frame.messages.get, INPUTS))[1]
            with torch.inference_mode():
                rows.append((returns, stage_ms, timed(network, *packed(returns))[1]))
    return np.array(rows[WARM_UP_SCANS:])


def packed(returns: int) -> tuple[Any, ...]:
    """The least input that holds a whole scan: full groups, with nothing remembered. Making it is not timed."""
    groups = math.ceil(returns / SIZE)
    return torch.randn(groups, SIZE, len(CHANNELS)), torch.ones(groups, SIZE), torch.randn(groups, CONTEXT)


def row(scene: str, times: np.ndarray) -> dict[str, str]:
    returns, stage_ms, plain_ms = np.median(times, axis=0)
    return {
        "Scene": scene,
        "Returns": f"{returns:,.0f}",
        "Stage, median": f"{stage_ms:.2f}",
        "95th percentile": f"{np.percentile(times[:, 1], 95):.2f}",
        "Torch on the whole scan": f"{plain_ms:.1f} ({plain_ms / stage_ms:.1f}x)",
    }
