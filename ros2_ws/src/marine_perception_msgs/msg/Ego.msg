# The vessel's own state at a scan, from its own sensors alone.
# `make messages` writes this file from marine_perception.messages.Ego.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# The same instant on the vessel's clock; `stamp_ns` unless the LiDAR keeps its own.
int64 time_ns
# ok, degraded or blind.
string status
string[] reasons
# Valid returns in the scan, before any filter.
int64 returns
Pose pose
bool has_pose
