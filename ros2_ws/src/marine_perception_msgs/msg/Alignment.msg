# The vessel's corrected pose.
# `make messages` writes this file from marine_perception.messages.Alignment.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
Pose pose
bool has_pose
# Of roll, pitch and yaw.
float64[9] attitude_covariance  # 3 x 3, row by row.
# Of east and north.
float64[4] position_covariance  # 2 x 2, row by row.
