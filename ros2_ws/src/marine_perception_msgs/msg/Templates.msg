# Views of one hull, each as seen by a LiDAR at the origin of a level frame.
# `make messages` writes this file from marine_perception.messages.partners.Templates.

string vessel
float32[] xyz  # N x 3, row by row.
# The view that each point belongs to: 0 bow, 1 port, 2 stern, 3 starboard.
int32[] view
