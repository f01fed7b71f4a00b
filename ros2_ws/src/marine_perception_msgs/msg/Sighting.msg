# A partner, found in the vessel's own scan.
# `make messages` writes this file from marine_perception.messages.partners.Sighting.

string vessel
float64 x
float64 y
float64 probability
