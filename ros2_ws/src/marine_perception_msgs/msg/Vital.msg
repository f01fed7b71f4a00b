# The state of one input, stage, partner or process: one status on `/diagnostics`.
# `make messages` writes this file from marine_perception.messages.health.Vital.

string name
# 0 ok, 1 warning, 2 error, 3 stale.
int64 level
string message
string[] keys
string[] values
