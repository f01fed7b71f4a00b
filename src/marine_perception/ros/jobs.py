"""What each executable puts into its process."""

from marine_perception.pipeline import INGEST, LINK, STAGES, Stage
from marine_perception.ros.cued_ingest import CuedIngest
from marine_perception.ros.link_node import LinkNode
from marine_perception.ros.live_ingest import LiveIngest
from marine_perception.ros.session import Session
from marine_perception.ros.stage_node import Berth, StageNode


def add_stages(session: Session, executable: str, berth: Berth) -> None:
    """`vessel` is every stage but the link; any other executable is the stage of its name."""
    for stage in STAGES:
        if stage.name == executable or (executable == "vessel" and stage is not LINK):
            add_stage(session, stage, berth)


def add_stage(session: Session, stage: Stage, berth: Berth) -> StageNode:
    if stage is INGEST:
        return CuedIngest(session, berth) if berth.replayed else LiveIngest(session, berth)
    return LinkNode(session, berth) if stage is LINK else StageNode(session, stage, berth)
