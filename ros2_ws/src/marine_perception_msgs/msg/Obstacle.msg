# One thing to keep clear of, in the level frame.
# `make messages` writes this file from marine_perception.messages.results.Obstacle.

int64 id
# The class: unknown, usv, shore, a kind of buoy or a kind of ship.
string kind
float64 score
float64 x
float64 y
float64 z
float64 yaw
float64 length
float64 width
float64 height
string[] seen_by
# Over ground, in m/s along the level frame's axes.
float64[2] velocity
bool has_velocity
float64[4] velocity_covariance  # 2 x 2, row by row.
bool has_velocity_covariance
bool moving
float64 cpa_m
bool has_cpa_m
float64 tcpa_s
bool has_tcpa_s
# For shore: points along its edge.
float32[] outline  # N x 2, row by row.
bool has_outline
