# Motion from a vessel's own IMU and GNSS. Its errors change slowly, so others can estimate them.
# `make messages` writes this file from marine_perception.messages.scans.Odometry.

# Changes when the values below lose their continuity.
int64 epoch
# Whether there is a position and a velocity.
bool located
float64 latitude
# With the GNSS's jumps taken out.
float64 longitude
# East and north, in m/s.
float64[2] velocity
# The turn that the gyros have measured, from an arbitrary start.
float64 gyro_yaw
float64 compass_yaw
float64 compass_sigma
float64 tilt_sigma
float64 position_sigma_m
# The sum of the squared steps by which fixes have moved the position.
float64 slip_m2
