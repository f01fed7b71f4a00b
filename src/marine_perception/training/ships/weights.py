"""Builds a network of the family, anew or from a file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from marine_perception.errors import InputError
from marine_perception.ships.design import Design
from marine_perception.ships.detector import Detector
from marine_perception.ships.voting import CLASSES
from marine_perception.training.export import load_weights
from marine_perception.training.ships.anchor_network import AnchorNetwork
from marine_perception.training.ships.layers import Network
from marine_perception.training.ships.voting_network import VotingNetwork
from marine_perception.training.trainer import read_checkpoint


def build(design: Design) -> Network:
    return VotingNetwork(design) if design.switches.voting else AnchorNetwork(design)


def load(path: Path) -> Network:
    """From a checkpoint, or from an ONNX file of the default network."""
    if path.suffix == ".onnx":
        network = build(Detector(path).design)
        if not network.design.switches.voting:
            raise InputError(
                f"{path} holds a published network, which exports for inference only; give its checkpoint.pt"
            )
        load_weights(nn.ModuleDict({"network": network}), path, "ships")
        return network
    state = read_checkpoint(path)["model"]
    network = build(Design.from_stored(state.get("_extra_state", {}), path))
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"{path} holds another release's network; train it again") from error
    return network


def adapted(network: Network, design: Design) -> dict[str, Any]:
    """Its weights, for `design`. A class that is new to the default network starts as the nearest in length."""
    state: dict[str, Any] = network.state_dict() | {"_extra_state": asdict(design)}
    known = network.design
    if design.classes != known.classes:
        lengths = np.log([anchor[1] for anchor in known.anchors])
        nearest = [int(np.abs(lengths - np.log(anchor[1])).argmin()) for anchor in design.anchors]
        kinds = [
            known.classes.index(kind) if kind in known.classes else like
            for kind, like in zip(design.classes, nearest, strict=True)
        ]
        rows = [*range(CLASSES.start), *(CLASSES.start + kind for kind in kinds), -1]
        state |= {name: state[name][rows] for name in state if name.startswith(("vote.", "refiner.box."))}
    return state
