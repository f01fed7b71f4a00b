# A stage has warmed up, and all who need its outputs are listening.
# `make messages` writes this file from marine_perception.ros.signals.Ready.

string stage
