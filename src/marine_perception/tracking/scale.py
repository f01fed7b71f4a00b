"""A ship's surroundings are a USV's, enlarged. So the tracks live in a shrunken world, where the same gates fit."""

from dataclasses import replace

from marine_perception.messages import Alignment, Obstacle
from marine_perception.tracking.returns import Returns


def shrunk(returns: Returns, alignment: Alignment, scale: float) -> tuple[Returns, Alignment]:
    """Of the alignment, only the travel and the velocity."""
    if scale == 1:
        return returns, alignment
    small = replace(returns, xyz=returns.xyz / scale, fleet=returns.fleet / scale, water_z_m=returns.water_z_m / scale)
    return small, replace(alignment, travel=alignment.travel / (scale, scale, 1), velocity=alignment.velocity / scale)


def enlarged(obstacles: list[Obstacle], scale: float) -> list[Obstacle]:
    if scale == 1:
        return obstacles
    factors = dict.fromkeys(("x", "y", "z", "length", "width", "height", "velocity", "cpa_m", "outline"), scale)
    factors["velocity_covariance"] = scale**2
    return [
        replace(
            each, **{name: value * by for name, by in factors.items() if (value := getattr(each, name)) is not None}
        )
        for each in obstacles
    ]
