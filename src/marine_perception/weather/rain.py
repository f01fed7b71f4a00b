"""Rain: Algorithm 2 of the Ship Detector paper."""

import math

import numpy as np

from marine_perception.arrays import Array

_PHYSICAL = 3.34e-4, 0.64
"""Equation 15's a and b from Ulbrich and Atlas's 1.45 rate^0.64 dB/km."""
_PUBLISHED = 0.01, 0.6
"""Goodin et al.'s (2019), which usually go with this algorithm: about 28 times the physical extinction."""
_MAX_SIGMA_M = 0.1
"""Filgueira et al. (2017) measured range errors below 0.2 m. Equation 17 alone gives 10 m at 500 m."""
_THINNING_M = 600.0


def extinction(rate_mm_h: float, published: bool) -> float:
    """Equation 15: alpha, per metre."""
    a, b = _PUBLISHED if published else _PHYSICAL
    return a * rate_mm_h**b


def range_sigma_m(rate_mm_h: float, range_m: Array, published: bool) -> Array:
    """Equation 17, with the square where its source has it: 0.02 R (1 - exp(-rate))^2."""
    return np.minimum(0.02 * range_m, math.inf if published else _MAX_SIGMA_M) * (1 - math.exp(-rate_mm_h)) ** 2


def published_share(range_m: Array) -> Array:
    """The share of returns that the paper keeps in any rain."""
    return np.exp(-(range_m**2) / (2 * _THINNING_M**2))
