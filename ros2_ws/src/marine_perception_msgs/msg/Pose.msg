# Where `base_link` is and how it lies.
# `make messages` writes this file from marine_perception.messages.scans.Pose.

float64 latitude
float64 longitude
# Radians anticlockwise from east.
float64 yaw
float64 roll
float64 pitch
