"""The lines of `truth.jsonl`: for each scan, the vessel's pose and every object in its level frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.simulation.world import World

Line = dict[str, Any]
_WINDOW_S = 2.0


def truth_lines(world: World, stamps_s: Sequence[Array], returns: Sequence[Array]) -> list[Line]:
    """In order of time, from each vessel's scan times and its (scans, bodies) counts of returns."""
    order = np.argsort(np.concatenate(stamps_s))
    all_s, totals = np.concatenate(stamps_s)[order], np.cumsum(np.concatenate(returns)[order], axis=0)
    totals = np.vstack([np.zeros_like(totals[0]), totals])
    lines = []
    for vessel, time_s in enumerate(stamps_s):
        last, first = (np.searchsorted(all_s, time_s - back_s + 1e-6) for back_s in (0, _WINDOW_S))
        lines += _vessel_lines(world, vessel, time_s, returns[vessel], totals[last] - totals[first])
    return [lines[index] for index in order]


def _vessel_lines(world: World, vessel: int, time_s: Array, returns: Array, fleet_returns: Array) -> list[Line]:
    rig = world.rigs[vessel]
    base = world.follow(vessel, rig.base_xyz, time_s)[0][:, :2]
    poses = np.stack([pose(time_s) for pose in world.poses], axis=1)
    speeds = np.column_stack([np.interp(time_s, world.times, body.route.speed) for body in world.bodies])
    lines = []
    for scan, (latitude, longitude) in enumerate(world.geodetic(base)):
        roll, pitch, yaw = poses[scan, vessel, 3:].tolist()
        xy = (poses[scan, :, :2] - base[scan]) @ planar_rotation(yaw)
        states = np.column_stack([xy, (poses[scan, :, 5] - yaw) % (2 * np.pi), speeds[scan]])
        angles = np.degrees([(np.pi / 2 - yaw) % (2 * np.pi), roll, pitch]).round(3).tolist()
        time_ns = world.time_ns(time_s[scan])
        lines.append(
            {"vessel": rig.name, "stamp_ns": time_ns + rig.clock_offset_ns}
            | ({"time_ns": time_ns} if rig.clock_offset_ns else {})
            | {"latitude": round(latitude, 8), "longitude": round(longitude, 8)}
            | dict(zip(("heading_deg", "roll_deg", "pitch_deg"), angles, strict=True))
            | {"objects": _objects(world, vessel, states, returns[scan], fleet_returns[scan])}
        )
    return lines


def _objects(world: World, vessel: int, states: Array, returns: Array, fleet_returns: Array) -> list[Line]:
    """A bridge's deck is no obstacle, so it is left out, as is the vessel itself."""
    return [
        {"id": body.name, "class": body.shape.kind, "returns": int(returns[i])}
        | {"fleet_returns_2s": int(fleet_returns[i]), "x": x, "y": y, "yaw": yaw, "speed": speed}
        | {side: round(getattr(body.shape, side), 3) for side in ("length", "width", "height")}
        for i, (body, (x, y, yaw, speed)) in enumerate(zip(world.bodies, states.round(3).tolist(), strict=True))
        if i != vessel and body.shape.kind != "bridge"
    ]
