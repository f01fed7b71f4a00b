"""Writes the named things as a data set for each model. What has no name is in none of them, not even as background."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.buoys.data_set import write_passage
from marine_perception.buoys.scans import CLASSES, UNLABELLED, LabelledBuoys
from marine_perception.io.data_sets import in_order, write_classes, write_scan, write_split
from marine_perception.labelled import DIFFICULTIES, SHIP_CLASSES, LabelledScan
from marine_perception.labelling.boxes import Body
from marine_perception.labelling.marking import Marker
from marine_perception.labelling.matching import Named
from marine_perception.labelling.names import BACKGROUND, BUOYS
from marine_perception.labelling.proposal import Proposal
from marine_perception.labelling.scans import TrackedScan, members, read_passages
from marine_perception.labelling.things import linked
from marine_perception.partner.data_set import Sighted, write_sighted
from marine_perception.partner.matcher import MIN_POINTS
from marine_perception.partner.sampling import MOST_POINTS

_SAME_M = 2.5
"""Two tracks of one class this close may be one object, so they are held out together."""
_SMALL_CRAFT = {"usv": {"speedboat": "boat"}, "ship": {"boat": "speedboat"}}
"""Each view's detector has one class for small craft."""
_FEWEST_VIEWS = 10
Views = list[tuple[int, Array]]
"""The named things in a scan, as indices, each with its points."""


@dataclass(frozen=True)
class Summary:
    """What there is for one model."""

    tracks: int
    """Of the classes that it is to learn."""
    held_out: int
    labels: int
    """Points, boxes or clusters."""


def write_data_sets(named: Sequence[Named], proposal: Proposal, folder: Path) -> tuple[dict[str, Summary], list[Named]]:
    """Fills a folder for each model that has something to learn. Also returns the things that have no return."""
    marker, bodies = Marker(named, proposal), [Body(each, each.whole(proposal)) for each in named]
    for each in proposal.scans():
        for number, points in members(marker.owners(each)):
            bodies[number - 1].measure(each, points)
    kinds = {body.thing: body.named.kind for body in bodies}
    groups = 1 + linked(list(kinds), _SAME_M * proposal.scale, lambda a, b: kinds[a] == kinds[b])
    writers: dict[str, _Buoys | _Ships | _Partner] = {
        "buoys": _Buoys(folder / "buoys", bodies, groups),
        "ships": _Ships(folder / "ships", bodies, groups, proposal.view),
        "partner": _Partner(folder / "partner", bodies, groups),
    }
    for count, passage in enumerate(read_passages(proposal.folder)):
        views = [[(number - 1, points) for number, points in members(marker.owners(each))] for each in passage]
        for writer in writers.values():
            if writer.wanted:
                writer.write(f"{count:05}", list(zip(passage, views, strict=True)))
    return {name: it.finish() for name, it in writers.items()}, [body.named for body in bodies if not body.views]


def _every_fourth(groups: Array, kinds: Sequence[str], among: Array) -> Array:
    """Which things are held out. It starts with the second of the commonest class, so a class is seldom lost to it."""
    kind_of = {int(groups[index]): kinds[index] for index in np.flatnonzero(among).tolist()}
    counts = Counter(kind_of.values())
    order = sorted(kind_of, key=lambda group: (-counts[kind_of[group]], kind_of[group], group))
    return np.isin(groups, order[1::4])


class _Writer:
    def __init__(self, folder: Path, bodies: Sequence[Body], groups: Array, learnt: Sequence[str]) -> None:
        self._folder, self._bodies, self._groups, self._labels = folder, bodies, groups, 0
        self._kinds = [body.named.kind for body in bodies]
        self._learnt = np.isin(self._kinds, learnt) & [body.views > 0 for body in bodies]
        self._held = np.zeros(len(bodies), bool)
        self.wanted = bool(self._learnt.any())

    def finish(self) -> Summary:
        tracks, held = (len(set(self._groups[self._learnt & which])) for which in (True, self._held))
        return Summary(tracks, held, self._labels)

    def _hold_out(self, least_returns: int) -> None:
        """Only what is seen well enough to be scored. The other things are dealt in the same way."""
        seen = np.array([it.most_returns >= least_returns and it.views >= _FEWEST_VIEWS for it in self._bodies])
        for among in (self._learnt & seen, ~self._learnt & seen):
            self._held |= _every_fourth(self._groups, self._kinds, among)


