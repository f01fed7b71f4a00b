"""Fog: Algorithm 1 of the Ship Detector paper. The pulse and the constants that it omits are Hahner et al.'s (2021)."""

import math
from functools import lru_cache

import numpy as np
from scipy.integrate import simpson

from marine_perception.arrays import Array

_LIGHT_M_S = 299_792_458.0
_PULSE_S = 20e-9
"""Half-power width of the sin^2 pulse."""
_OVERLAP_M = 0.9, 1.0
"""Between these ranges the beam enters the receiver's view."""
_TARGET_REFLECTANCE = 1e-6 / math.pi
_NEAR_M = np.arange(0.0, 12.0, 0.1)
"""The fog's echo peaks well within these ranges, so a target beyond them does not change the peak."""
_OFFSET_STEP_M, _OFFSET_STEPS = 50.0, 36


def extinction(visibility_m: float) -> float:
    """Alpha, per metre. At the visibility (the meteorological optical range) a twentieth of the light is left."""
    return math.log(20) / visibility_m


def echo(visibility_m: float, range_m: Array) -> tuple[Array, Array]:
    """For targets at `range_m`: the fog's strongest echo as a multiple of the clear return, and its range.

    Lines 3 and 5 to 9: R0^2 beta / beta0 times the peak of equation 14's integral.
    """
    peaks, peak_ranges_m = _peaks(visibility_m)
    nearest = np.minimum(range_m / _NEAR_M[1], len(_NEAR_M) - 1).astype(np.intp)
    return range_m**2 * (0.046 / visibility_m / _TARGET_REFLECTANCE) * peaks[nearest], peak_ranges_m[nearest]


def scattered(peak_m: Array, target_m: Array, rng: np.random.Generator, published: bool) -> Array:
    """Where fog returns are measured, always short of their targets.

    Line 11 adds 50, 100, ... 1800 m; here each ray draws one of these. A real echo is broad and stays by the sensor.
    """
    if published:
        steps = np.clip((target_m - peak_m) // _OFFSET_STEP_M, 0, _OFFSET_STEPS)
        return peak_m + _OFFSET_STEP_M * np.ceil(rng.random(len(peak_m)) * steps)
    return np.minimum(peak_m * 2 ** rng.uniform(-1, 1, len(peak_m)), target_m)


@lru_cache(256)
def _peaks(visibility_m: float) -> tuple[Array, Array]:
    """By the target's range, in `_NEAR_M`: the integral's peak over the ranges up to it, and where that lies."""
    time_s = np.linspace(0, 2 * _PULSE_S, 241)
    fog_m = np.maximum(_NEAR_M[:, None] - _LIGHT_M_S * time_s / 2, _OVERLAP_M[0])
    channel = np.interp(fog_m, _OVERLAP_M, (0, 1)) * np.exp(-2 * extinction(visibility_m) * fog_m) / fog_m**2
    power = simpson(np.sin(math.pi * time_s / (2 * _PULSE_S)) ** 2 * channel, x=time_s)
    return np.maximum.accumulate(power), np.minimum(_NEAR_M, _NEAR_M[power.argmax()])
