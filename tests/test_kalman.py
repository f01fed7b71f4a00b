import numpy as np
import pytest

from marine_perception.kalman import Kalman, gauss_markov


def test_updates_equal_weighted_least_squares():
    rng = np.random.default_rng(0)
    sigmas, design, measured, variances = [1, 2, 3], rng.normal(size=(8, 3)), rng.normal(size=8), rng.uniform(0.1, 1, 8)
    kalman = Kalman(np.array(sigmas, float))
    for rows in (slice(0, 3), slice(3, 8)):
        kalman.update(design[rows], measured[rows] - design[rows] @ kalman.x, variances[rows])
    covariance = np.linalg.inv(design.T / variances @ design + np.diag(1 / np.square(sigmas)))
    np.testing.assert_allclose(kalman.P, covariance, atol=1e-12)
    np.testing.assert_allclose(kalman.x, covariance @ design.T @ (measured / variances))


def test_a_derived_state_follows_its_source_until_it_restarts():
    kalman = Kalman(np.array([2.0, 0.0]))
    kalman.derive(slice(1, 2), np.zeros(1), np.array([[3.0, 0.0]]))
    kalman.update(np.array([[1.0, 0.0]]), np.ones(1), np.array([4.0]))
    assert kalman.x == pytest.approx((0.5, 1.5))
    kalman.restart(slice(1, 2), 5.0)
    np.testing.assert_allclose(kalman.P, np.diag([2.0, 25.0]))


def test_a_wandering_error_settles_at_its_sigma():
    kalman, (decay, variance) = Kalman(np.zeros(1)), gauss_markov(0.7, 2.0, 0.1)
    for _ in range(200):
        kalman.predict(np.array([[decay]]), np.array([variance]))
    assert kalman.P[0, 0] == pytest.approx(0.49)
