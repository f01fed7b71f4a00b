# The clusters of the fused view.
# `make messages` writes this file from marine_perception.messages.views.Detections.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# The vessel itself, then the partners whose points it holds.
string[] vessels
# The cluster of each point of `fused_points`; -1 for none.
int32[] labels
# Per cluster: the cluster that it seems to be a part of, or itself.
int32[] groups
