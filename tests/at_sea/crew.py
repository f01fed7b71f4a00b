"""Runs beside a launch, in its namespace: it stands in for the drivers, and overhears the results.

For each number that comes on its standard input, a socket, it plays that tenth of a second and sends back what it has
heard. It first waits for the result of the scan before, so on a busy machine the scene's time slows down.
"""

import sys
import time
from dataclasses import replace
from multiprocessing.connection import Connection

from diagnostic_msgs.msg import DiagnosticArray
from scenes import EPOCH_NS, PAIR, Scene, edited

from marine_perception.io import cdr, wire
from marine_perception.messages import Cloud, Detections, LinkStatus, Obstacles
from marine_perception.outputs.display import DETECTIONS, MARKERS
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.ros import network
from marine_perception.ros.convert import named_type
from marine_perception.ros.session import LATCHED, RELIABLE, Session, SessionNode

STEP_NS, LOOP = 100_000_000, 10
PATIENCE_S = 120
MOORED = Scene(tuple(replace(boat, velocity=(0.0, 0.0), sway_deg=0.0) for boat in PAIR.boats), PAIR.blocks, 2.0)
"""Nothing moves, so one second of it can be played again and again."""
CLOCKS_NS = {"alpha": 0, "bravo": 3600 * 10**9}
TOPICS = {
    Scan: (cdr.CLOUD, "velodyne_points", RELIABLE),
    ImuSample: (cdr.IMU, "imu/data", RELIABLE),
    Fix: (cdr.FIX, "gnss/fix", RELIABLE),
    StaticTransform: (cdr.TRANSFORMS, "/tf_static", LATCHED),
}


class Ears(SessionNode):
    def __init__(self, session, name):
        super().__init__(session, "crew", namespace=name)
        self.heard = []
        self.overhear(LinkStatus, "link_status")
        self.create_subscription(DiagnosticArray, "/diagnostics", self._diagnose, RELIABLE)

    def overhear(self, kind, topic):
        if isinstance(kind, str):
            self.listen_raw(kind, topic, lambda _, data: self.heard.append((topic, data)), RELIABLE)
        else:
            self.listen(kind, topic, lambda message: self.heard.append((topic, message)))

    def _diagnose(self, array):
        self.heard.append(("diagnostics", {each.name: (each.level[0], each.message) for each in array.status}))

    def step(self, number):
        self.session.spin(0.002)


class Ashore(Ears):
    def __init__(self, session, name):
        super().__init__(session, name)
        self.overhear(MARKERS, "markers")
        self.overhear(cdr.CLOUD, "points")


class Aboard(Ears):
    def __init__(self, session, name):
        super().__init__(session, name)
        self._name, self._answered, self._played = name, set(), []
        stream = edited(MOORED.stream, Scan, lambda scan: replace(scan, ring=scan.ring.astype("u2")))
        self._stream = [(ns - EPOCH_NS, reading) for vessel, ns, reading in stream if vessel == name]
        self._outlets = {kind: self.create_publisher(named_type(t), *rest) for kind, (t, *rest) in TOPICS.items()}
        mountings = [reading for _, reading in self._stream if isinstance(reading, StaticTransform)]
        self._outlets[StaticTransform].publish(wire.transforms(0, mountings))
        self.listen(Obstacles, "obstacles", self._note)
        self.overhear(Detections, "clusters")
        for partner in CLOCKS_NS.keys() - {name}:
            self.overhear(Cloud, f"partners/{partner}/points")
            self.overhear(DETECTIONS, f"partners/{partner}/detections")

    def _note(self, result):
        self._answered.add(result.stamp_ns)
        self.heard.append(("obstacles", result))

    def step(self, number):
        super().step(number)
        if self._played or all(each.get_subscription_count() for each in self._outlets.values()):
            self._play(number)
        deadline = time.monotonic() + PATIENCE_S
        while len(self._played) > 1 and self._played[-2] not in self._answered:
            assert time.monotonic() < deadline, f"{self._name} left a scan unanswered"
            self.session.spin(0.01)

    def _play(self, number):
        start_ns = (5 + number % LOOP) * STEP_NS
        later_ns = number // LOOP * LOOP * STEP_NS + CLOCKS_NS[self._name]
        for arrival_ns, reading in self._stream:
            if start_ns <= arrival_ns < start_ns + STEP_NS:
                stamp_ns = reading.stamp_ns + later_ns
                self._outlets[type(reading)].publish(wire.encode_reading(replace(reading, stamp_ns=stamp_ns))[1])
                if isinstance(reading, Scan):
                    self._played.append(stamp_ns)
                    self.heard.append(("scan", stamp_ns))


def main(name):
    network.confine(always=True)
    with Session() as session, Connection(0) as orders:
        crew = (Aboard if name in CLOCKS_NS else Ashore)(session, name)
        orders.send([])
        while True:
            crew.step(orders.recv())
            orders.send(crew.heard)
            crew.heard.clear()


if __name__ == "__main__":
    main(sys.argv[1])
