# A long-range LiDAR on a ship. Give the ship's own outline too, as mounting.hull_outline_m.
/**:
  ros__parameters:
    format_version: 1
    lidar:
      max_range_m: 2200.0
    perception:
      scale: 5.0
      headroom_m: 10.0
    ships:
      view: ship
    link:
      budget_kbps: 512.0
