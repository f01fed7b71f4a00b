"""The sensor topics of one vessel."""

from marine_perception.ingest.clouds import faulty_scan
from marine_perception.io import cdr
from marine_perception.io.ros_readings import Converter
from marine_perception.io.sources import STATIC, deserialize
from marine_perception.readings import Reading

LIDAR, IMU, GNSS = "lidar", "imu", "gnss"

USUAL_TOPICS = {
    cdr.CLOUD: (LIDAR, "velodyne_points"),
    cdr.PACKETS: (LIDAR, "velodyne_packets"),
    cdr.IMU: (IMU, "imu/data"),
    cdr.FIX: (GNSS, "gnss/fix"),
    cdr.TRANSFORMS: (STATIC, "tf_static"),
}
"""By message type: the sensor, and its topic within the vessel's namespace. Of two LiDAR topics the first is used."""


def decode(converter: Converter, data: bytes, msgtype: str, received_ns: int | None) -> list[Reading]:
    """Sensor topics are taken serialised, so that they go through the very code that reads a bag."""
    message = deserialize(data, msgtype)
    if message is not None:
        return converter.convert(message, received_ns)
    if USUAL_TOPICS[msgtype][0] == LIDAR and received_ns is not None:
        return [faulty_scan(received_ns, "the message is damaged", received_ns=received_ns)]
    return []
