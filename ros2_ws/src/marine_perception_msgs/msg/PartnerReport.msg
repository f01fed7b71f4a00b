# The content of one packet from a partner: either marks and sightings, or points. All in its level frame.
# `make messages` writes this file from marine_perception.messages.link.PartnerReport.

string vessel
# When it scanned, on the receiver's clock.
int64 time_ns
# As the partner has corrected it.
Pose pose
Odometry odometry
float64 lidar_height_m
float64 hull_radius_m
# As in `Segments`.
float32[] marks  # N x 4, row by row.
Sighting[] sightings
# With z from the water, which all vessels share.
float32[] xyz  # N x 3, row by row.
float32[] solid
