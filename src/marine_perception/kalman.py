"""The Kalman filter's arithmetic, shared by every estimator."""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array


class Kalman:
    """A Gaussian with mean `x` and covariance `P`."""

    def __init__(self, sigmas: Array) -> None:
        self.x = np.zeros(len(sigmas))
        self.P = np.diag(np.square(sigmas))

    def predict(self, transition: Array, variances: Array) -> None:
        self.x = transition @ self.x
        moved = transition @ self.P @ transition.T
        self.P = (moved + moved.T) / 2 + np.diag(variances)

    def update(self, jacobian: Array, residual: Array, variances: Array) -> Array:
        """Takes measurements with independent errors, as measured minus expected. Returns the step in `x`."""
        return _update(self.x, self.P, jacobian, residual, variances)

    def spread(self, jacobian: Array) -> Array:
        """The variance of what each row of `jacobian` measures."""
        return _spread(self.P, jacobian)

    def restart(self, states: slice, sigmas: Array | float) -> None:
        """Forgets all that was known of `states`."""
        self.x[states] = self.P[states] = self.P[:, states] = 0.0
        np.fill_diagonal(self.P[states, states], np.square(sigmas))

    def derive(self, states: slice, mean: Array, jacobian: Array, variance: float = 0.0) -> None:
        """Makes `states` a function of the others, with independent noise on top."""
        cross = jacobian @ self.P
        self.x[states], self.P[states], self.P[:, states] = mean, cross, cross.T
        self.P[states, states] = cross @ jacobian.T + variance * np.eye(len(mean))

    def extend(self, count: int) -> None:
        self.x, self.P = np.pad(self.x, (0, count)), np.pad(self.P, (0, count))


def gauss_markov(sigma: float, correlation_s: float, step_s: float) -> tuple[float, float]:
    """The decay and the added variance, over one step, of an error that wanders within `sigma`."""
    decay = math.exp(-step_s / correlation_s)
    return decay, sigma**2 * (1 - decay**2)


@njit(cache=True, fastmath=True)
def _update(x: Array, covariance: Array, jacobian: Array, residual: Array, variances: Array) -> Array:
    """One measurement at a time, which needs no inverse; and each touches only a few states."""
    step, cross = np.zeros(len(x)), np.empty(len(x))
    for row in range(len(residual)):
        cross[:] = 0.0
        left, spread = residual[row], variances[row]
        for i in range(len(x)):
            if jacobian[row, i]:
                left -= jacobian[row, i] * step[i]
                for j in range(len(x)):
                    cross[j] += jacobian[row, i] * covariance[i, j]
        for i in range(len(x)):
            spread += jacobian[row, i] * cross[i]
        scale = 1 / math.sqrt(spread)
        for i in range(len(x)):
            cross[i] *= scale
            step[i] += cross[i] * left * scale
        for i in range(len(x)):
            for j in range(len(x)):
                covariance[i, j] -= cross[i] * cross[j]
    for i in range(len(x)):
        x[i] += step[i]
    return step


@njit(cache=True, fastmath=True)
def _spread(covariance: Array, jacobian: Array) -> Array:
    spread = np.zeros(len(jacobian))
    for row in range(len(jacobian)):
        for i in range(len(covariance)):
            for j in range(len(covariance) if jacobian[row, i] else 0):
                spread[row] += jacobian[row, i] * covariance[i, j] * jacobian[row, j]
    return spread
