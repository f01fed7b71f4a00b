"""The family of detectors, and what one trained member was made for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from marine_perception.errors import InputError

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Switches:
    voting: bool = False
    """Sparse throughout, with votes for centres and a second look at each ship, in place of a dense map of anchors."""
    pillars: bool = False
    second_branch: bool = False
    """The paper's section 4.2: voxel features also reach the top of the backbone in one step."""
    pass_through: bool = False
    """Section 4.3: the head also sees the backbone's output as it is."""


NETWORKS = {
    "default": Switches(voting=True, second_branch=True, pass_through=True),
    "paper": Switches(second_branch=True, pass_through=True),
    "single-branch": Switches(pass_through=True),
    "no-pass-through": Switches(second_branch=True),
    "second": Switches(),
    "pointpillars": Switches(pillars=True),
}


@dataclass(frozen=True)
class Design:
    """Stored in a model's file. Heights are from the water."""

    network: str
    classes: tuple[str, ...]
    anchors: tuple[tuple[float, float, float, float], ...]
    """Per class: the mean centre height, length, width and height."""
    voxel_m: Triple
    low_m: Triple
    """The grid's lowest corner."""
    shape: tuple[int, int, int]
    """Voxels along x, y and z."""
    width: float = 1.0
    """A published network's dense channels, as a share of those published."""

    @property
    def switches(self) -> Switches:
        return NETWORKS[self.network]

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], source: object) -> "Design":
        try:
            rows: dict[str, Any] = {name: tuple(stored[name]) for name in ("classes", "voxel_m", "low_m", "shape")}
            if stored["network"] in NETWORKS:
                anchors = tuple(map(tuple, stored["anchors"]))
                return cls(stored["network"], anchors=anchors, width=stored.get("width", 1.0), **rows)
        except (KeyError, TypeError):
            pass
        raise InputError(f"{source} is no ship detector that this release knows; train it again")