class _Buoys(_Writer):
    """Training holds tracks out by itself, by their numbers."""

    def __init__(self, folder: Path, bodies: Sequence[Body], groups: Array) -> None:
        super().__init__(folder, bodies, groups, BUOYS)
        for kind in BUOYS:
            self._held |= _every_fourth(groups, self._kinds, self._learnt & np.equal(self._kinds, kind))

    def write(self, name: str, passage: Sequence[tuple[TrackedScan, Views]]) -> None:
        if any(views for _, views in passage):
            write_passage(self._folder, name, [self._labelled(each, views) for each, views in passage])

    def _labelled(self, each: TrackedScan, views: Views) -> LabelledBuoys:
        label, track = np.full(len(each.track), UNLABELLED, np.int8), np.zeros(len(each.track), np.int32)
        for index, points in views:
            kind = self._kinds[index]
            chosen = self._bodies[index].core(each, points) if kind in BUOYS else points
            label[chosen], track[chosen] = CLASSES.index(kind) if kind in BUOYS else 0, self._groups[index]
            self._labels += len(chosen)
        return LabelledBuoys(each.scan, label, track)


class _Ships(_Writer):
    """Each scan is written twice: with the held-out things alone, and with the other named things alone."""

    def __init__(self, folder: Path, bodies: Sequence[Body], groups: Array, view: str) -> None:
        super().__init__(folder, bodies, groups, SHIP_CLASSES)
        self._kinds = [_SMALL_CRAFT[view].get(kind, kind) for kind in self._kinds]
        self._splits: dict[str, list[str]] = {"train": [], "val": []}
        self._hold_out(DIFFICULTIES["moderate"][0])

    def write(self, name: str, passage: Sequence[tuple[TrackedScan, Views]]) -> None:
        for count, (each, views) in enumerate(passage):
            for split, names in self._splits.items():
                own = [view for view in views if self._held[view[0]] == (split == "val")]
                scan = self._labelled(each, [view for view in own if self._kinds[view[0]] != "usv"])
                if scan.kinds:
                    names.append(f"{split}-{name}-{count:03}")
                    write_scan(self._folder, names[-1], scan)
                    self._labels += len(scan.kinds)

    def finish(self) -> Summary:
        if self.wanted:
            for split, names in self._splits.items():
                write_split(self._folder, split, names)
            write_classes(self._folder, in_order(np.array(self._kinds)[self._learnt].tolist()))
        return super().finish()

    def _labelled(self, each: TrackedScan, views: Views) -> LabelledScan:
        kept, boxes, kinds, returns = [np.zeros(0, int)], [], [], []
        for index, points in views:
            if not self._learnt[index]:
                kept.append(points)
            elif len(core := self._bodies[index].core(each, points)):
                kept.append(points)
                boxes.append(self._bodies[index].box(each, core))
                kinds.append(self._kinds[index])
                returns.append(len(core))
        xyz, lidar_m = each.scan.xyz[np.concatenate(kept)], np.array([0, 0, each.scan.lidar_height_m])
        ships, unknown = (np.array(boxes).reshape(-1, 7), tuple(kinds), np.array(returns)), np.zeros(len(kinds))
        return LabelledScan(xyz, np.zeros(len(xyz), np.float32), lidar_m, *ships, unknown, unknown)


class _Partner(_Writer):
    def __init__(self, folder: Path, bodies: Sequence[Body], groups: Array) -> None:
        super().__init__(folder, bodies, groups, ("usv",))
        self._hold_out(2 * MIN_POINTS)

    def write(self, name: str, passage: Sequence[tuple[TrackedScan, Views]]) -> None:
        if sighted := [it for each, views in passage for view in views if (it := self._sighted(each, *view))]:
            write_sighted(self._folder, name, sighted)
            self._labels += len(sighted)

    def _sighted(self, each: TrackedScan, index: int, points: Array) -> Sighted | None:
        """As the matcher meets it: one cluster, of the vessel's own returns."""
        own = points[(each.scan.source[points] == 0) & (each.scan.cluster[points] >= 0)]
        if len(own) and self._kinds[index] in BACKGROUND:
            own = own[each.scan.cluster[own] == each.scan.cluster[own[len(own) // 2]]]
        if len(own) < MIN_POINTS:
            return None
        xyz = each.scan.xyz[own[:: len(own) // MOST_POINTS + 1]]
        return Sighted(xyz, int(self._groups[index]), bool(self._learnt[index]), bool(self._held[index]))
