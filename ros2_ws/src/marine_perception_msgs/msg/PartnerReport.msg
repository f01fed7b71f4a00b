# The content of one packet from a partner: its pose, and a share of what it saw. All in its level frame.
# `make messages` writes this file from marine_perception.messages.link.PartnerReport.

string vessel
# When it scanned, on the receiver's clock.
int64 time_ns
# As the partner has corrected it.
Pose pose
Odometry odometry
float64 lidar_height_m
float64 hull_radius_m
# x of its stern and bow, and y of its starboard and port side. All zero if it has no outline.
float64[4] hull_m
# As in `Segments`.
float32[] marks  # N x 4, row by row.
Sighting[] sightings
# With z from the water, which all vessels share.
float32[] xyz  # N x 3, row by row.
float32[] solid
# ok, degraded or blind.
string status
# Some of what it sees itself, but for shore. Each track comes again every half second.
Obstacle[] tracks
