"""From points to ships' boxes, with any network of the family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.inference import Model
from marine_perception.messages import Ships
from marine_perception.resources import resource
from marine_perception.ships import anchors, refining, voting
from marine_perception.ships.design import Design
from marine_perception.ships.overlap import suppress
from marine_perception.ships.sparse import Voxels, voxelise

LEAST_SCORE = 0.05
"""Low enough to draw a whole precision curve. Whoever acts on the boxes asks for more."""
_LEAST_POINTS = 3
_LOOKS = 2
_MAX_IOU, _MAX_ANCHORS = 0.1, 1024

Found = tuple[Array, Array]
"""Boxes, and for each a score for every class."""


def shipped(view: str) -> Path:
    """The model for a ship's long-range LiDAR (`ship`), or for a low one on a small boat (`usv`)."""
    return resource("models/ships.onnx" if view == "ship" else "models/ships_usv.onnx")


def with_intensity(xyz: Array, intensity: Array | None) -> Array:
    """(N, 4). The published networks read an unknown intensity as 0."""
    values = np.zeros(len(xyz), np.float32) if intensity is None else np.nan_to_num(intensity).clip(0, 1)
    return np.column_stack([xyz, values])


class BaseDetector(ABC):
    """Everything but the engine that runs the network."""

    def __init__(self, design: Design) -> None:
        self.design, self.classes = design, design.classes
        if design.switches.voting:
            nothing = self._voxels(np.zeros((0, 3), np.float32))
            self._idle = voting.cells([nothing], design).inputs | refining.crops(nothing, np.zeros((0, 7)), 1.0)

    @property
    @abstractmethod
    def provider(self) -> str: ...

    @abstractmethod
    def _run(self, inputs: Mapping[str, Array]) -> list[Array]: ...

    def detect(self, xyz: Array, stamp_ns: int = 0, intensity: Array | None = None) -> Ships:
        """`xyz` is level, with the LiDAR above the origin and z from the water. Ships come best first."""
        if np.ndim(xyz) != 2 or np.shape(xyz)[1] != 3:
            raise InputError(f"points must have the shape (N, 3), not {np.shape(xyz)}")
        if intensity is not None and np.shape(intensity) != (len(xyz),):
            raise InputError(f"{len(xyz)} points need as many intensities, not the shape {np.shape(intensity)}")
        votes = self.design.switches.voting
        voxels = self._voxels(xyz if votes else with_intensity(xyz, intensity))
        if voxels.counts.sum() < _LEAST_POINTS:
            return Ships(stamp_ns, np.zeros((0, 7), np.float32), (), np.zeros(0, np.float32), self.provider)
        boxes, by_class = self._vote(voxels) if votes else self._match_anchors(voxels)
        scores = by_class.max(axis=1)
        kept = np.flatnonzero((scores >= LEAST_SCORE) & np.isfinite(boxes).all(axis=1))
        kept = kept[suppress(boxes[kept], scores[kept], _MAX_IOU)]
        kinds = tuple(self.classes[index] for index in by_class[kept].argmax(axis=1))
        return Ships(stamp_ns, _long_side_first(boxes[kept]), kinds, scores[kept].astype(np.float32), self.provider)

    def _voxels(self, points: Array) -> Voxels:
        return voxelise(points, self.design.low_m, self.design.voxel_m, self.design.shape)

    def _vote(self, voxels: Voxels) -> Found:
        """One graph holds both stages; the one that is not wanted gets no rows."""
        cells = voting.cells([voxels], self.design)
        boxes, voted = voting.proposals(self._run(self._idle | cells.inputs)[0], cells.centres_m)
        if not len(boxes):
            return boxes, voted[:, :-1]
        for _ in range(_LOOKS):
            crops = refining.crops(voxels, boxes, self.design.voxel_m[0])
            rows = self._run(self._idle | crops)[1]
            boxes = refining.refined(boxes, rows)
        trust = np.sqrt(rows[:, voting.QUALITY]) * (crops["frames"][:, -1] >= _LEAST_POINTS)
        return boxes, np.sqrt(voted * rows[:, voting.CLASSES])[:, :-1] * trust[:, None]

    def _match_anchors(self, voxels: Voxels) -> Found:
        design = self.design
        inputs = anchors.inputs([voxels], design, design.shape) | {"least_score": np.full(1, LEAST_SCORE, np.float32)}
        indices, scores, residuals, directions = self._run(inputs)
        best = np.argsort(-scores.max(axis=1))[:_MAX_ANCHORS]
        at = anchors.anchors(design, indices[best], design.low_m, design.shape)
        return anchors.decode(residuals[best], directions[best, 1] > directions[best, 0], at), scores[best]


class Detector(BaseDetector):
    """Runs an exported model on ONNX Runtime."""

    def __init__(self, path: str | Path, provider: str = "cpu") -> None:
        self._model = Model(path, "ships", provider)
        super().__init__(Design.from_stored(self._model.preprocessing, path))

    @property
    def provider(self) -> str:
        return self._model.provider

    def _run(self, inputs: Mapping[str, Array]) -> list[Array]:
        return self._model.run(inputs)


def _long_side_first(boxes: Array) -> Array:
    wide = boxes[:, 4] > boxes[:, 3]
    boxes[wide, 3:5] = boxes[wide, 4:2:-1]
    boxes[:, 6] = (boxes[:, 6] + wide * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
    return boxes.astype(np.float32)
