# The vessel's corrected pose, and its partners' places.
# `make messages` writes this file from marine_perception.messages.partners.Alignment.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
Pose pose
bool has_pose
# Of roll, pitch and yaw.
float64[9] attitude_covariance  # 3 x 3, row by row.
# Of east and north.
float64[4] position_covariance  # 2 x 2, row by row.
# x, y and yaw of the level frame, in a frame fixed to the ground that no correction ever moves.
float64[3] travel
# Over ground, along the level frame's axes.
float64[2] velocity
Correction correction
bool has_correction
Placement[] partners
