"""The processes of one `torchrun` job. Without `torchrun` there is one, and all of this does nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed

from marine_perception.errors import SetupError

Value = TypeVar("Value")
_PATIENCE = timedelta(hours=6)
"""The others wait this long while one process simulates data or validates."""


def check_device(device: str) -> None:
    if device == "cuda" and torch.cuda.device_count() * torch.cuda.is_available() <= _local_rank():
        raise SetupError(f"torch finds no CUDA device number {_local_rank()} here; use --device cpu")


@contextmanager
def joined(device: str) -> Iterator[None]:
    """Joins the job's other processes, each with the GPU of its local rank."""
    check_device(device)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(_local_rank())
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if count() > 1 else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


@contextmanager
def in_turn() -> Iterator[None]:
    """The first process goes through, then the first of each other machine, then the rest: a cache is made once."""
    turn = 0 if rank() == 0 else 1 if _local_rank() == 0 else 2
    _wait(turn)
    yield
    _wait(2 - turn)


def firsts(value: Value) -> Value:
    """The first process's `value`, in every process."""
    values = [value]
    if count() > 1:
        distributed.broadcast_object_list(values, device=torch.device("cpu"))
    return values[0]


def average_gradients(parameters: Sequence[Tensor]) -> None:
    """In one message. Unlike `DistributedDataParallel`, this lets a task call any method of its model."""
    if count() == 1:
        return
    flat = torch.cat([(torch.zeros_like(each) if each.grad is None else each.grad).flatten() for each in parameters])
    distributed.all_reduce(flat)
    for parameter, part in zip(parameters, (flat / count()).split([each.numel() for each in parameters]), strict=True):
        parameter.grad = part.view_as(parameter)


def _local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", "0"))


def _wait(times: int) -> None:
    for _ in range(times if count() > 1 else 0):
        distributed.all_reduce(torch.zeros(1))
