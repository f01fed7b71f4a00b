# The vessel's own state at a scan, from its own sensors alone.
# `make messages` writes this file from marine_perception.messages.scans.Ego.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# The same instant on the vessel's clock; `stamp_ns` unless the LiDAR keeps its own.
int64 time_ns
# The vessel's clock when the scan left ingest.
int64 now_ns
# ok, degraded or blind.
string status
string[] reasons
# Valid returns in the scan, before any filter.
int64 returns
# Above the level frame's origin.
float64 lidar_height_m
# The height of the water in the level frame.
float64 water_z_m
# How far the vessel's own hull reaches from `base_link`.
float64 hull_radius_m
Pose pose
bool has_pose
# Roll, pitch and yaw as the IMU itself gives them.
float64[3] imu_rpy
bool has_imu_rpy
# Absent without an attitude.
Odometry odometry
bool has_odometry
# Where the LiDAR cannot see. Sector k of 72 is 5 degrees wide, centred 5k degrees anticlockwise from the bow.
int64[] unseen_sectors
# An even sample of the returns that ingest left out: x, y, z and why, as an index into REJECTIONS.
float32[] rejected  # N x 4, row by row.
bool has_rejected
# How far the LiDAR still sees, when fog returns show that it is limited.
float64 visibility_m
bool has_visibility_m
