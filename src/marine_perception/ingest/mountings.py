"""Where each sensor sits on the vessel, from the settings or else from `/tf_static`. Nothing is guessed."""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import from_quaternion, rotation
from marine_perception.readings import StaticTransform
from marine_perception.settings import Mounting, Numbers

BASE_FRAME = "base_link"
NO_MOUNTING = "has no mounting"
"""In every reason that names an unknown mounting. Nothing steers while there is one."""


@dataclass(frozen=True, eq=False)
class Mount:
    """`base_from_sensor`."""

    rotation: Array
    translation_m: Array

    def then(self, child: "Mount") -> "Mount":
        return Mount(self.rotation @ child.rotation, self.rotation @ child.translation_m + self.translation_m)

    def inverse(self) -> "Mount":
        return Mount(self.rotation.T, -self.rotation.T @ self.translation_m)


IDENTITY = Mount(np.eye(3), np.zeros(3))


class Mountings:
    def __init__(self, settings: Mounting) -> None:
        self._settings = settings
        self._edges: dict[str, dict[str, Mount]] = defaultdict(dict)
        self._known: dict[tuple[str, Numbers | None, Numbers | None], Mount | None] = {}

    def add(self, transform: StaticTransform) -> None:
        turn = from_quaternion(transform.quat_xyzw)
        if turn is None or not np.isfinite(transform.translation_m).all():
            return
        parent, child = transform.parent.strip("/"), transform.child.strip("/")
        self._edges[parent][child] = Mount(turn, np.asarray(transform.translation_m, float))
        self._edges[child][parent] = self._edges[parent][child].inverse()
        self._known.clear()

    def lidar(self, frame: str) -> Mount | None:
        return self._mount(frame, self._settings.lidar_xyz_m, self._settings.lidar_rpy_deg)

    def imu(self, frame: str) -> Mount | None:
        return self._mount(frame, None, self._settings.imu_rpy_deg)

    def antenna(self, frame: str) -> Mount | None:
        return self._mount(frame, self._settings.antenna_xyz_m, None)

    def _mount(self, frame: str, xyz_m: Numbers | None, rpy_deg: Numbers | None) -> Mount | None:
        key = frame, xyz_m, rpy_deg
        if key not in self._known:
            mount = self._search(frame.strip("/"))
            if xyz_m is not None or rpy_deg is not None:
                mount = mount or IDENTITY
                mount = Mount(
                    mount.rotation if rpy_deg is None else rotation(*np.radians(rpy_deg)),
                    mount.translation_m if xyz_m is None else np.array(xyz_m, float),
                )
            self._known[key] = mount
        return self._known[key]

    def _search(self, frame: str) -> Mount | None:
        """Walks to the nearest `base_link`, whatever its prefix: a fleet's bag holds one for each vessel."""
        queue, seen = deque([(frame, IDENTITY)]), {frame}
        while queue:
            name, sensor_from_here = queue.popleft()
            if name.rpartition("/")[2] == BASE_FRAME:
                return sensor_from_here.inverse()
            for neighbour in sorted(self._edges[name].keys() - seen):
                seen.add(neighbour)
                queue.append((neighbour, sensor_from_here.then(self._edges[name][neighbour])))
        return None
