# Where a partner is, in the level frame.
# `make messages` writes this file from marine_perception.messages.partners.Placement.

string vessel
float64 x
float64 y
float64 yaw
# Of x, y and yaw.
float64[9] covariance  # 3 x 3, row by row.
float64[2] velocity
float64 hull_radius_m
# Whether its points may be used: the views are matched, or between ships at least do not contradict each other. If
# not, the placement rests on compasses and GNSS alone.
bool locked
Correction correction
# In its own frame: x of its stern and its bow, y of its starboard and its port side. Zero without an outline.
float64[4] hull_m
