# What the link sends for one scan.
# `make messages` writes this file from marine_perception.messages.link.Outbox.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
Packet[] packets
