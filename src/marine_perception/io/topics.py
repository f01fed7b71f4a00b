"""Finds the vessels in a bag, and the LiDAR, IMU and GNSS topic of each."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from marine_perception.errors import InputError
from marine_perception.io import cdr
from marine_perception.readings import ImuSample
from marine_perception.settings import Topics

LONE_NAME = "usv"
ROLES = {"lidar": (cdr.CLOUD, cdr.PACKETS, *cdr.LIVOX), "imu": (cdr.IMU,), "gnss": (cdr.FIX,)}

_MAKERS = r"ouster|os\d?|livox|velodyne|hesai|pandar|rslidar|robosense|unilidar|luminar|lidars?"
_LIDAR_WORD = re.compile(rf"(^|[/_])({_MAKERS})\d*($|[/_])", re.IGNORECASE)
_BUILT_IN_FRAME = re.compile(r"(^|/)(os\d?_imu|livox_frame|livox_imu|hesai_lidar|rslidar|unilidar_imu)$")
_DEVICE_SUFFIX = r"\d+|_(cloud_node|node|driver|sdk|front|rear|top|left|right)"
_DEVICE_FOLDER = re.compile(rf"/(({_MAKERS})({_DEVICE_SUFFIX})?|sensors?|sensing|mavros)(/.*)?$", re.IGNORECASE)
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
    imu_samples: Mapping[str, ImuSample]
    """The first of each Imu topic, which can show that it is a LiDAR's own."""

    def namespaces(self) -> list[str]:
        """One for each vessel, such as `/usv_a`; the root is the empty string."""
        lidars = self._candidates("lidar")
        if not lidars:
            held = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self.types.items())) or "no messages"
            raise InputError(
                f"{self.label} has no LiDAR topic (PointCloud2, VelodyneScan or Livox CustomMsg). It holds {held}"
            )
        navigation = self._candidates("imu") + self._candidates("gnss")
        lidars = _preferred(lidars, lambda topic: not _SECOND_CHOICE["lidar"].search(topic))
        homes = {lidar: _vessel_part(_shared(lidar, navigation)) for lidar in lidars}
        claimed = {home for home in homes.values() if home}
        if all(any(_inside(topic, home) for home in claimed) for topic in navigation):
            homes = {lidar: home or _vessel_part(lidar.rpartition("/")[0]) for lidar, home in homes.items()}
        found = set(homes.values())
        return sorted(home for home in found if not any(_inside(home, other) for other in found))

    def select(self, name: str | None, lidar: str) -> dict[str, str]:
        """The namespace of each vessel to read, given the name of the input and the LiDAR topic that was asked for."""
        found = {self._name(namespace): namespace for namespace in self.namespaces()}
        asked = {vessel: namespace for vessel, namespace in found.items() if _inside(lidar, namespace)}
        # With no navigation data, two namespaces may as well be two LiDARs of one vessel.
        if asked and (name or not self._candidates("imu") + self._candidates("gnss")):
            found = asked
        if name is None:
            return found
        if len(found) > 1 and name not in found:
            raise InputError(
                f"{self.label} holds the vessels {', '.join(found)}. Give it with no name, or with one of those"
            )
        return {name: found.get(name, next(iter(found.values())))}

    def _name(self, namespace: str) -> str:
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
        topics = [
            topic
            for topic in self._candidates(role)
            if _inside(topic, namespace) or not (others or self._of_a_partner(topic, namespace))
        ]
        topics = _preferred(topics, lambda topic: not _SECOND_CHOICE[role].search(topic))
        topics = _preferred(topics, self._gives_attitude)
        topics = _preferred(topics, lambda topic: _inside(topic, namespace))
        return _preferred(topics, lambda topic: self.types[topic] != cdr.PACKETS)

    def _gives_attitude(self, topic: str) -> bool:
        return topic in self.imu_samples and self.imu_samples[topic].quat_xyzw is not None

    def _of_a_partner(self, topic: str, namespace: str) -> bool:
        """Whether `topic` lies in a namespace that has a GNSS and repeats one of this vessel's topics."""
        theirs = _vessel_part("/" + topic.split("/")[1])
        held = {other[len(theirs) :]: kind for other, kind in self.types.items() if theirs and _inside(other, theirs)}
        return cdr.FIX in held.values() and any(namespace + name in self.types for name in held)

    def _of_type(self, kinds: Collection[str]) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in kinds)

    def _candidates(self, role: str) -> list[str]:
        return [topic for topic in self._of_type(ROLES[role]) if role != "imu" or not self._is_built_in(topic)]

    def _is_built_in(self, imu: str) -> bool:
        """A vessel may be named after its LiDAR, so what the IMU's name shares with a GNSS topic does not count."""
        if _LIDAR_WORD.search(imu[len(_shared(imu, self._of_type(ROLES["gnss"]))) :]):
            return True
        sample = self.imu_samples.get(imu)
        return sample is not None and (bool(_BUILT_IN_FRAME.search(sample.frame_id)) or _is_livox(sample))


def _is_livox(sample: ImuSample) -> bool:
    """Livox gives acceleration in g and leaves the orientation unset, which looks like a level boat heading east."""
    unset = sample.quat_xyzw is None or sample.quat_xyzw[3] == 1
    return unset and sample.acceleration is not None and 0.5 < math.hypot(*sample.acceleration) < 2


def _inside(topic: str, namespace: str) -> bool:
    return topic.startswith(namespace + "/")


def _shared(topic: str, others: Collection[str]) -> str:
    """The deepest namespace that `topic` shares with one of `others`."""
    while topic := topic.rpartition("/")[0]:
        if any(_inside(other, topic) for other in others):
            break
    return topic


def _vessel_part(namespace: str) -> str:
    """`/wamv` of `/wamv/sensors/lidars`."""
    return _DEVICE_FOLDER.sub("", namespace)


def _preferred(topics: list[str], is_better: Callable[[str], bool]) -> list[str]:
    return list(filter(is_better, topics)) or topics
