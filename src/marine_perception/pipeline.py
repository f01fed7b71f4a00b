"""Which stages exist and how they connect. The offline runner, the nodes and the launch files all follow from this.

    readings -> ingest -> segmentation -> partner_id -> sway_correction -> dual_view -+-------------------+-> tracker
                                                                |                       +-> ship_detector  -+
                                                                `-> link <-> partners   `-> buoy_segmenter -'

Only a vessel's own scan triggers work, and each stage answers it with exactly one message on each of its outputs.
Side inputs are used as far as they have arrived: no stage waits for one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from marine_perception import messages
from marine_perception.buoys.stage import BuoySegmenter, NoBuoys
from marine_perception.fusion.paper import PaperDualView
from marine_perception.fusion.stage import DualView
from marine_perception.ingest.stage import Ingest
from marine_perception.link.stage import Link
from marine_perception.partner.paper import PaperPartnerId
from marine_perception.partner.stage import PartnerId
from marine_perception.segment.paper import PaperSegmentation
from marine_perception.segment.stage import Segmentation
from marine_perception.settings import Settings
from marine_perception.ships.stage import NoShips, ShipDetector
from marine_perception.sway.paper import PaperSwayCorrection
from marine_perception.sway.stage import SwayCorrection
from marine_perception.tracking.paper import PaperTracker
from marine_perception.tracking.stage import Tracker

Builder = Callable[[str, Settings], Any]

TOPICS: dict[str, type] = {
    "ego": messages.Ego,
    "level_points": messages.Cloud,
    "segments": messages.Segments,
    "sightings": messages.Sightings,
    "alignment": messages.Alignment,
    "corrected_points": messages.Cloud,
    "outbox": messages.Outbox,
    "link_status": messages.LinkStatus,
    "partner_reports": messages.PartnerReport,
    "fused_points": messages.FusedCloud,
    "clusters": messages.Detections,
    "ships": messages.Ships,
    "buoy_points": messages.BuoyCloud,
    "obstacles": messages.Obstacles,
}


@dataclass(frozen=True)
class Stage:
    """One step, and one ROS node.

    `build(vessel, settings)` makes an object whose `process(*inputs)` takes one message of each input, all of one
    scan, and returns a tuple with one of each output. Its `notice(message)` takes the side inputs.
    """

    name: str
    build: Builder
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    side_inputs: tuple[str, ...] = ()
    optional_inputs: tuple[str, ...] = ()
    """Of the same scan, and passed after the inputs. In a live graph, one whose stage stays silent is None."""


def _by_method(default: Builder, paper: Builder) -> Builder:
    return lambda vessel, settings: (paper if settings.perception.method == "paper" else default)(vessel, settings)


INGEST = Stage("ingest", Ingest, (), ("ego", "level_points"))
"""In place of `process`, `push(reading)` and at the end `flush()` return a list of outputs, one for each scan due."""

LINK = Stage(
    "link",
    Link,
    ("ego", "segments", "sightings", "alignment", "corrected_points"),
    ("outbox", "link_status"),
    side_inputs=("obstacles",),
)
"""The packets of `outbox` go to every partner, whose `receive(packet)` returns a `partner_reports` message or None."""

STAGES = (
    INGEST,
    Stage("segmentation", _by_method(Segmentation, PaperSegmentation), ("ego", "level_points"), ("segments",)),
    Stage(
        "partner_id",
        _by_method(PartnerId, PaperPartnerId),
        ("ego", "level_points", "segments"),
        ("sightings",),
        side_inputs=("partner_reports", "alignment"),
    ),
    Stage(
        "sway_correction",
        _by_method(SwayCorrection, PaperSwayCorrection),
        ("ego", "level_points", "segments", "sightings"),
        ("alignment", "corrected_points"),
        side_inputs=("partner_reports", "obstacles"),
    ),
    LINK,
    Stage(
        "dual_view",
        _by_method(DualView, PaperDualView),
        ("ego", "segments", "alignment", "corrected_points"),
        ("fused_points", "clusters"),
        side_inputs=("partner_reports",),
    ),
    Stage("ship_detector", _by_method(ShipDetector, NoShips), ("ego", "fused_points"), ("ships",)),
    Stage(
        "buoy_segmenter",
        _by_method(BuoySegmenter, NoBuoys),
        ("ego", "alignment", "fused_points", "clusters"),
        ("buoy_points",),
    ),
    Stage(
        "tracker",
        _by_method(Tracker, PaperTracker),
        ("ego", "sightings", "alignment", "fused_points", "clusters"),
        ("obstacles",),
        side_inputs=("link_status",),
        optional_inputs=("buoy_points", "ships"),
    ),
)
