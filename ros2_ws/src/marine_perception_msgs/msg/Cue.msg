# The recorded order of the sensor messages that a replay has just published. DDS keeps order within a topic only.
# `make messages` writes this file from marine_perception.ros.signals.Cue.

# For each message: lidar, imu, gnss or transforms. Only the last can be lidar.
string[] sensors
# When that scan reached the recording vessel's computer.
int64 received_ns
bool has_received_ns
# Why that scan could not be read from the recording.
string fault
# The recording has ended.
bool last
