"""Finds the vessels in a bag, and the LiDAR, IMU and GNSS topic of each."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from marine_perception.errors import InputError
from marine_perception.io import cdr
from marine_perception.settings import Topics

LONE_NAME = "usv"
ROLES = {"lidar": (cdr.CLOUD, cdr.PACKETS, *cdr.LIVOX), "imu": (cdr.IMU,), "gnss": (cdr.FIX,)}

_MAKERS = r"ouster|os\d?|livox|velodyne|hesai|pandar|rslidar|robosense|unilidar|luminar|lidars?"
_LIDAR_WORD = re.compile(rf"(^|[/_])({_MAKERS})\d*($|[/_])", re.IGNORECASE)
_BUILT_IN_FRAME = re.compile(r"(^|/)(os\d?_imu|livox_frame|livox_imu|hesai_lidar|rslidar|unilidar_imu)$")
_DEVICE_FOLDER = re.compile(rf"/(({_MAKERS})(\d+|_[^/]*)?|sensors?|sensing|mavros)(/.*)?$", re.IGNORECASE)
_SECOND_CHOICE = {
    "lidar": re.compile(r"/(level|corrected|fused|partner)_points$|/aw_points(_ex)?$|/points2$|camera|/depth/"),
    "imu": re.compile(r"[/_]raw$|camera"),
    "gnss": re.compile(r"/raw/fix$|/gp_origin$"),
}


@dataclass(frozen=True)
class Catalogue:
    """The topics of a bag."""

    label: str
    types: Mapping[str, str]
    imu_frames: Mapping[str, str]
    """The frame of each Imu topic, which can show that it is a LiDAR's own."""

    def namespaces(self) -> list[str]:
        """One for each vessel, such as `/usv_a`; the root is the empty string."""
        lidars = self._candidates("lidar")
        if not lidars:
            held = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self.types.items())) or "no messages"
            raise InputError(
                f"{self.label} has no LiDAR topic (PointCloud2, VelodyneScan or Livox CustomMsg). It holds {held}"
            )
        navigation = self._candidates("imu") + self._candidates("gnss")
        homes = {lidar: _home(lidar, navigation) for lidar in _preferred(lidars, _SECOND_CHOICE["lidar"])}
        claimed = {home for home in homes.values() if home}
        if all(any(_inside(topic, home) for home in claimed) for topic in navigation):
            homes = {lidar: home or _vessel_part(lidar.rpartition("/")[0]) for lidar, home in homes.items()}
        found = set(homes.values())
        return sorted(home for home in found if not any(_inside(home, other) for other in found))

    def name(self, namespace: str) -> str:
        """The namespace without slashes, unless a lone vessel's sensors do not all share it."""
        groups = [self._candidates(role) for role in ROLES]
        shared = all(any(_inside(topic, namespace) for topic in group) for group in groups if group)
        named = namespace and (shared or len(self.namespaces()) > 1)
        return namespace.strip("/").replace("/", "_") if named else LONE_NAME

    def choose(self, namespace: str, vessel: str, wanted: Topics) -> dict[str, str]:
        """The vessel's topic for each role that it has."""
        others = [other for other in self.namespaces() if other != namespace]
        chosen = {}
        for role in ROLES:
            name = getattr(wanted, role)
            if name and not any(_inside(name, other) for other in others):
                chosen[role] = self._named(role, name, namespace)
            elif candidates := self._evident(role, namespace, others):
                if len(candidates) > 1:
                    prefix = f"{vessel}=" if others else ""
                    flags = "".join(f"\n  --{role}-topic {prefix}{topic}" for topic in candidates)
                    raise InputError(
                        f"{self.label} has several {role} topics for {vessel}. "
                        f"Set topics.{role} in a parameter file, or add one of:{flags}"
                    )
                chosen[role] = candidates[0]
        return chosen

    def static_topics(self, namespace: str) -> list[str]:
        """Every `tf_static` but those in another vessel's namespace."""
        others = [other for other in self.namespaces() if other != namespace]
        return [
            topic
            for topic in self._of_type((cdr.TRANSFORMS,))
            if topic.endswith("/tf_static") and not any(_inside(topic, other) for other in others)
        ]

    def _named(self, role: str, name: str, namespace: str) -> str:
        available = self._of_type(ROLES[role])
        for topic in (name,) if name.startswith("/") else (f"{namespace}/{name}", f"/{name}"):
            if topic in available:
                return topic
        raise InputError(f"{self.label} has no {role} topic {name}; it has: {', '.join(available) or 'none'}")

    def _evident(self, role: str, namespace: str, others: Collection[str]) -> list[str]:
        candidates = self._candidates(role)
        own = [topic for topic in candidates if _inside(topic, namespace)]
        if not own and not others:
            own = [topic for topic in candidates if not self._of_a_partner(topic, namespace)]
        own = _preferred(own, _SECOND_CHOICE[role])
        return [topic for topic in own if self.types[topic] != cdr.PACKETS] or own

    def _of_a_partner(self, topic: str, namespace: str) -> bool:
        """Whether `topic` lies in a namespace that repeats one of this vessel's topics."""
        theirs = "/" + topic.split("/")[1]
        return any(namespace + other[len(theirs) :] in self.types for other in self.types if _inside(other, theirs))

    def _of_type(self, kinds: Collection[str]) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in kinds)

    def _candidates(self, role: str) -> list[str]:
        return [topic for topic in self._of_type(ROLES[role]) if role != "imu" or not self._is_built_in(topic)]

    def _is_built_in(self, imu: str) -> bool:
        """A vessel may be named after a LiDAR, so what the IMU's name shares with a GNSS topic does not count."""
        rest = imu[len(_home(imu, self._of_type(ROLES["gnss"]), whole=True)) :]
        return bool(_LIDAR_WORD.search(rest) or _BUILT_IN_FRAME.search(self.imu_frames.get(imu, "")))


def _inside(topic: str, namespace: str) -> bool:
    return topic.startswith(namespace + "/")


def _home(topic: str, others: Collection[str], *, whole: bool = False) -> str:
    """The deepest namespace that `topic` shares with one of `others`."""
    while topic := topic.rpartition("/")[0]:
        if any(_inside(other, topic) for other in others):
            break
    return topic if whole else _vessel_part(topic)


def _vessel_part(namespace: str) -> str:
    """`/wamv` of `/wamv/sensors/lidars`."""
    return _DEVICE_FOLDER.sub("", namespace)


def _preferred(topics: list[str], second_choice: re.Pattern[str]) -> list[str]:
    return [topic for topic in topics if not second_choice.search(topic)] or topics
