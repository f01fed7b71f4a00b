"""Decides which estimates a vessel's file takes, and writes it with the reason beside each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from marine_perception.calibration.estimate import ANGLES, TOLERANCES, UNITS, Calibration, Estimate
from marine_perception.calibration.outline import enclose
from marine_perception.geometry import rotation
from marine_perception.ingest.hull import Hull
from marine_perception.ingest.mountings import Mount
from marine_perception.io.flat_settings import FORMAT_VERSION, flatten
from marine_perception.settings import Settings

_DEEPEST_BASE_M = 0.5


@dataclass(frozen=True)
class Proposal:
    values: dict[str, Any]
    """The parameters that the calibration sets."""
    lines: list[str]
    """What was found, and what was done with it."""


def propose(calibration: Calibration, settings: Settings) -> Proposal:
    given, before, estimates = calibration.given, calibration.given_values, calibration.estimates
    chosen, lines = {}, []
    for name in (*ANGLES, "delay"):
        chosen[name], verdict = _choose(estimates[name], before.get(name))
        lines.append(_describe(estimates[name]) + verdict)
    position_m, verdict = _position(estimates["height"], given)
    lines.append(_describe(estimates["height"]) + verdict)
    values: dict[str, Any] = {"lidar.delay_s": round((chosen["delay"] or 0.0) / 1000, 4) + 0.0}
    rpy_deg = [round(angle, 2) + 0.0 for name in ANGLES if (angle := chosen[name]) is not None]
    if len(rpy_deg) < 3 or position_m is None:
        return Proposal(values, [*lines, "mounting and hull: not written, since part of the mounting is unknown"])
    values |= {"mounting.lidar_xyz_m": position_m, "mounting.lidar_rpy_deg": rpy_deg}
    outline, verdict = _outline(calibration, Mount(rotation(*np.radians(rpy_deg)), np.array(position_m)), settings)
    return Proposal(values | ({"mounting.hull_outline_m": outline} if outline else {}), [*lines, f"hull: {verdict}"])


def write(path: Path, proposal: Proposal, settings: Settings, topics: Mapping[str, str]) -> None:
    """With all else that differs from the defaults, so that the one file is enough. It replaces no file."""
    defaults = flatten(Settings())
    values: dict[str, Any] = {"format_version": FORMAT_VERSION}
    values |= {f"topics.{role}": topic for role, topic in topics.items()}
    values |= {name: value for name, value in flatten(settings).items() if value != defaults.get(name)}
    values |= proposal.values
    lines = ["# From `marine-perception calibrate`. Each +- is three standard deviations."]
    lines += [f"#   {line}" for line in proposal.lines] + ["/**:", "  ros__parameters:"]
    lines += [f"    {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    with path.open("x", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")


def _describe(estimate: Estimate) -> str:
    name, unit = estimate.name, UNITS[estimate.name]
    figure = f"{estimate.value:.2f} +- {estimate.bound:.2f} {unit}"
    if estimate.shown:
        return f"{name}: {figure}"
    rough = f" Roughly {figure}" if estimate.usable else " No estimate"
    return f"{name}: the bag cannot show it within {TOLERANCES[name]:g} {unit} ({estimate.obstacle}).{rough}"


def _choose(estimate: Estimate, before: float | None) -> tuple[float | None, str]:
    """A rough estimate is taken only where there was no value, or one that it rules out."""
    was = "" if before is None else f"{round(before, 2) + 0.0:g}"
    if estimate.shown:
        return estimate.value, was and f", in place of {was}"
    if before is None:
        return (estimate.value, "; written for want of better") if estimate.usable else (None, "")
    if estimate.rules_out(before):
        return estimate.value, f"; written, since it rules out {was}"
    return before, f"; {was} is kept"


def _position(height: Estimate, given: Mount | None) -> tuple[list[float] | None, str]:
    """`base_link` may lie at any height above the water, so a given z stands unless it puts it well under."""
    if given is None:
        place = "; base_link is put on the water under the LiDAR: enter its x and y if it lies elsewhere"
        return ([0.0, 0.0, round(height.value, 2)], place) if height.usable else (None, "")
    x, y, z = (given.translation_m.round(3) + 0.0).tolist()
    if height.usable and z > height.value + height.bound + _DEEPEST_BASE_M:
        return [x, y, round(height.value, 2)], f" above the water; written as z, since {z:g} sinks base_link"
    return [
        x,
        y,
        z,
    ], f" above the water; z = {z:g} above base_link is kept" if height.usable else f"; z = {z:g} is kept"


def _outline(calibration: Calibration, mount: Mount, settings: Settings) -> tuple[list[float], str]:
    if calibration.own_xyz is None:
        return [], "the bag cannot show it (it takes 8 s under way, with GNSS, to tell the vessel from a quay)"
    if not len(calibration.own_xyz):
        return [], "the LiDAR sees nothing of its own vessel, so the mask stays as it is"
    own, given = calibration.own_xyz @ mount.rotation.T + mount.translation_m, settings.mounting.hull_outline_m
    if given and Hull(given).contains(own, mount.translation_m).all():
        return [], "the given outline holds all that the LiDAR sees of its own vessel"
    corners = enclose(own[:, :2], mount.translation_m, np.reshape(given, (-1, 2)) if given else None)
    (aft, starboard), (fore, port) = corners.min(axis=0), corners.max(axis=0)
    return corners.ravel().tolist(), f"masked from x {aft:.1f} to {fore:.1f} m, y {starboard:.1f} to {port:.1f} m"
