# `make messages` writes this file from marine_perception.messages.partners.Sightings.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
Sighting[] partners
# Templates that this scan has improved.
Templates[] learned
