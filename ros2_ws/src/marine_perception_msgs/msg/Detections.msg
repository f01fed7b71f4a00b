# The clusters of the fused view.
# `make messages` writes this file from marine_perception.messages.Detections.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# The cluster of each point of `fused_points`; -1 for none.
int32[] labels
float32[] boxes  # N x 7, row by row.
