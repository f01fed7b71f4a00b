# The WAM-V of the VRX simulator, with its stock sensors. Their messages name Gazebo's frames, which /tf_static does
# not hold, so the mountings are given here. Change them if you have moved a sensor.
/**:
  ros__parameters:
    format_version: 1
    topics:
      lidar: /wamv/sensors/lidars/lidar_wamv_sensor/points
      imu: /wamv/sensors/imu/imu/data
      gnss: /wamv/sensors/gps/gps/fix
    mounting:
      lidar_xyz_m: [0.7, 0.0, 1.8]
      lidar_rpy_deg: [0.0, 0.0, 0.0]
      imu_rpy_deg: [0.0, 0.0, 0.0]
      antenna_xyz_m: [-0.85, 0.0, 1.3]
      hull_outline_m: [2.6, 1.35, -2.8, 1.35, -2.8, -1.35, 2.6, -1.35]
    lidar:
      max_range_m: 130.0
