"""The fused view, and what is found in it."""

from dataclasses import dataclass

from marine_perception.arrays import Boxes, Labels, Values
from marine_perception.messages.scans import Cloud


@dataclass(frozen=True, eq=False)
class FusedCloud(Cloud):
    """The vessel's own foreground points, and those that partners have sent since its last scan."""

    source: Labels
    """Which of `Detections.vessels` saw the point; 0 is the vessel itself."""
    age_s: Values
    """How long before the stamp it was seen."""


@dataclass(frozen=True, eq=False)
class Detections:
    """The clusters of the fused view."""

    stamp_ns: int
    vessels: tuple[str, ...]
    """The vessel itself, then the partners whose points it holds."""
    labels: Labels
    """The cluster of each point of `fused_points`; -1 for none."""
    groups: Labels
    """Per cluster: the cluster that it seems to be a part of, or itself."""


@dataclass(frozen=True, eq=False)
class Ships:
    """What the Ship Detector found in the fused view."""

    stamp_ns: int
    boxes: Boxes
    """Per ship: centre x, y, z, length, width, height, yaw."""
    kinds: tuple[str, ...]
    scores: Values
    provider: str
    """The ONNX Runtime provider that really ran the network."""


@dataclass(frozen=True, eq=False)
class BuoyCloud(Cloud):
    """The points of `fused_points`, in the same order, as the buoy segmenter labels them."""

    label: Labels
    """0 other, 1 sphere buoy, 2 cylinder buoy."""
    sphere: Values
    cylinder: Values
    """The probability of each kind of buoy."""
