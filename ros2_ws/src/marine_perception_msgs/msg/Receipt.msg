# Ingest has taken all the messages of one more cue.
# `make messages` writes this file from marine_perception.ros.signals.Receipt.

# Scans passed on to the other stages since the start.
int64 scans
