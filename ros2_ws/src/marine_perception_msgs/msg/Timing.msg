# The time that one stage spent on one scan.
# `make messages` writes this file from marine_perception.ros.signals.Timing.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
float64 seconds
