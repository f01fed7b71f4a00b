"""The ship_detector stage: boxes and classes of the ships in the fused view."""

import logging
from dataclasses import replace

import numpy as np

from marine_perception.messages import Ego, FusedCloud, Ships
from marine_perception.settings import Settings
from marine_perception.ships.detector import Detector, shipped


class ShipDetector:
    def __init__(self, vessel: str, settings: Settings) -> None:
        wanted = settings.ships
        self._detector = Detector(wanted.model or shipped(wanted.view), wanted.provider)
        if self._detector.provider != wanted.provider:
            logging.getLogger(__name__).warning(
                "%s: ships.provider is %s, but ONNX Runtime runs the Ship Detector on %s",
                vessel,
                wanted.provider,
                self._detector.provider,
            )

    def process(self, ego: Ego, cloud: FusedCloud) -> tuple[Ships]:
        """The network takes heights from the water."""
        found = self._detector.detect(cloud.xyz - np.array((0, 0, ego.water_z_m), np.float32), ego.stamp_ns)
        return (replace(found, boxes=found.boxes + np.array((0, 0, ego.water_z_m, 0, 0, 0, 0), np.float32)),)


class NoShips:
    """The dual-USV paper's method has no detector."""

    def __init__(self, vessel: str, settings: Settings) -> None:
        pass

    def process(self, ego: Ego, cloud: FusedCloud) -> tuple[Ships]:
        return (Ships(ego.stamp_ns, np.zeros((0, 7), np.float32), (), np.zeros(0, np.float32), "none"),)
