"""What each executable puts into its process."""

from collections.abc import Sequence

from marine_perception.errors import SettingsError
from marine_perception.pipeline import INGEST, LINK, STAGES, Stage
from marine_perception.ros.cued_ingest import CuedIngest
from marine_perception.ros.health_node import Deputy, HealthNode
from marine_perception.ros.link_node import LinkNode
from marine_perception.ros.live_ingest import LiveIngest
from marine_perception.ros.output_nodes import add_outputs
from marine_perception.ros.plan import HEALTH, OUTPUTS, SHORE, VELODYNE, VESSEL
from marine_perception.ros.session import Session
from marine_perception.ros.shore_node import ShoreNode
from marine_perception.ros.stage_node import Berth, StageNode
from marine_perception.ros.velodyne_port import VelodynePort


def stages_of(executable: str) -> list[Stage]:
    """`vessel` is every stage but the link; a stage's own name is that stage."""
    return [stage for stage in STAGES if stage.name == executable or (executable == VESSEL and stage is not LINK)]


def add_nodes(session: Session, executable: str, berth: Berth, watched: Sequence[str] = ()) -> None:
    for stage in stages_of(executable):
        add_stage(session, stage, berth)
    if executable in (VESSEL, OUTPUTS):
        add_outputs(session, berth)
    elif executable == HEALTH:
        HealthNode(session, berth, watched)
    elif executable == VELODYNE:
        VelodynePort(session, berth.parameters.settings(berth.vessel))
    elif executable == SHORE:
        Deputy(ShoreNode(session, berth), berth.vessel)
    elif not session.nodes:
        raise SettingsError(f"there is no executable {executable}")


def add_stage(session: Session, stage: Stage, berth: Berth) -> StageNode:
    if stage is INGEST:
        return CuedIngest(session, berth) if berth.replayed else LiveIngest(session, berth)
    return LinkNode(session, berth) if stage is LINK else StageNode(session, stage, berth)
