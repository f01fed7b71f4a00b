# A process is alive, and this is how its nodes fare.
# `make messages` writes this file from marine_perception.ros.signals.Pulse.

string process
int64 pid
Vital[] vitals
