"""Every parameter, declared once. Its name in files and in ROS is `section.field`."""

from dataclasses import dataclass

from marine_perception.settings.declaration import Numbers, setting
from marine_perception.settings.link import Link
from marine_perception.settings.outputs import Outputs
from marine_perception.settings.perception import Buoys, Paper, Partner, Perception, ShipDetection
from marine_perception.settings.sensors import Lidar, Mounting, Navigation, Topics

__all__ = [
    "Buoys",
    "Lidar",
    "Link",
    "Mounting",
    "Navigation",
    "Numbers",
    "Outputs",
    "Paper",
    "Partner",
    "Perception",
    "Settings",
    "ShipDetection",
    "Topics",
    "setting",
]


@dataclass(frozen=True)
class Settings:
    """The settings of one vessel."""

    topics: Topics = Topics()
    mounting: Mounting = Mounting()
    lidar: Lidar = Lidar()
    navigation: Navigation = Navigation()
    perception: Perception = Perception()
    partner: Partner = Partner()
    ships: ShipDetection = ShipDetection()
    buoys: Buoys = Buoys()
    link: Link = Link()
    outputs: Outputs = Outputs()
    paper: Paper = Paper()
