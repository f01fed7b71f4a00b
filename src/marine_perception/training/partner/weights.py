"""Reads MGNN-DANet's weights back from an exported file."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.partner.sampling import sample_clusters
from marine_perception.training.partner.network import MgnnDanet
from marine_perception.training.trainer import as_tensors


def exported_weights(path: Path, model: MgnnDanet) -> dict[str, Tensor]:
    """In the shipped file most matrices are transposed and nameless, but are used in the order of the layers."""
    Model(path, "partner")
    graph = onnx.load(path).graph
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    if any(name not in stored for name in model.state_dict()):
        turned = {node.output[0] for node in graph.node if node.op_type == "Transpose" and node.input[0] in stored}
        used = [
            node.input[1] for node in graph.node if node.op_type == "MatMul" and node.input[1] in {*stored, *turned}
        ]
        layers = _linear_calls(model)
        if len(used) == len(layers):
            stored |= {
                f"{layer}.weight": stored[name].T for layer, name in zip(layers, used, strict=True) if name in stored
            }
    if any(name not in stored or stored[name].shape != own.shape for name, own in model.state_dict().items()):
        raise InputError(f"{path} holds another network; give the options that made it")
    return {name: stored[name] for name in model.state_dict()}


def _linear_calls(model: MgnnDanet) -> list[str]:
    names, calls = {layer: name for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}, []
    hooks = [layer.register_forward_pre_hook(lambda layer, _: calls.append(names[layer])) for layer in names]
    with torch.no_grad():
        inputs = as_tensors(sample_clusters([np.eye(3)], model.size.points))
        model(**inputs, templates=torch.zeros(1, *model.size.feature_shape))
    for hook in hooks:
        hook.remove()
    return calls
