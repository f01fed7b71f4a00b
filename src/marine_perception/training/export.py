"""Writes a model as ONNX, and proves that the file computes what the model does."""

import inspect
import json
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from marine_perception.errors import InputError, SetupError
from marine_perception.inference import FORMAT_VERSION, METADATA_KEY, Model
from marine_perception.training.task import Graph
from marine_perception.training.trainer import as_tensors

TOLERANCE = 1e-3
"""Of the difference between torch and ONNX Runtime: absolute for small values, relative for those over 1."""


def export(graph: Graph, task: str, path: Path) -> float:
    """Writes `path`, which must be new, and returns the largest difference from torch over the graph's examples."""
    if path.exists():
        raise InputError(f"{path} exists, and a model is never overwritten")
    proto = _convert(graph)
    metadata = {"format_version": FORMAT_VERSION, "task": task, "preprocessing": dict(graph.preprocessing)}
    onnx.helper.set_model_props(proto, {METADATA_KEY: json.dumps(metadata)})
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        unchecked = Path(folder) / path.name
        onnx.save(proto, unchecked)
        difference = _largest_difference(graph, Model(unchecked, task))
        if not difference <= TOLERANCE:
            raise SetupError(f"the exported model differs from torch by {difference:.2g}, so {path} was not written")
        unchecked.rename(path)
    return difference


def load_weights(module: torch.nn.Module, path: Path, task: str) -> None:
    """Gives `module` the weights of a file that was exported from one like it."""
    Model(path, task)
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}
    try:
        state = module.state_dict()
        module.load_state_dict(
            state | {name: torch.tensor(stored[name]) for name in state if torch.is_tensor(state[name])}
        )
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{path} holds another network; give the task and options that made it") from error


def _convert(graph: Graph) -> onnx.ModelProto:
    inputs = as_tensors(graph.examples[0])
    shapes = tuple(dict(graph.variable_axes.get(name, {})) for name in inputs)
    starred = inspect.getfullargspec(graph.module.forward).varargs
    for name in ("torch.onnx", "onnx_ir", "onnxscript"):  # They list missing optional packages, and each weight.
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            graph.module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=(shapes,) if starred else shapes,
            opset_version=18,
            dynamo=True,
            verbose=False,
            optimize=False,
        )
        assert program is not None
        _optimise(program, graph.module)
    proto = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    for part in (proto.graph, *proto.graph.node, *proto.graph.value_info, *proto.graph.input, *proto.graph.output):
        part.ClearField("metadata_props")
    return proto


def _optimise(program: torch.onnx.ONNXProgram, module: torch.nn.Module) -> None:
    """Weights pose as inputs meanwhile, or they would be folded into nameless constants that `load_weights` misses."""
    graph = program.model.graph
    weights = [graph.initializers[name] for name, _ in module.named_parameters() if name in graph.initializers]
    graph.inputs.extend(weights)
    program.optimize()
    for value in weights:
        graph.inputs.remove(value)


def _largest_difference(graph: Graph, model: Model) -> float:
    differences = []
    for example in graph.examples:
        with torch.no_grad():
            outputs = graph.module(*as_tensors(example).values())
        for output, found in zip(outputs if isinstance(outputs, tuple) else [outputs], model.run(example), strict=True):
            wanted = output.numpy()
            if wanted.shape != found.shape:
                return np.inf
            differences.append(np.max(np.abs(found - wanted) / np.maximum(np.abs(wanted), 1), initial=0))
    return float(np.max(differences))
