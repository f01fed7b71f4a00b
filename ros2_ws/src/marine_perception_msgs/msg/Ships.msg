# What the Ship Detector found in the fused view.
# `make messages` writes this file from marine_perception.messages.views.Ships.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# Per ship: centre x, y, z, length, width, height, yaw.
float32[] boxes  # N x 7, row by row.
string[] kinds
float32[] scores
# The ONNX Runtime provider that really ran the network.
string provider
