# A Nav2 costmap that follows the vessel, marks from `scan`, and clears where the water is open.
# Merge it into your Nav2 parameters. For a vessel launched with namespace:=NAME, put NAME for usv, and /NAME/scan.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: usv/map
      robot_base_frame: usv/level
      transform_tolerance: 0.5
      update_frequency: 5.0
      publish_frequency: 2.0
      rolling_window: true
      width: 100
      height: 100
      resolution: 0.5            # No finer: the beams are 0.44 m apart at 50 m, and a cell between two never clears.
      robot_radius: 1.5          # Your vessel's.
      track_unknown_space: true  # Water that the LiDAR has not seen is not free.
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -1.0
        max_obstacle_height: 1.0
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          marking: true
          clearing: true
          inf_is_valid: true         # Open water returns nothing. Without this, old marks stay for ever.
          obstacle_min_range: 0.0
          obstacle_max_range: 45.0   # Keep it below lidar.max_range_m, or open water is marked at that range.
          raytrace_min_range: 0.0
          raytrace_max_range: 50.0
          min_obstacle_height: -1.0  # The scan lies at z = 0.
          max_obstacle_height: 1.0
          expected_update_rate: 0.5  # Seconds. The scan stops while the vessel is blind, and the costmap goes stale.
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 5.0
        cost_scaling_factor: 0.7
