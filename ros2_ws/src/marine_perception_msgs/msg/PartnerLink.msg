# How one partner is heard.
# `make messages` writes this file from marine_perception.messages.link.PartnerLink.

string vessel
# Of its protocol. If that is not ours, only `age_s` is known.
int64 version
# Since its last packet.
float64 age_s
# The share of its last 256 packets that did not arrive.
float64 loss
# Add to its clock to get ours.
float64 clock_offset_s
# From its sending to our receiving, to the nearest scan.
float64 delay_s
float64 rate_kbps
# Its own word on its health: ok, degraded or blind.
string status
string reasons
