"""The Kalman filter's arithmetic, shared by every estimator."""

import math

import numpy as np

from marine_perception.arrays import Array


class Kalman:
    """A Gaussian with mean `x` and covariance `P`."""

    def __init__(self, sigmas: Array) -> None:
        self.x = np.zeros(len(sigmas))
        self.P = np.diag(np.square(sigmas))

    def predict(self, transition: Array, variances: Array) -> None:
        self.x = transition @ self.x
        self.P = transition @ self.P @ transition.T + np.diag(variances)

    def update(self, jacobian: Array, residual: Array, variances: Array) -> Array:
        """Takes measurements with independent errors, as measured minus expected. Returns the step in `x`."""
        cross = jacobian @ self.P
        gain = np.linalg.solve(cross @ jacobian.T + np.diag(variances), cross).T
        step = gain @ residual
        self.x += step
        self.P -= gain @ cross
        self.P = (self.P + self.P.T) / 2
        return step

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
