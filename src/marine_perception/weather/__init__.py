"""Turns a scan taken in clear air into one taken in fog or rain."""

import math
from dataclasses import dataclass, replace

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import SettingsError
from marine_perception.labelled import LabelledScan
from marine_perception.ships.overlap import points_in_boxes
from marine_perception.weather import fog, rain

_MIN_VISIBILITY_M, _MAX_RAIN_MM_H = 10.0, 500.0
_MIN_REACH_M, _RATED_REFLECTIVITY = 100.0, 0.9
_BOX_MARGIN_M = 0.5


@dataclass(frozen=True)
class Weather:
    visibility_m: float = math.inf
    """In fog."""
    rain_mm_h: float = 0.0
    published: bool = False
    """The paper's constants, spread of fog returns and thinning, in place of the physical ones."""

    def __post_init__(self) -> None:
        if not self.visibility_m >= _MIN_VISIBILITY_M:
            raise SettingsError(f"a fog's visibility must be {_MIN_VISIBILITY_M:g} m or more, not {self.visibility_m}")
        if not 0 <= self.rain_mm_h <= _MAX_RAIN_MM_H:
            raise SettingsError(f"rain must be from 0 to {_MAX_RAIN_MM_H:g} mm/h, not {self.rain_mm_h}")

    @property
    def name(self) -> str:
        parts = [f"fog {self.visibility_m:g} m"] * math.isfinite(self.visibility_m)
        parts += [f"rain {self.rain_mm_h:g} mm/h"] * (self.rain_mm_h > 0)
        return ", ".join(parts + ["as published"] * self.published) if parts else "clear"


def apply(
    weather: Weather,
    xyz: Array,
    intensity: Array,
    lidar_m: Array,
    rng: np.random.Generator,
    reach_m: float | None = None,
) -> tuple[Array, Array, Array]:
    """Points, intensities from 0 to 1, and for each the index of the point that it was, or -1 for a fog return."""
    moved, dimmed, kept, foggy = disturb(weather, xyz, intensity, lidar_m, rng, reach_m)
    rays = np.flatnonzero(kept)
    return moved[rays], dimmed[rays], np.where(foggy[rays], -1, rays)


def disturb(
    weather: Weather,
    xyz: Array,
    intensity: Array,
    lidar_m: Array,
    rng: np.random.Generator,
    reach_m: float | None = None,
) -> tuple[Array, Array, Array, Array]:
    """For each ray: its new point, its new intensity, whether it still returns, and whether it does so from fog.

    `reach_m` is the LiDAR's range on a bright target in clear air; by default that of the farthest return.
    """
    if weather.name == "clear":
        return xyz, intensity, np.ones(len(xyz), bool), np.zeros(len(xyz), bool)
    rays = xyz - np.asarray(lidar_m, np.float32)
    range_m = np.maximum(np.sqrt(np.einsum("ij,ij->i", rays, rays)), 1e-3)
    alpha = fog.extinction(weather.visibility_m) + rain.extinction(weather.rain_mm_h, weather.published)
    gain, measured_m, foggy = np.exp(-2 * alpha * range_m), range_m.copy(), np.zeros(len(xyz), bool)
    if weather.rain_mm_h:
        sigma_m = rain.range_sigma_m(weather.rain_mm_h, range_m, weather.published)
        measured_m += sigma_m * rng.standard_normal(len(xyz), np.float32)
    if math.isfinite(weather.visibility_m):
        soft, peak_m = fog.echo(weather.visibility_m, range_m)
        foggy = soft > gain
        gain = np.maximum(gain, soft)
        measured_m[foggy] = fog.scattered(peak_m[foggy], range_m[foggy], rng, weather.published)
    kept = rng.random(len(xyz)) < _detected_share(weather, range_m, intensity, gain, reach_m)
    moved = xyz + rays * (measured_m / range_m - 1)[:, None]
    return moved.astype(np.float32), np.minimum(intensity * gain, 1).astype(np.float32), kept, foggy


def _detected_share(weather: Weather, range_m: Array, intensity: Array, gain: Array, reach_m: float | None) -> Array:
    """A return fades once the weather has used up its margin over the weakest that the LiDAR detects."""
    if weather.published:
        return rain.published_share(range_m) if weather.rain_mm_h else np.ones(len(range_m))
    reach_m = reach_m or range_m.max(initial=_MIN_REACH_M)
    return gain * np.maximum(intensity / _RATED_REFLECTIVITY * (reach_m / range_m) ** 2, 1)


def weathered(scan: LabelledScan, weather: Weather, rng: np.random.Generator) -> LabelledScan:
    """The same boxes, each with the returns that are left to it."""
    if weather.name == "clear":
        return scan
    xyz, intensity, source = apply(weather, scan.xyz, scan.intensity, scan.lidar_m, rng)
    owners = points_in_boxes(scan.xyz, scan.boxes, _BOX_MARGIN_M) + 1
    before, after = (np.bincount(of, minlength=len(scan.boxes) + 1)[1:] for of in (owners, owners[source[source >= 0]]))
    returns = np.round(scan.returns * after / np.maximum(before, 1)).astype(scan.returns.dtype)
    return replace(scan, xyz=xyz, intensity=intensity, returns=returns, weather=weather.name)
