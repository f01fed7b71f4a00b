"""A scan as the tracker sees it."""

from dataclasses import dataclass

from marine_perception.arrays import Array


@dataclass(frozen=True, eq=False)
class Returns:
    """A scan's clustered points, in the tracks' frame."""

    time_s: float
    water_z_m: float
    fleet: Array
    """Rows of x, y and velocity: the vessel itself, then its partners."""
    xyz: Array
    log_odds: Array
    """Of each point being solid."""
    age_s: Array
    source: Array
    """Each point's vessel, as an index into a track's `seen_by_s`."""
    labels: Array
    groups: Array
    """As in `Detections`; -1 for a cluster that lies on land."""
    moored: Array
    """Per cluster: whether it stands out from a quay, and so is no part of it."""

    @property
    def observer(self) -> Array:
        return self.fleet[0, :2]
