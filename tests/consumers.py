"""Reads outputs as the systems that take them do."""

import math

import numpy as np
import pynmea2

from marine_perception.io import wire

UNKNOWN_CM = 65535


def decoded(data, msgtype="sensor_msgs/msg/LaserScan"):
    return wire.typestore().deserialize_cdr(data, msgtype)


def bearings(scan):
    return scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))


def scan_points(scan):
    """x and y of each return of an ordinary ROS scan."""
    hit = np.isfinite(scan.ranges)
    return (np.array([np.cos(bearings(scan)), np.sin(bearings(scan))]) * np.where(hit, scan.ranges, 0)).T[hit]


def mavlink(scan):
    """What MAVROS makes of a scan: centimetres by degrees clockwise from the bow, and the greatest distance."""
    assert len(scan.ranges) == 72
    centimetres = [
        int(value * 1e2) if 0 <= value * 1e2 < UNKNOWN_CM else UNKNOWN_CM for value in map(float, scan.ranges)
    ]
    degrees = (round(math.degrees(each)) for each in bearings(scan))
    return dict(zip(degrees, centimetres, strict=True)), int(scan.range_max * 1e2)


def parsed(sentences):
    assert all(len(each) <= 82 and each.endswith("\r\n") for each in sentences)
    return [pynmea2.parse(each, check=True) for each in sentences]
