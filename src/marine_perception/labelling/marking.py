"""Gives each point of a scan to the named thing that it is of, if any."""

from collections.abc import Sequence

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import planar_rotation
from marine_perception.labelling.following import TIME
from marine_perception.labelling.matching import Named
from marine_perception.labelling.names import BACKGROUND
from marine_perception.labelling.proposal import Proposal, numbering
from marine_perception.labelling.scans import TrackedScan
from marine_perception.labelling.things import Thing


class Marker:
    def __init__(self, named: Sequence[Named], proposal: Proposal) -> None:
        self._proposal, self._owners = proposal, numbering(each.numbers for each in named)
        areas = [(number, area, each.kind) for number, each in enumerate(named, 1) if (area := each.area())]
        self._areas = sorted(areas, key=lambda area: (area[2] in BACKGROUND, area[1].size_m[0]))
        self._passing = np.array([False, *(thing.moving and thing.guess != "shore" for thing in proposal.things)])
        self._shore = np.array([False, *(each.kind == "shore" and not each.marks for each in named)])

    def owners(self, each: TrackedScan) -> Array:
        """For each point, which of the named things it is of, counted from 1; 0 for none."""
        numbers = self._proposal.numbers(each)
        owners = self._owners.take(numbers, mode="clip")
        for number, area, kind in self._areas:
            if kind in BACKGROUND:  # A track that the user has left unnamed is never background.
                free = (owners == 0) & (numbers == 0)
            else:  # A boat at a quay is one track with it, but one that passes a buoy's place is not the buoy.
                free = ((owners == 0) & (area.moving | ~self._passing[numbers])) | self._shore[owners]
            owners[free & _inside(area, each)] = number
        return owners


def _inside(area: Thing, each: TrackedScan) -> Array:
    """The area is a disc, drawn out along its yaw to its length."""
    time_s, (length_m, width_m) = each.scan.time_s, area.size_m
    if area.frame != each.frame or (area.moving and not area.path[0, TIME] <= time_s <= area.path[-1, TIME]):
        return np.zeros(len(each.track), bool)
    centre, yaw = area.at(each.vessel, time_s)
    along, across = ((each.scan.xyz[:, :2] - each.from_map(centre)) @ planar_rotation(yaw - each.ground[2])).T
    return np.hypot(np.maximum(np.abs(along) - (length_m - width_m) / 2, 0), across) < width_m / 2
