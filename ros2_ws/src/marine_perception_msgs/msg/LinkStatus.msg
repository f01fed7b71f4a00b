# `make messages` writes this file from marine_perception.messages.link.LinkStatus.

std_msgs/Header header  # The scan's stamp, and the vessel's level frame.
# Payload sent since the link started.
int64 sent_bytes
Drops dropped
# Those heard in the last minute.
PartnerLink[] partners
# local: no peers are set. waiting: no interface leads to one. joining. on air. Empty without ROS.
string radio
