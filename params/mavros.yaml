# ArduPilot or PX4 through MAVROS. Its attitude is already east-north-up and against true north, and it labels both
# topics base_link, so neither needs a mounting. Add the LiDAR's topic and mounting in a file of your own.
/**:
  ros__parameters:
    format_version: 1
    topics:
      imu: /mavros/imu/data
      gnss: /mavros/global_position/global
    navigation:
      imu_world: enu
      declination_deg: 0.0
