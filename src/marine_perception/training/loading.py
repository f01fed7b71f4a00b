"""A task's batches in the order of their steps, made in this process or ahead of time in others."""

import itertools
import warnings
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from marine_perception.errors import InputError
from marine_perception.training.task import Task

Batch = tuple[int, Mapping[str, Tensor]]
"""A seed for torch's own randomness in that step, and the batch."""


class Batches(Dataset):
    """A batch depends on the seed, the step and the rank alone, whichever process makes it."""

    def __init__(self, task: Task, seed: int, rank: int) -> None:
        self._task, self._seed, self._rank = task, seed, [rank] if rank else []

    def __getitem__(self, step: int) -> Batch | InputError:
        rng = np.random.default_rng([self._seed, step, *self._rank])
        seed = int(rng.integers(2**63))
        try:
            return seed, {name: torch.as_tensor(array) for name, array in self._task.batch(rng).items()}
        except InputError as error:  # Raised in a loader, it would come back with a traceback in its message.
            return error

    def from_step(self, first: int, loaders: int, device: str) -> Iterator[Batch]:
        for made in self._made(first, loaders, pin=device == "cuda"):
            if isinstance(made, InputError):
                raise made
            yield made[0], {name: tensor.to(device, non_blocking=True) for name, tensor in made[1].items()}

    def _made(self, first: int, loaders: int, pin: bool) -> Iterator[Batch | InputError]:
        """The loaders are forked after the first batch, so they share the task's data and its compiled kernels."""
        yield self[first]
        steps = itertools.count(first + 1)
        if not loaders:
            yield from map(self.__getitem__, steps)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch advises against more loaders than cores
            batches = iter(
                DataLoader(
                    self, None, sampler=steps, num_workers=loaders, pin_memory=pin, multiprocessing_context="fork"
                )
            )
        yield from batches
