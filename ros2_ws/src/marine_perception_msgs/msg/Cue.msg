# The recorded order of the messages that a replay has just published; DDS keeps order within a topic only.
# `make messages` writes this file from marine_perception.ros.signals.Cue.

# For each message: lidar, imu, gnss or tf_static. Only the last can be lidar.
string[] sensors
# When the last of them was recorded.
int64 arrival_ns
# The recording has ended.
bool last
