"""The Ship Detector from points to boxes, beside the paper's network on spconv and dense torch; and how it scales."""

from collections.abc import Callable
from itertools import islice, pairwise

import numpy as np
import torch
from torch import nn

from benchmarks.tables import print_table, timed
from marine_perception.ships import anchors, sparse
from marine_perception.ships.design import Design
from marine_perception.ships.detector import Detector, shipped, with_intensity
from marine_perception.ships.overlap import points_in_boxes
from marine_perception.simulation.ships import TEST_SEEDS, ship_scan
from marine_perception.training.ships.anchor_network import AnchorNetwork

RETURNS = 50_000
PAPER = Design(
    "paper", tuple("abcd"), ((0, 1, 1, 1),) * 4, (0.5, 0.4, 0.7), (-320, 0, -11), (1600, 800, anchors.LAYERS)
)


class OnSpconv(nn.Module):
    """As the paper's network is usually built. Its weights are random, and its boxes are not decoded."""

    def __init__(self) -> None:
        import spconv.pytorch as spconv

        def block(conv: nn.Module) -> nn.Module:
            return spconv.SparseSequential(conv, nn.BatchNorm1d(conv.out_channels), nn.ReLU())

        super().__init__()
        layers = [spconv.SubMConv3d(inputs, 16, 3, bias=False, indice_key="0") for inputs in (4, 16)]
        for level, (inputs, width) in enumerate(pairwise((16, 32, 64, 64)), 1):
            layers.append(spconv.SparseConv3d(inputs, width, 3, 2, (1, 1, int(level < 3)), bias=False))
            layers += [spconv.SubMConv3d(width, width, 3, bias=False, indice_key=str(level)) for _ in range(2)]
        self.tensor, self.rest = spconv.SparseConvTensor, AnchorNetwork(PAPER)
        self.steps = spconv.SparseSequential(*map(block, layers))
        self.leap = block(spconv.SparseConv3d(4, 16, 8, 8, bias=False))
        self.compress = block(spconv.SparseConv3d(64, 128, (1, 1, 3), (1, 1, 2), bias=False))

    @torch.no_grad()
    def forward(self, xyz: np.ndarray) -> torch.Tensor:
        voxels = sparse.voxelise(with_intensity(xyz, None), PAPER.low_m, PAPER.voxel_m, PAPER.shape)
        places = torch.tensor(np.pad(sparse.coordinates(voxels.keys), ((0, 0), (1, 0))), dtype=torch.int32)
        grid = self.tensor(torch.tensor(voxels.means), places, PAPER.shape, 1)
        top = self.steps(grid)
        leapt = self.leap(grid).dense(channels_first=False)[tuple(top.indices.long().T)]
        top = top.replace_feature(self.rest.encoder.merge(torch.cat([top.features, leapt], dim=1)))
        plane = self.compress(top).dense(channels_first=False).flatten(3).permute(0, 3, 1, 2)
        return self.rest.head(self.rest.neck(plane).permute(0, 2, 3, 1))


def run(quick: bool) -> list[str]:
    torch.set_num_threads(1)
    detector, rng = Detector(shipped("ship")), np.random.default_rng(0)
    large = (xyz for seed in TEST_SEEDS["ship"] if len(xyz := ship_scan(seed).xyz) >= RETURNS)
    scans = [xyz[np.sort(rng.permutation(len(xyz))[:RETURNS])] for xyz in islice(large, 10)]
    times = {"50,000 returns": _each_ms(detector.detect, scans)}
    times["5,000 returns: every tenth"] = _each_ms(detector.detect, [xyz[::10] for xyz in scans])
    times["500,000 returns: all ten at once"] = _each_ms(detector.detect, [np.concatenate(scans)])
    times["USV view, 300 to 1,500 returns from craft"] = _each_ms(Detector(shipped("usv")).detect, _usv_foregrounds())
    if not quick:
        times["The paper's network, 50,000 returns"] = _each_ms(OnSpconv().eval(), scans, repeats=1)
    rows = [
        {"Scans": name, "Median, ms": f"{np.median(ms):.1f}", "Slowest, ms": f"{max(ms):.1f}"}
        for name, ms in times.items()
    ]
    print_table("Ship Detector, points to boxes", rows)
    usual, few, many, _, *paper = (np.median(ms) for ms in times.values())
    floors = {
        f"50,000 returns take {usual:.1f} ms; 25 at most": usual <= 25,
        f"ten times the points cost {usual / few:.1f} and {many / usual:.1f} times; 12 at most": max(
            usual / few, many / usual
        )
        <= 12,
    } | {f"{ms / usual:.1f} times as fast as the paper's network; 20 at least": ms / usual >= 20 for ms in paper}
    print("", *floors, sep="\n")
    return [floor for floor, met in floors.items() if not met]


def _each_ms(detect: Callable[[np.ndarray], object], scans: list[np.ndarray], repeats: int = 5) -> list[float]:
    detect(scans[0])
    return [float(np.median([timed(detect, xyz)[1] for _ in range(repeats)])) for xyz in scans]


def _usv_foregrounds() -> list[np.ndarray]:
    scans = (ship_scan(seed, "usv") for seed in TEST_SEEDS["usv"])
    clouds = (scan.xyz[points_in_boxes(scan.xyz, scan.boxes, 0.3) >= 0] for scan in scans)
    return list(islice((xyz for xyz in clouds if 300 <= len(xyz) <= 1500), 10))
