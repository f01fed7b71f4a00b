# The content of one packet from a partner.
# `make messages` writes this file from marine_perception.messages.PartnerReport.

string vessel
int64 time_ns
Pose pose
float32[] xyz  # N x 3, row by row.
