# What makes one vessel's odometry agree with the others'.
# `make messages` writes this file from marine_perception.messages.partners.Correction.

# Of the odometry that it applies to.
int64 epoch
# Add to `gyro_yaw`.
float64 yaw_offset
# Add to the position: east and north.
float64[2] offset_m
