"""A sparse linear least-squares problem, built from batches of like rows."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from marine_perception.arrays import Array

Term = tuple[Array, Array | float]
"""For N groups of M rows: the (N, K) unknowns that each involves, and the (N, M, K) Jacobians or a multiple of I."""


class LeastSquares:
    def __init__(self, unknowns: int) -> None:
        self._unknowns = unknowns
        self._blocks: list[sparse.csr_matrix] = []
        self._errors: list[Array] = []

    def add(self, error: Array, sigma: Array | float, *terms: Term) -> None:
        """(N, M) errors that should be zero, give or take `sigma`."""
        weight, rows = np.broadcast_to(1 / sigma, error.shape), np.arange(error.size).reshape(error.shape)
        block = sparse.csr_matrix((error.size, self._unknowns))
        for columns, jacobian in terms:
            matrix = jacobian if isinstance(jacobian, np.ndarray) else jacobian * np.eye(error.shape[1])
            values, *places = np.broadcast_arrays(matrix * weight[..., None], rows[..., None], columns[..., None, :])
            block += sparse.csr_matrix((values.ravel(), tuple(each.ravel() for each in places)), block.shape)
        self._blocks.append(block)
        self._errors.append((error * weight).ravel())

    def solve(self) -> Array:
        """The step that best removes the errors."""
        jacobian, errors = sparse.vstack(self._blocks), np.concatenate(self._errors)
        self._factor = splu((jacobian.T @ jacobian).tocsc(), "NATURAL", diag_pivot_thresh=0.0)
        step = -self._factor.solve(jacobian.T @ errors)
        redundancy = max(len(errors) - self._unknowns, 1)
        self.misfit = float(np.sqrt(np.sum((errors + jacobian @ step) ** 2) / redundancy))
        """Near 1, or under it, if the errors are no larger than was said."""
        return step

    def sigma(self, columns: Array, weights: Array) -> float:
        """After `solve`: the standard deviation of a weighted sum of unknowns."""
        vector = np.zeros(self._unknowns)
        vector[columns] = weights
        return float(np.sqrt(vector @ self._factor.solve(vector))) * max(self.misfit, 1.0)
