# One vessel's file. Copy it and keep only what your vessel needs: docs/parameters.md lists every parameter.
#   marine-perception run alpha=BAG --params alpha=alpha.yaml --out out/alpha
#   ros2 launch marine_perception usv.launch.py namespace:=alpha params:=alpha.yaml
/**:
  ros__parameters:
    format_version: 1
    topics:                                 # Relative to the vessel's namespace, or absolute.
      lidar: /ouster/points
      imu: /mavros/imu/data
      gnss: /mavros/global_position/global
    mounting:                               # In base_link: x to the bow, y to port, z up. Overrides /tf_static.
      lidar_xyz_m: [0.4, 0.0, 1.2]
      lidar_rpy_deg: [0.0, 0.0, 180.0]      # Of the cloud's frame. Ouster's os_lidar faces its connector.
      imu_rpy_deg: [0.0, 0.0, 0.0]
      antenna_xyz_m: [-0.8, 0.0, 1.0]
      hull_outline_m: [2.2, 0.0, 1.2, 1.0, -2.0, 1.0, -2.0, -1.0, 1.2, -1.0]
    navigation:
      imu_world: enu
      declination_deg: 0.0                  # MAVROS already gives true north.
