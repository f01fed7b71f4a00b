# The clusters of one vessel's scan.
# `make messages` writes this file from marine_perception.messages.scans.Segments.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# The cluster of each point of `level_points`; -1 for none.
int32[] labels
# Per cluster: centre x, y, z, length, width, height, yaw.
float32[] boxes  # N x 7, row by row.
# Per cluster: x and y of its centre, allowing for the unseen side; its size; the probability that it is solid.
float32[] marks  # N x 4, row by row.
