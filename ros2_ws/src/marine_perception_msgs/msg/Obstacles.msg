# A vessel's answer to one scan, and one line of `results.jsonl`.
# `make messages` writes this file from marine_perception.messages.results.Obstacles.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
int64 time_ns
string vessel
# ok, degraded or blind. An empty list means clear water only when this is not blind.
string status
string[] reasons
int64 returns
int64 link_bytes
Pose pose
bool has_pose
Sighting[] partners
Obstacle[] obstacles
# As in `Ego`. No obstacle there does not mean clear water.
int64[] unseen_sectors
# As in `Ego`. Nor does it further off than this.
float64 visibility_m
bool has_visibility_m
